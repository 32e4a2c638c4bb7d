package main

// This file has a source tell the harness where it draws on chance or starts a goroutine, and what
// it takes from the environment before any test can set that.

import (
	"go/ast"
	"go/token"
	"slices"
	"strconv"
)

var packagesOfChance = []string{"crypto/rand", "hash/maphash", "math/rand", "math/rand/v2"}

func (r *rewrite) noteSources() {
	var names []string
	for _, spec := range r.file.Imports {
		if path, _ := strconv.Unquote(spec.Path.Value); slices.Contains(packagesOfChance, path) {
			names = append(names, nameOfImport(spec, map[string]string{"rand": path}))
		}
	}
	ast.Inspect(r.file, func(node ast.Node) bool {
		for _, statement := range statementsOf(node) {
			if mentionsAny(statement, names) {
				r.insert(r.offset(statement.Pos()), hooks+".Draw(); ")
			}
			if _, starts := statement.(*ast.GoStmt); starts {
				r.insert(r.offset(statement.End()), "; "+hooks+".Started()")
			}
		}
		return true
	})
}

// statementsOf gives those of a block or a clause, before which another may stand.
func statementsOf(node ast.Node) []ast.Stmt {
	switch node := node.(type) {
	case *ast.CaseClause:
		return node.Body
	case *ast.CommClause:
		return node.Body
	case *ast.BlockStmt:
		return slices.DeleteFunc(slices.Clone(node.List), func(statement ast.Stmt) bool {
			_, isCase := statement.(*ast.CaseClause)
			_, isCommunication := statement.(*ast.CommClause)
			return isCase || isCommunication
		})
	}
	return nil
}

// mentionsAny tells a statement that selects from one of these packages, outside its own blocks.
func mentionsAny(statement ast.Stmt, packages []string) (mentions bool) {
	ast.Inspect(statement, func(node ast.Node) bool {
		if selector, isSelector := node.(*ast.SelectorExpr); isSelector {
			mentions = mentions || slices.Contains(packages, nameOf(selector.X))
		}
		_, isBlock := node.(*ast.BlockStmt)
		return !isBlock
	})
	return mentions
}

// callDepth is how far the calls of an initialiser are followed.
const callDepth = 2

// namesSetByEnvironment gives the variables to which an initialiser assigns that reads the environment.
func namesSetByEnvironment(files []*ast.File) (names []string) {
	functions := map[string]*ast.FuncDecl{}
	var initialisers []ast.Node
	for _, file := range files {
		for _, declaration := range file.Decls {
			switch declaration := declaration.(type) {
			case *ast.FuncDecl:
				if declaration.Recv == nil && declaration.Name.Name == "init" {
					initialisers = append(initialisers, declaration)
				} else if declaration.Recv == nil {
					functions[declaration.Name.Name] = declaration
				}
			case *ast.GenDecl:
				for _, spec := range declaration.Specs {
					if declaration.Tok == token.VAR {
						initialisers = append(initialisers, spec)
					}
				}
			}
		}
	}
	for _, initialiser := range initialisers {
		if assigned, reads := assignments(initialiser, functions, callDepth); reads {
			names = append(names, assigned...)
		}
	}
	return names
}

// assignments also tells whether the code, or a function that it calls, reads an environment variable.
func assignments(code ast.Node, functions map[string]*ast.FuncDecl, depth int) (names []string, reads bool) {
	if spec, isSpec := code.(*ast.ValueSpec); isSpec {
		for _, name := range spec.Names {
			names = append(names, name.Name)
		}
	}
	ast.Inspect(code, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.SelectorExpr:
			reads = reads || node.Sel.Name == "Getenv" || node.Sel.Name == "LookupEnv"
		case *ast.AssignStmt:
			for _, target := range node.Lhs {
				if node.Tok != token.DEFINE {
					names = append(names, nameOf(target))
				}
			}
		case *ast.CallExpr:
			if callee := functions[nameOf(node.Fun)]; callee != nil && depth > 0 {
				further, alsoReads := assignments(callee, functions, depth-1)
				names, reads = append(names, further...), reads || alsoReads
			}
		}
		return true
	})
	return names, reads
}
