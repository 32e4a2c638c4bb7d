package main

// This file rewrites the module's sources to call the harness's hooks. No line changes its number.

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const (
	// hooks is the name under which rewritten files import the harness.
	hooks = "_tw"
	// coverVariable starts the names of the counters that `go tool cover` declares.
	coverVariable = "_twCover"
	mostRegions   = 1 << 18
)

// standIns lists the functions of the standard library that the harness has namesakes for.
var standIns = map[string][]string{
	"time":    {"Now", "Since", "Until", "Sleep", "After"},
	"os":      {"Getenv", "LookupEnv", "ExpandEnv", "Setenv", "Unsetenv", "Exit", "NewFile", "Getwd", "Hostname", "Getuid", "Geteuid", "Args"},
	"runtime": {"NumCPU", "GOMAXPROCS", "Version", "GOOS", "GOARCH"},
}

// InstrumentRequest asks for rewritten copies of a package and of those in its module that it needs.
type InstrumentRequest struct {
	Target
	// Harness is the import path of the hooks, and Folder is where the copies go.
	Harness, Folder string
	// Tests names the package's own test files that are compiled in, for what they set up.
	Tests []string
}

// Instrumented gives the copy for each source file, and the span of each region.
type Instrumented struct {
	Overlay map[string]string `json:"overlay"`
	Regions []Span            `json:"regions,omitempty"`
}

type instrumenter struct {
	InstrumentRequest
	Instrumented
	*world
	// sites counts the comparisons that have been given a number.
	sites int
}

// A rewrite is the editing of one file.
type rewrite struct {
	edits
	file   *ast.File
	source []byte
}

func newInstrumenter(request InstrumentRequest, w *world) *instrumenter {
	return &instrumenter{InstrumentRequest: request, Instrumented: Instrumented{Overlay: map[string]string{}}, world: w}
}

func instrument(request InstrumentRequest) (*Instrumented, error) {
	in, err := instrumentSiblings(request)
	if err != nil {
		return nil, err
	}
	if err := in.subject(); err != nil {
		return nil, err
	}
	if len(in.Regions) > mostRegions {
		return nil, fmt.Errorf("it has %d blocks and the limit is %d", len(in.Regions), mostRegions)
	}
	return &in.Instrumented, nil
}

func instrumentSiblings(request InstrumentRequest) (*instrumenter, error) {
	w, err := load(request.Target)
	if err != nil {
		return nil, err
	}
	in := newInstrumenter(request, w)
	for _, path := range w.Deps {
		if w.isSibling(path) {
			if err := in.sibling(w.listings[path]); err != nil {
				return nil, err
			}
		}
	}
	return in, in.keepTestMain()
}

// keepTestMain has the package's own TestMain, or else one of ours, hand its argument to the harness.
func (in *instrumenter) keepTestMain() error {
	for _, name := range in.Tests {
		source, err := in.read(filepath.Join(in.Dir, name))
		if err != nil {
			return err
		}
		file, _ := in.parse(name, source)
		for _, declaration := range (checked{files: []*ast.File{file}}).functions() {
			params := declaration.Type.Params.List
			if declaration.Name.Name != "TestMain" || declaration.Recv != nil || len(params) != 1 || len(params[0].Names) != 1 {
				continue
			}
			r := &rewrite{file: file, source: source}
			r.insert(r.offset(file.Name.End()), fmt.Sprintf("; import %s %q", hooks, in.Harness))
			r.insert(r.offset(declaration.Body.Lbrace)+1, fmt.Sprintf("%s.Keep(%s);", hooks, params[0].Names[0].Name))
			return in.put(in.listing, name, r.apply(source))
		}
	}
	const main = "package %s\n\nimport (\n_testing \"testing\"\n%s %q\n)\n\nfunc TestMain(m *_testing.M) { %[2]s.Keep(m); m.Run() }\n"
	return in.put(in.listing, "testwright_main_test.go", []byte(fmt.Sprintf(main, in.Name, hooks, in.Harness)))
}

// The other packages count steps, so that their loops end. Those behind a package of handlers also
// report their comparisons, since they decide what a request must hold.
func (in *instrumenter) sibling(listed *listing) error {
	var rewrites []*rewrite
	for _, name := range listed.sources() {
		source, err := in.read(filepath.Join(listed.Dir, name))
		if err != nil {
			return err
		}
		file, err := in.parse(name, source)
		if err != nil {
			return err
		}
		r := &rewrite{file: file, source: source}
		r.countSteps()
		r.noteSources()
		rewrites = append(rewrites, r)
	}
	if slices.Contains(in.Imports, "net/http") && slices.Contains(in.Imports, listed.ImportPath) && len(listed.CgoFiles) == 0 {
		in.trace(listed, rewrites)
	}
	return in.write(listed, rewrites)
}

func (in *instrumenter) trace(listed *listing, rewrites []*rewrite) {
	tracer := tracer{checked: in.check(listed.ImportPath, filesOf(rewrites)), sites: in.sites}
	for _, r := range rewrites {
		tracer.trace(r)
	}
	in.sites = tracer.sites
}

func filesOf(rewrites []*rewrite) (files []*ast.File) {
	for _, r := range rewrites {
		files = append(files, r.file)
	}
	return files
}

// The regions are the blocks of `go tool cover`, so they are those of `go test -cover` too.
func (in *instrumenter) subject() error {
	var rewrites []*rewrite
	for number, name := range in.sources() {
		source, err := in.cover(name, number)
		if err != nil {
			return err
		}
		file, err := in.parse(name, source)
		if err != nil {
			return err
		}
		r := &rewrite{file: file, source: source}
		in.countRegions(r, name)
		r.noteSources()
		rewrites = append(rewrites, r)
	}
	in.trace(in.listing, rewrites)
	return in.write(in.listing, rewrites)
}

