package main

// This file finds a package and its dependencies through the go command, and checks its types.

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A Target says which package is meant, and how the user's go command is run.
type Target struct {
	Go      string
	Flags   []string
	Package string
	// Copies describes an overlay of the sources as they were, if any has changed since.
	Copies string
}

// A listing is what `go list` says about a package.
type listing struct {
	ImportPath, Name, Dir, Export string
	Standard                      bool
	Module                        *struct{ Path, Dir, GoVersion string }
	GoFiles, CgoFiles, Imports    []string
	TestGoFiles, XTestGoFiles     []string
	Deps, IgnoredGoFiles          []string
	TestImports                   []string
	ImportMap                     map[string]string
}

// A world is one package with the export data of all that it and the helpers import.
type world struct {
	*listing
	listings map[string]*listing
	fileSet  *token.FileSet
	importer types.Importer
	copies   overlay
	near     []byte
}

// A checked package has its syntax and its types.
type checked struct {
	types *types.Package
	files []*ast.File
	info  *types.Info
}

func load(target Target, more ...string) (*world, error) {
	const fields = "-json=ImportPath,Name,Dir,Export,Standard,Module,GoFiles,CgoFiles,Imports," +
		"TestGoFiles,XTestGoFiles,Deps,IgnoredGoFiles,TestImports,ImportMap"
	copies, err := readOverlay(target.Copies)
	if err != nil {
		return nil, err
	}
	list := []string{"list", "-export", "-deps", "-overlay=" + target.Copies, fields}
	arguments := slices.Concat(list, target.Flags, more)
	output, err := run(target.Go, append(arguments, target.Package)...)
	if err != nil {
		return nil, err
	}
	w := &world{listings: map[string]*listing{}, fileSet: token.NewFileSet(), copies: copies}
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		listed := new(listing)
		if err := decoder.Decode(listed); err != nil {
			return nil, err
		}
		w.listings[listed.ImportPath] = listed
	}
	w.listing = w.listings[target.Package]
	w.importer = importer.ForCompiler(w.fileSet, "gc", w.openExportData)
	return w, nil
}

func run(program string, arguments ...string) ([]byte, error) {
	output, err := exec.Command(program, arguments...).Output()
	if failure := new(exec.ExitError); errors.As(err, &failure) {
		return nil, fmt.Errorf("%s", failure.Stderr)
	}
	return output, err
}

func (w *world) openExportData(path string) (io.ReadCloser, error) {
	if mapped, isMapped := w.ImportMap[path]; isMapped {
		path = mapped
	}
	if listed := w.listings[path]; listed != nil {
		return os.Open(listed.Export)
	}
	return nil, fmt.Errorf("%s was not listed", path)
}

func (l *listing) sources() []string {
	names := slices.Concat(l.GoFiles, l.CgoFiles)
	slices.Sort(names)
	return names
}

// isSibling tells the other packages of the subject's module.
func (w *world) isSibling(path string) bool {
	listed := w.listings[path]
	return listed != nil && listed != w.listing && listed.Module != nil && listed.Module.Path == w.Module.Path
}

// nearListings gives the subject, and then the packages of its module that it imports.
func (w *world) nearListings() []*listing {
	near := []*listing{w.listing}
	for _, path := range w.Imports {
		if w.isSibling(path) {
			near = append(near, w.listings[path])
		}
	}
	return near
}

// nearText is the source of those.
func (w *world) nearText() []byte {
	if w.near == nil {
		for _, listed := range w.nearListings() {
			for _, name := range listed.sources() {
				source, _ := w.readAsSaved(filepath.Join(listed.Dir, name))
				w.near = append(w.near, source...)
			}
		}
	}
	return w.near
}

func (w *world) readAsSaved(path string) ([]byte, error) {
	return os.ReadFile(w.copies.actual(path))
}

// read turns each line directive into a plain comment, so that all places are those of the file itself.
func (w *world) read(path string) ([]byte, error) {
	source, err := w.readAsSaved(path)
	var tokens scanner.Scanner
	file := token.NewFileSet().AddFile(path, -1, len(source))
	tokens.Init(file, source, nil, scanner.ScanComments)
	for at, kind, text := tokens.Scan(); kind != token.EOF; at, kind, text = tokens.Scan() {
		if kind == token.COMMENT && strings.HasPrefix(text[len("//"):], "line ") {
			source[file.Offset(at)+len("//")] = 'L'
		}
	}
	return source, err
}

