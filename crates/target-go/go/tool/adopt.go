package main

// This file takes the helpers that a model's answers left in the generated files back into the catalog.

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// adoptHelpers enters the named functions of our files. It comes once the catalog has all its types.
func (b *builder) adoptHelpers(files, names []string) {
	for _, name := range files {
		if len(names) == 0 {
			return
		}
		source, _ := os.ReadFile(filepath.Join(b.Dir, name))
		file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			continue
		}
		for _, declaration := range file.Decls {
			helper, isFunction := declaration.(*ast.FuncDecl)
			if !isFunction || helper.Doc == nil || !slices.Contains(names, helper.Name.Name) {
				continue
			}
			if function := b.callOfHelper(helper); function != nil {
				text := string(source[helper.Doc.Pos()-file.FileStart : helper.End()-file.FileStart])
				b.Functions = append(b.Functions, function)
				b.Supports[helper.Name.Name], b.taken[helper.Name.Name] = strings.ReplaceAll(text, "\r\n", "\n")+"\n", true
				b.importFor(text, file)
			}
		}
	}
}

// importFor gives the catalog those imports of the file that the text uses.
func (b *builder) importFor(text string, file *ast.File) {
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		name := path.Base(imported)
		if spec.Name != nil {
			name = spec.Name.Name
		} else if listed := b.listings[imported]; listed != nil {
			name = listed.Name
		}
		if strings.Contains(text, name+".") {
			b.importName(imported, name)
		}
	}
}
