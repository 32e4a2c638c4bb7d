package main

// This file lets tests call the helpers of the project's own: those in the package's test files, and
// those of the module's packages that only its tests import.

import (
	"go/ast"
	"go/types"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var namesATest = regexp.MustCompile(`^(Test|Benchmark|Example|Fuzz)`)

// The search can neither vary what these give a helper, nor see all that it might do.
const wildCalls = `os\.(Getenv|LookupEnv|Environ|Expand|User|Remove|Rename|Truncate)|time\.(Now|Since|Until)|(exec|syscall|rand|uuid|gofakeit|faker)\.`

const ofAForeignFile = "<foreign>"

// helperPackages gives those import paths.
func (w *world) helperPackages() []string {
	return slices.DeleteFunc(slices.Clone(w.TestImports), func(path string) bool {
		return !strings.HasPrefix(path, w.Module.Path+"/") || slices.Contains(w.Deps, path)
	})
}

// addOwnHelpers comes once the catalog has all its types. The foreign files are ours, or may be secret.
func (b *builder) addOwnHelpers(foreign []string) {
	b.addHelpersIn(b.listing, b.TestGoFiles, foreign)
	for _, path := range b.helperPackages() {
		if listed := b.listings[path]; listed != nil && !slices.Contains(listed.Deps, b.ImportPath) {
			b.addHelpersIn(listed, listed.GoFiles, foreign)
		}
	}
}

// mentions has, for each name that some files declare, the names and selectors in its declaration.
type mentions map[string][]string

func (m mentions) add(file *ast.File, more ...string) {
	note := func(name string, node ast.Node) {
		m[name] = append(m[name], more...)
		ast.Inspect(node, func(node ast.Node) bool {
			switch node.(type) {
			case *ast.Ident, *ast.SelectorExpr:
				m[name] = append(m[name], types.ExprString(node.(ast.Expr)))
			}
			return true
		})
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			if node.Recv == nil {
				note(node.Name.Name, node)
			} else {
				note(strings.TrimPrefix(types.ExprString(node.Recv.List[0].Type), "*"), node)
			}
		case *ast.TypeSpec:
			note(node.Name.Name, node)
		case *ast.ValueSpec:
			for _, name := range node.Names {
				note(name.Name, node)
			}
		default:
			return true
		}
		return false
	})
}

func (m mentions) reach(name string, wild *regexp.Regexp, seen map[string]bool) bool {
	isNew := !seen[name]
	seen[name] = true
	return wild.MatchString(name) || isNew && slices.ContainsFunc(m[name], func(other string) bool { return m.reach(other, wild, seen) })
}

func (b *builder) addHelpersIn(listed *listing, names, foreign []string) {
	var files []*ast.File
	all, pattern := mentions{}, wildCalls
	for _, path := range b.helperPackages() {
		pattern += "|" + regexp.QuoteMeta(filepath.Base(path)) + `\.`
	}
	for _, name := range names {
		path := filepath.Join(listed.Dir, name)
		file, err := b.parse(path, nil)
		if err != nil {
			return
		}
		if slices.Contains(foreign, path) || listed == b.listing && slices.Contains(foreign, name) {
			all.add(file, ofAForeignFile)
		} else {
			all.add(file)
			files = append(files, file)
		}
	}
	wild := regexp.MustCompile("^(" + ofAForeignFile + "|" + pattern + ")")
	for _, helper := range (checked{files: files}).functions() {
		isVisible := listed == b.listing || helper.Name.IsExported()
		if !isVisible || helper.Recv != nil || helper.Type.TypeParams != nil || namesATest.MatchString(helper.Name.Name) {
			continue
		}
		function := b.callOfHelper(helper)
		if function == nil || b.Types[function.Value].Literal || b.Types[function.Value].Kind == kindError {
			continue
		}
		if all.reach(helper.Name.Name, wild, map[string]bool{}) {
			continue
		}
		if listed != b.listing {
			function.Template = b.importName(listed.ImportPath, listed.Name) + "." + function.Template
		}
		// People prefer what they have written for the purpose.
		function.Cost, function.Borrowed = 1, true
		b.Functions = append(b.Functions, function)
	}
}

// callOfHelper gives nil if the catalog lacks one of its types.
func (b *builder) callOfHelper(helper *ast.FuncDecl) *Function {
	count := helper.Type.Results.NumFields()
	if count == 0 || count > 2 || count == 2 && types.ExprString(helper.Type.Results.List[len(helper.Type.Results.List)-1].Type) != "error" {
		return nil
	}
	value, isPointer := b.typeSpelled(helper.Type.Results.List[0].Type)
	if value == nil {
		return nil
	}
	function := &Function{Form: formCall, Label: helper.Name.Name, Cost: answerCost, Value: value.id, Results: []int{value.id}}
	function.Pointer, function.Errs = isPointer, count == 2
	function.Nilable = isPointer || value.Kind == kindHandle || value.Kind == kindInterface && !isAny(value.source)
	var arguments []string
	for _, field := range helper.Type.Params.List {
		ty, isPointer := b.typeSpelled(field.Type)
		switch spelled := types.ExprString(field.Type); {
		case strings.HasPrefix(spelled, "..."):
		case spelled == "*testing.T" || spelled == "testing.TB":
			arguments = append(arguments, "t")
		case ty == nil || len(field.Names) == 0:
			return nil
		default:
			for _, param := range field.Names {
				arguments = append(arguments, holeAt(len(function.Params)))
				function.Params = append(function.Params, Param{Name: param.Name, Type: ty.id, Pointer: isPointer, Exact: isPointer})
			}
		}
	}
	function.Template = helper.Name.Name + "(" + strings.Join(arguments, ", ") + ")"
	return function
}

func (b *builder) typeSpelled(expression ast.Expr) (ty *Type, isPointer bool) {
	name, isPointer := strings.CutPrefix(types.ExprString(expression), "*")
	return b.typesByName[name], isPointer
}