// parse reads the file if it is given no source.
func (w *world) parse(name string, source any) (file *ast.File, err error) {
	if source == nil {
		if source, err = w.read(name); err != nil {
			return nil, err
		}
	}
	return parser.ParseFile(w.fileSet, name, source, parser.ParseComments)
}

func (w *world) checkSubject() (checked, error) { return w.checkListed(w.listing) }

func (w *world) checkListed(listed *listing) (checked, error) {
	var files []*ast.File
	for _, name := range listed.sources() {
		file, err := w.parse(filepath.Join(listed.Dir, name), nil)
		if err != nil {
			return checked{}, err
		}
		resolveCNumbers(file)
		files = append(files, file)
	}
	return w.check(listed.ImportPath, files), nil
}

// cNumbers gives, for each of C's numeric types, a type of Go whose values it holds on every platform.
var cNumbers = map[string]string{
	"schar": "int8", "uchar": "uint8", "short": "int16", "ushort": "uint16", "int": "int32", "uint": "uint32",
	"long": "int32", "ulong": "uint32", "longlong": "int64", "ulonglong": "uint64", "size_t": "uint32",
	"int8_t": "int8", "uint8_t": "uint8", "int16_t": "int16", "uint16_t": "uint16", "int32_t": "int32",
	"uint32_t": "uint32", "int64_t": "int64", "uint64_t": "uint64", "float": "float32", "double": "float64",
}

// resolveCNumbers lets the checker, which does not run cgo, understand `type Code C.int`.
func resolveCNumbers(file *ast.File) {
	ast.Inspect(file, func(node ast.Node) bool {
		if spec, isType := node.(*ast.TypeSpec); isType && !spec.Assign.IsValid() {
			if name, isOfC := strings.CutPrefix(types.ExprString(spec.Type), "C."); isOfC && cNumbers[name] != "" {
				spec.Type = &ast.Ident{NamePos: spec.Type.Pos(), Name: cNumbers[name]}
			}
		}
		return true
	})
}

// The compiler has accepted the package, so errors here come only from what cgo would declare.
func (w *world) check(path string, files []*ast.File) checked {
	info := &types.Info{
		Types:      map[ast.Expr]types.TypeAndValue{},
		Defs:       map[*ast.Ident]types.Object{},
		Uses:       map[*ast.Ident]types.Object{},
		Selections: map[*ast.SelectorExpr]*types.Selection{},
	}
	config := types.Config{Importer: w.importer, FakeImportC: true, Error: func(error) {}}
	result, _ := config.Check(path, w.fileSet, files, info)
	return checked{result, files, info}
}

func (c checked) functions() (declarations []*ast.FuncDecl) {
	for _, file := range c.files {
		for _, declaration := range file.Decls {
			if function, isFunction := declaration.(*ast.FuncDecl); isFunction {
				declarations = append(declarations, function)
			}
		}
	}
	return declarations
}

func (c checked) inspect(visit func(ast.Node) bool) {
	for _, file := range c.files {
		ast.Inspect(file, visit)
	}
}

// callee gives the declared function that a call names, if it names one.
func (c checked) callee(call *ast.CallExpr) *types.Func {
	name, _ := ast.Unparen(call.Fun).(*ast.Ident)
	if selector, isSelector := ast.Unparen(call.Fun).(*ast.SelectorExpr); isSelector {
		name = selector.Sel
	}
	if function, isFunction := c.info.Uses[name].(*types.Func); isFunction {
		return function.Origin()
	}
	return nil
}

// objectsOf gives a package's objects of one kind, in the order of their declarations.
func objectsOf[Kind types.Object](w *world, owner *types.Package) (objects []Kind) {
	for _, name := range owner.Scope().Names() {
		if object, isKind := owner.Scope().Lookup(name).(Kind); isKind && name != "_" {
			objects = append(objects, object)
		}
	}
	slices.SortStableFunc(objects, func(a, b Kind) int {
		first, second := w.fileSet.Position(a.Pos()), w.fileSet.Position(b.Pos())
		return cmp.Or(cmp.Compare(first.Filename, second.Filename), first.Line-second.Line)
	})
	return objects
}
