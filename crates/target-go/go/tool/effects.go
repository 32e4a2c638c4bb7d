package main

// This file estimates what a function does with its parameters and with package-level variables.
//
// A wrong estimate costs only effort: every test is verified.

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

type effects struct {
	checked
	bodies  map[*types.Func]*ast.FuncDecl
	changed map[*types.Var]bool
	// assigned holds the package-level variables that some function writes.
	assigned map[*types.Var]bool
}

// Functions of these packages change no argument, as far as tests care.
var harmlessPackages = []string{"errors", "path", "path/filepath", "regexp", "strconv", "strings", "sync", "unicode", "unicode/utf8"}

// Nor do methods and functions whose names start like this.
var readerPrefixes = []string{"Cap", "Contains", "DeepEqual", "Equal", "Err", "Get", "Has", "Index", "Is", "Len", "Load", "Lookup", "Name", "Sprint", "String", "TypeOf"}

func newEffects(subject checked) *effects {
	e := &effects{subject, map[*types.Func]*ast.FuncDecl{}, map[*types.Var]bool{}, map[*types.Var]bool{}}
	for _, declaration := range subject.functions() {
		function, _ := subject.info.Defs[declaration.Name].(*types.Func)
		if function == nil || declaration.Body == nil {
			continue
		}
		e.bodies[function] = declaration
		if declaration.Name.Name == "init" {
			continue
		}
		e.eachUse(declaration, func(object types.Object, path []ast.Node) {
			if variable := e.global(object); variable != nil && isWritten(e.climb(path)) {
				e.assigned[variable] = true
			}
		})
	}
	return e
}

// eachUse visits each identifier of a body with the nodes above it, the identifier last.
func (e *effects) eachUse(declaration *ast.FuncDecl, visit func(types.Object, []ast.Node)) {
	var path []ast.Node
	ast.Inspect(declaration.Body, func(node ast.Node) bool {
		if node == nil {
			path = path[:len(path)-1]
			return true
		}
		path = append(path, node)
		if name, isName := node.(*ast.Ident); isName && e.info.Uses[name] != nil {
			visit(e.info.Uses[name], path)
		}
		return true
	})
}

func (e *effects) global(object types.Object) *types.Var {
	if variable, isVariable := object.(*types.Var); isVariable && variable.Parent() == e.types.Scope() {
		return variable
	}
	return nil
}

// climb gives the largest expression that names a part of the identifier's value, and its parent.
func (e *effects) climb(path []ast.Node) (part, parent ast.Node) {
	for at := len(path) - 1; ; at-- {
		part, parent = path[at], path[at-1]
		var whole ast.Node
		switch parent := parent.(type) {
		case *ast.SelectorExpr:
			if selection := e.info.Selections[parent]; selection != nil && selection.Kind() == types.FieldVal {
				whole = parent.X
			}
		case *ast.IndexExpr:
			whole = parent.X
		case *ast.SliceExpr:
			whole = parent.X
		case *ast.StarExpr, *ast.ParenExpr:
			whole = part
		}
		if whole != part {
			return part, parent
		}
	}
}

func isWritten(part, parent ast.Node) bool {
	switch parent := parent.(type) {
	case *ast.AssignStmt:
		return slices.ContainsFunc(parent.Lhs, func(left ast.Expr) bool { return left == part })
	case *ast.IncDecStmt:
		return true
	case *ast.UnaryExpr:
		return parent.Op == token.AND || parent.Op == token.ARROW
	case *ast.SendStmt:
		return parent.Chan == part
	}
	return false
}

// changes tells whether the function may change what the parameter refers to. -1 is the receiver.
func (e *effects) changes(function *types.Func, position int) bool {
	function = function.Origin()
	signature := signatureOf(function)
	param := signature.Recv()
	if position >= 0 {
		param = signature.Params().At(min(position, signature.Params().Len()-1))
	}
	if !hasReferences(param.Type()) {
		return false
	}
	if e.bodies[function] == nil {
		startsName := func(prefix string) bool { return strings.HasPrefix(function.Name(), prefix) }
		return !slices.Contains(harmlessPackages, pathOf(function)) && !slices.ContainsFunc(readerPrefixes, startsName)
	}
	if _, isKnown := e.changed[param]; !isKnown {
		e.changed[param] = false
		e.eachUse(e.bodies[function], func(object types.Object, path []ast.Node) {
			if object == param && !e.changed[param] && e.mayChange(path) {
				e.changed[param] = true
			}
		})
	}
	return e.changed[param]
}

