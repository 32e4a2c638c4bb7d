package main

// This file takes a language model's answer, which is untrusted, to helpers whose literals are holes.
//
//	consult_reading.go    parses it, and refuses syntax that is not on the list
//	consult_vetting.go    refuses what it may not name
//	consult_recipes.go    finds the statements that make each value
//	consult_literals.go   makes holes of their literals
//	consult_printing.go   prints them as a function, and as one expression if they are short
//
// Nothing here runs it. `src/consult/` does, in the sandbox.

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
)

const (
	answerFile     = "testwright_answer.go"
	mostComplaints = 5
)

// AnswerRequest asks for the helpers that make what an answer makes.
type AnswerRequest struct {
	CatalogRequest
	// Imports and Reserved are the catalog's, with what earlier answers have added.
	Imports  map[string]string
	Reserved []string
	Code     string
	Wanted   []Wanted
	// Callee names the function whose arguments are wanted, if they are.
	Callee string
}

// Wanted is a variable that the answer must declare. Without a name, it is the answer's last value,
// and a pointer to the type serves too.
type Wanted struct {
	Name, Type string
}

// An Answer has a helper for each thing that was wanted, or else what to tell the model.
type Answer struct {
	Rejection string            `json:"rejection,omitempty"`
	Helpers   []*Helper         `json:"helpers,omitempty"`
	Imports   map[string]string `json:"imports,omitempty"`
}

// A rejection is the answer's fault. Its text goes to the model.
type rejection struct{ error }

func reject(format string, arguments ...any) error {
	return rejection{fmt.Errorf(format, arguments...)}
}

type consultation struct {
	*builder
	request AnswerRequest
}

// A fragment is a function whose types have been checked as a part of the subject.
type fragment struct {
	checked
	source string
	file   *ast.File
	body   []ast.Stmt
	wanted []types.Type
}

func readAnswer(request AnswerRequest) (*Answer, error) {
	c, err := newConsultation(request)
	if err != nil {
		return nil, err
	}
	helpers, err := c.helpers()
	if errors.As(err, new(rejection)) {
		return &Answer{Rejection: err.Error()}, nil
	}
	return &Answer{Helpers: helpers, Imports: c.Catalog.Imports}, err
}

func newConsultation(request AnswerRequest) (*consultation, error) {
	w, err := load(request.Target)
	if err != nil {
		return nil, err
	}
	subject, err := w.checkSubject()
	if err != nil {
		return nil, err
	}
	b := newBuilder(w, subject, request.CatalogRequest)
	for name, path := range request.Imports {
		b.importNames[path], b.Catalog.Imports[name] = name, path
	}
	for _, name := range request.Reserved {
		b.taken[name] = true
	}
	// The subject is checked again with each fragment, which needs only its declarations.
	for _, declaration := range subject.functions() {
		declaration.Body = nil
	}
	return &consultation{b, request}, nil
}

func (c *consultation) helpers() (helpers []*Helper, err error) {
	// No reply may cost the run its other tests.
	defer func() {
		if fault := recover(); fault != nil {
			helpers, err = nil, reject("testwright failed to read it (%v). Write it more plainly.", fault)
		}
	}()
	statements, err := c.readStatements()
	if err != nil {
		return nil, err
	}
	whole, err := c.checkFragment("func _() {\n"+statements+"}\n", true)
	if err != nil {
		return nil, err
	}
	if err := c.vet(whole); err != nil {
		return nil, err
	}
	for at := range c.request.Wanted {
		made, err := c.recipeFor(whole, at)
		if err != nil {
			return nil, err
		}
		helper, err := c.print(made)
		if err != nil {
			return nil, err
		}
		if _, err := c.checkFragment(helper.Source, false); err != nil {
			return nil, err
		}
		helpers = append(helpers, helper)
	}
	return helpers, nil
}

