package main

// This file works on the text of Go files: their tokens, their declarations and their imports.

import (
	"cmp"
	"go/ast"
	"go/format"
	"go/parser"
	"go/scanner"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

type edit struct {
	start, end int
	text       string
}

// Edits at one place are made in the order in which they were added.
type edits []edit

func (e *edits) replace(start, end int, text string) { *e = append(*e, edit{start, end, text}) }

func (e *edits) insert(at int, text string) { e.replace(at, at, text) }

func (e edits) apply(source []byte) (result []byte) {
	slices.SortStableFunc(e, func(a, b edit) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	done := 0
	for _, edit := range e {
		result = append(append(result, source[done:edit.start]...), edit.text...)
		done = edit.end
	}
	return append(result, source[done:]...)
}

// A Token is one that formatting does not decide.
type Token struct {
	Text string `json:"text"`
	Span Span   `json:"span"`
}

func readTokens(paths []string) ([]Token, error) {
	tokens := []Token{}
	for _, path := range paths {
		source, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		tokens = append(tokens, scan(filepath.Base(path), source, 0)...)
	}
	return tokens, nil
}

func scan(name string, source []byte, mode scanner.Mode) (tokens []Token) {
	file := token.NewFileSet().AddFile(name, -1, len(source))
	var reader scanner.Scanner
	reader.Init(file, source, nil, mode)
	for {
		at, kind, text := reader.Scan()
		if kind == token.EOF {
			return tokens
		}
		if text = cmp.Or(text, kind.String()); kind != token.SEMICOLON && kind != token.COMMA {
			start := file.PositionFor(at, false)
			tokens = append(tokens, Token{text, Span{name, start.Line, start.Column, start.Line, start.Column + len(text)}})
		}
	}
}

func ownerOf(declaration ast.Decl) (name string) {
	if method, isFunction := declaration.(*ast.FuncDecl); isFunction && method.Recv.NumFields() > 0 {
		ast.Inspect(method.Recv.List[0].Type, func(node ast.Node) bool {
			if identifier, isIdentifier := node.(*ast.Ident); isIdentifier && name == "" {
				name = identifier.Name
			}
			return true
		})
	}
	return cmp.Or(append([]string{name}, namesOf(declaration)...)...)
}

func documentationOf(declaration ast.Decl) *ast.CommentGroup {
	if function, isFunction := declaration.(*ast.FuncDecl); isFunction {
		return function.Doc
	}
	return declaration.(*ast.GenDecl).Doc
}

// TidyRequest asks for a file with just the imports that it uses, as gofmt prints it.
type TidyRequest struct {
	Source string
	// Imports gives the path for each name that may be missing.
	Imports map[string]string
}

func tidy(request TidyRequest) (string, error) {
	file, err := parser.ParseFile(token.NewFileSet(), "", request.Source, parser.ParseComments)
	if err != nil {
		return "", err
	}
	offset := func(at token.Pos) int { return int(at - file.FileStart) }
	qualifiers := map[string]bool{}
	ast.Inspect(file, func(node ast.Node) bool {
		if selector, isSelector := node.(*ast.SelectorExpr); isSelector {
			if name, isName := selector.X.(*ast.Ident); isName && name.Obj == nil {
				qualifiers[name.Name] = true
			}
		}
		return true
	})
	var specs []string
	isChanged := false
	for _, spec := range file.Imports {
		name := nameOfImport(spec, request.Imports)
		if _, isKnown := request.Imports[name]; (isKnown || isSurelyNamed(name)) && !qualifiers[name] {
			isChanged = true
			continue
		}
		delete(qualifiers, name)
		specs = append(specs, request.Source[offset(spec.Pos()):offset(spec.End())])
	}
	for _, name := range sortedKeys(qualifiers) {
		if importPath, isKnown := request.Imports[name]; isKnown && path.Base(importPath) == name {
			specs, isChanged = append(specs, strconv.Quote(importPath)), true
		} else if isKnown {
			specs, isChanged = append(specs, name+" "+strconv.Quote(importPath)), true
		}
	}
	var changes edits
	if isChanged {
		changes.insert(offset(file.Name.End()), importBlock(specs))
		for _, declaration := range file.Decls {
			if general, isGeneral := declaration.(*ast.GenDecl); isGeneral && general.Tok == token.IMPORT {
				changes.replace(offset(general.Pos()), offset(general.End()), "")
			}
		}
	}
	formatted, err := format.Source(changes.apply([]byte(request.Source)))
	return string(formatted), err
}

// isSurelyNamed tells the end of a path, such as that of a model's import, from `yaml.v3` and `v2`.
func isSurelyNamed(name string) bool {
	return token.IsIdentifier(name) && strings.Trim(name, "_v0123456789") != ""
}

func nameOfImport(spec *ast.ImportSpec, known map[string]string) string {
	if spec.Name != nil {
		return spec.Name.Name
	}
	importPath, _ := strconv.Unquote(spec.Path.Value)
	for _, name := range sortedKeys(known) {
		if known[name] == importPath && strings.Contains(importPath, name) {
			return name
		}
	}
	return path.Base(importPath)
}

// The standard library comes first, in a group of its own.
func importBlock(specs []string) string {
	if len(specs) < 2 {
		return strings.Repeat("\n\nimport ", len(specs)) + strings.Join(specs, "")
	}
	var groups [2]string
	for _, spec := range specs {
		if host, _, _ := strings.Cut(spec[strings.Index(spec, `"`)+1:], "/"); strings.Contains(host, ".") {
			groups[1] += spec + "\n"
		} else {
			groups[0] += spec + "\n"
		}
	}
	return "\n\nimport (\n" + strings.TrimSpace(groups[0]+"\n"+groups[1]) + "\n)"
}