func (e *effects) mayChange(path []ast.Node) bool {
	part, parent := e.climb(path)
	if isWritten(part, parent) {
		_, isAssignment := parent.(*ast.AssignStmt)
		return !isAssignment || part != path[len(path)-1]
	}
	if selector, isSelector := parent.(*ast.SelectorExpr); isSelector {
		method, _ := e.info.Uses[selector.Sel].(*types.Func)
		return method != nil && e.changes(method, -1)
	}
	if ty := e.info.TypeOf(part.(ast.Expr)); ty == nil || !hasReferences(ty) {
		return false
	}
	switch parent := parent.(type) {
	case *ast.BinaryExpr, *ast.RangeStmt, *ast.ReturnStmt, *ast.IndexExpr:
		return false
	case *ast.CallExpr:
		position := slices.IndexFunc(parent.Args, func(argument ast.Expr) bool { return argument == part })
		if callee := e.callee(parent); callee != nil && position >= 0 {
			return e.changes(callee, position)
		}
		name, _ := parent.Fun.(*ast.Ident)
		return name == nil || !slices.Contains([]string{"len", "cap", "append", "string"}, name.Name)
	}
	return true
}

// expectsNil tells whether the function compares the parameter with nil.
func (e *effects) expectsNil(function *types.Func, position int) (expects bool) {
	function = function.Origin()
	if e.bodies[function] == nil {
		return false
	}
	e.eachUse(e.bodies[function], func(object types.Object, path []ast.Node) {
		if comparison, isComparison := path[len(path)-2].(*ast.BinaryExpr); isComparison {
			isParam := object == signatureOf(function).Params().At(position)
			expects = expects || isParam && e.info.Types[comparison.Y].IsNil()
		}
	})
	return expects
}

var (
	namesExit    = regexp.MustCompile(`(?i)^(fatal|exit|die$|must)|or(die|exit)$`)
	mentionsExit = regexp.MustCompile(`(?i)\b(exits|os\.Exit|will exit|terminates the (program|process))\b`)
)

// announcesExit tells a function whose callers know that it may end the process.
func (e *effects) announcesExit(function *types.Func) bool {
	declaration := e.bodies[function.Origin()]
	return namesExit.MatchString(function.Name()) || declaration != nil && mentionsExit.MatchString(declaration.Doc.Text())
}

// prints tells a function that writes to standard output, or has one of its callees do so.
func (e *effects) prints(function *types.Func) bool {
	return slices.ContainsFunc(e.reached(function, 1), func(object types.Object) bool {
		return pathOf(object) == "fmt" && strings.HasPrefix(object.Name(), "Print") ||
			pathOf(object) == "os" && object.Name() == "Stdout"
	})
}

// opensFiles tells a function that may hand a text to the standard library as the name of a file.
func (e *effects) opensFiles(function *types.Func) bool {
	return slices.ContainsFunc(e.reached(function, 2), func(object types.Object) bool {
		opener, isListed := fileOpeners[pathOf(object)]
		_, isFunction := object.(*types.Func)
		return isFunction && isListed && opener.MatchString(object.Name())
	})
}

// onlyWritesFiles tells a function that makes files, and reads none.
func (e *effects) onlyWritesFiles(function *types.Func) bool {
	calls := func(names ...string) bool {
		return slices.ContainsFunc(e.reached(function, 2), func(object types.Object) bool {
			return slices.Contains([]string{"os", "io/ioutil"}, pathOf(object)) && slices.Contains(names, object.Name())
		})
	}
	return calls("Create", "WriteFile") && !calls("Open", "ReadFile", "ReadDir")
}

var fileOpeners = map[string]*regexp.Regexp{
	"os":            regexp.MustCompile(`^(Open|Read|Write|Create|L?[Ss]tat|Mkdir|Remove|Rename|Ch|Dir|Truncate|Symlink|Link)`),
	"io/ioutil":     regexp.MustCompile(`File$|Dir$`),
	"path/filepath": regexp.MustCompile(`^(Glob|Walk|EvalSymlinks)`),
	"net/http":      regexp.MustCompile(`^ServeFile$`),
	"text/template": regexp.MustCompile(`^Parse(Files|Glob)$`),
	"html/template": regexp.MustCompile(`^Parse(Files|Glob)$`),
}

// reached gives the objects that a function names, and then those that its callees name, to a depth.
func (e *effects) reached(function *types.Func, depth int) (objects []types.Object) {
	if e.bodies[function.Origin()] == nil {
		return nil
	}
	e.eachUse(e.bodies[function.Origin()], func(object types.Object, _ []ast.Node) {
		if !slices.Contains(objects, object) {
			objects = append(objects, object)
		}
	})
	for _, object := range objects {
		if callee, isFunction := object.(*types.Func); isFunction && depth > 0 {
			objects = append(objects, e.reached(callee, depth-1)...)
		}
	}
	return objects
}