func (in *instrumenter) cover(name string, number int) ([]byte, error) {
	source, err := in.read(filepath.Join(in.Dir, name))
	if err != nil {
		return nil, err
	}
	return in.coverSource(source, number)
}

func (in *instrumenter) coverSource(source []byte, number int) ([]byte, error) {
	// The tool puts a line in front of the file, where a byte order mark would no longer be allowed.
	plain := filepath.Join(in.Folder, "plain.go")
	if err := os.WriteFile(plain, bytes.TrimPrefix(source, []byte("\ufeff")), 0o600); err != nil {
		return nil, err
	}
	covered, err := run(in.Go, "tool", "cover", "-mode=set", "-var="+coverVariable+strconv.Itoa(number), plain)
	_, covered, _ = bytes.Cut(covered, []byte("\n"))
	return covered, err
}

// countRegions turns the counters of `go tool cover` into calls, and reads their table of places.
func (in *instrumenter) countRegions(r *rewrite, name string) {
	firstRegion := len(in.Regions)
	table := r.file.Decls[len(r.file.Decls)-1]
	for _, block := range blocksIn(table, name) {
		in.Regions = append(in.Regions, block.Span)
	}
	r.replace(r.offset(table.Pos()), r.offset(table.End()), "")
	ast.Inspect(r.file, func(node ast.Node) bool {
		if assignment, isAssignment := node.(*ast.AssignStmt); isAssignment && strings.HasPrefix(r.text(assignment), coverVariable) {
			region := firstRegion + numberIn(assignment.Lhs[0].(*ast.IndexExpr).Index)
			r.replace(r.offset(node.Pos()), r.offset(node.End()), fmt.Sprintf("%s.Hit(%d)", hooks, region))
		}
		return true
	})
}

func (in *instrumenter) write(listed *listing, rewrites []*rewrite) error {
	registrations, settings := "", namesSetByEnvironment(filesOf(rewrites))
	for at, r := range rewrites {
		r.insert(r.offset(r.file.Name.End()), fmt.Sprintf("; import %s %q", hooks, in.Harness))
		ending := "\nvar _ = " + hooks + ".Tick\n" + r.useStandIns(standIns)
		for _, name := range r.variables() {
			registrations += fmt.Sprintf("\t%s.Register(%q, %q, &%[3]s)\n", hooks, listed.ImportPath, name)
			if slices.Contains(settings, name) {
				registrations += fmt.Sprintf("\t%s.SetByEnvironment(&%s)\n", hooks, name)
			}
		}
		if err := in.put(listed, listed.sources()[at], append(r.apply(r.source), ending...)); err != nil {
			return err
		}
	}
	if registrations == "" {
		return nil
	}
	state := fmt.Sprintf("package %s\n\nimport %s %q\n\nfunc init() {\n%s}\n", listed.Name, hooks, in.Harness, registrations)
	return in.put(listed, "testwright_state.go", []byte(state))
}

func (in *instrumenter) put(listed *listing, name string, source []byte) error {
	copied := filepath.Join(in.Folder, fmt.Sprintf("%d_%s", len(in.Overlay), name))
	in.Overlay[filepath.Join(listed.Dir, name)] = copied
	return os.WriteFile(copied, source, 0o600)
}

func (r *rewrite) offset(at token.Pos) int { return int(at - r.file.FileStart) }

func (r *rewrite) text(node ast.Node) string {
	return string(r.source[r.offset(node.Pos()):r.offset(node.End())])
}

func (r *rewrite) countSteps() {
	ast.Inspect(r.file, func(node ast.Node) bool {
		var body *ast.BlockStmt
		switch node := node.(type) {
		case *ast.FuncDecl:
			body = node.Body
		case *ast.FuncLit:
			body = node.Body
		case *ast.ForStmt:
			body = node.Body
		}
		if body != nil {
			r.insert(r.offset(body.Lbrace)+1, hooks+".Tick();")
		}
		return true
	})
}

// useStandIns returns declarations that keep the imports in use.
func (r *rewrite) useStandIns(standIns map[string][]string) (keepers string) {
	for _, spec := range r.file.Imports {
		path, _ := strconv.Unquote(spec.Path.Value)
		name := nameOfImport(spec, nil)
		if standIns[path] == nil || name == "_" || name == "." {
			continue
		}
		keepers += fmt.Sprintf("var _ = %s.%s\n", name, standIns[path][0])
		ast.Inspect(r.file, func(node ast.Node) bool {
			if selector, isSelector := node.(*ast.SelectorExpr); isSelector && slices.Contains(standIns[path], selector.Sel.Name) {
				if qualifier, isName := selector.X.(*ast.Ident); isName && qualifier.Name == name && qualifier.Obj == nil {
					r.replace(r.offset(qualifier.Pos()), r.offset(qualifier.End()), hooks)
					if selector.Sel.Name == "Args" {
						r.insert(r.offset(selector.End()), "().Values")
					}
				}
			}
			// A stand-in is no constant.
			declaration, isDeclaration := node.(*ast.GenDecl)
			return !isDeclaration || declaration.Tok != token.CONST
		})
	}
	return keepers
}

func (r *rewrite) variables() (names []string) {
	for _, declaration := range r.file.Decls {
		if general, isGeneral := declaration.(*ast.GenDecl); isGeneral && general.Tok == token.VAR {
			names = append(names, namesOf(general)...)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "_" || strings.HasPrefix(name, coverVariable) })
}
