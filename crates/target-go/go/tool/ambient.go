package main

// This file has a source tell the harness where it draws on chance or starts a goroutine.

import (
	"go/ast"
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