// checkFragment forgives a draft its idle variables and its final expression.
func (c *consultation) checkFragment(function string, isDraft bool) (*fragment, error) {
	for at, wanted := range c.request.Wanted {
		function = fmt.Sprintf("var _wanted%d %s\n", at, wanted.Type) + function
	}
	imports, err := c.importsOf(function)
	if err != nil {
		return nil, err
	}
	f := &fragment{source: "package " + c.Name + "\n" + imports + function}
	if f.file, err = parser.ParseFile(c.fileSet, answerFile, f.source, parser.SkipObjectResolution); err != nil {
		return nil, syntaxError(err)
	}
	f.body = f.file.Decls[len(f.file.Decls)-1].(*ast.FuncDecl).Body.List
	var complaints []string
	config := types.Config{Importer: c.importer, FakeImportC: true, GoVersion: c.languageVersion()}
	config.Error = func(err error) {
		problem := err.(types.Error)
		place := c.fileSet.PositionFor(problem.Pos, false)
		isIdle := problem.Soft || strings.HasSuffix(problem.Msg, " is not used")
		isIdleImport := problem.Soft && strings.Contains(problem.Msg, `" imported`)
		if place.Filename == answerFile && !(isDraft && isIdle) && !isIdleImport {
			line := strings.TrimSpace(strings.Split(f.source, "\n")[place.Line-1])
			complaints = append(complaints, problem.Msg+"\n\tin: "+line)
		}
	}
	f.info = &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{},
		Defs:  map[*ast.Ident]types.Object{},
		Uses:  map[*ast.Ident]types.Object{},
	}
	f.types, _ = config.Check(c.ImportPath, c.fileSet, append(slices.Clip(c.files), f.file), f.info)
	if len(complaints) > 0 {
		return nil, reject("It does not compile:\n%s", strings.Join(first(complaints, mostComplaints), "\n"))
	}
	for at := range c.request.Wanted {
		f.wanted = append(f.wanted, f.types.Scope().Lookup(fmt.Sprint("_wanted", at)).Type())
	}
	return f, nil
}

// The go command assumes this version where go.mod names none.
func (w *world) languageVersion() string { return "go" + cmp.Or(w.Module.GoVersion, "1.16") }

// importsOf declares the packages that a text names, and lists those that the subject does not need.
func (c *consultation) importsOf(text string) (imports string, err error) {
	var unlisted []string
	tokens, seen := scan("", []byte(text), 0), map[string]bool{}
	for at := 1; at < len(tokens); at++ {
		name := tokens[at-1].Text
		path, isImport := c.Catalog.Imports[name]
		if tokens[at].Text != token.PERIOD.String() || !isImport || seen[name] {
			continue
		}
		seen[name], imports = true, imports+fmt.Sprintf("import %s %q\n", name, path)
		if c.listings[path] == nil {
			unlisted = append(unlisted, path)
		}
	}
	if len(unlisted) > 0 {
		wider, err := load(c.request.Target, unlisted...)
		if err != nil {
			return "", err
		}
		maps.Copy(wider.listings, c.listings)
		c.listings = wider.listings
	}
	return imports, nil
}

func (f *fragment) offset(at token.Pos) int { return int(at - f.file.FileStart) }

func (f *fragment) text(node ast.Node) string {
	return f.source[f.offset(node.Pos()):f.offset(node.End())]
}

// local gives the variable that a name stands for, if the fragment declares it.
func (f *fragment) local(node ast.Node) *types.Var {
	name, _ := node.(*ast.Ident)
	variable, isVariable := f.info.ObjectOf(name).(*types.Var)
	if !isVariable || variable.IsField() || variable.Name() == "_" || variable.Parent() == f.types.Scope() || variable.Pkg() != f.types {
		return nil
	}
	return variable
}

// walk visits each node with the nodes above it, the node itself last.
func walk(root ast.Node, visit func(path []ast.Node) bool) {
	var path []ast.Node
	ast.Inspect(root, func(node ast.Node) bool {
		if node == nil {
			path = path[:len(path)-1]
			return true
		}
		if !visit(append(path, node)) {
			return false
		}
		path = append(path, node)
		return true
	})
}
