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

// helperPackages gives those import paths.
func (w *world) helperPackages() []string {
	return slices.DeleteFunc(slices.Clone(w.TestImports), func(path string) bool {
		return !strings.HasPrefix(path, w.Module.Path+"/") || slices.Contains(w.Deps, path)
	})
}

// addOwnHelpers comes once the catalog has all its types. The foreign files are ours, or may be secret.
func (b *builder) addOwnHelpers(foreign []string) {
	for _, name := range b.TestGoFiles {
		if !slices.Contains(foreign, name) {
			b.addHelpersIn(b.listing, name)
		}
	}
	for _, path := range b.helperPackages() {
		if listed := b.listings[path]; listed != nil && !slices.Contains(listed.Deps, b.ImportPath) {
			for _, name := range listed.GoFiles {
				b.addHelpersIn(listed, name)
			}
		}
	}
}

func (b *builder) addHelpersIn(listed *listing, name string) {
	file, err := b.parse(filepath.Join(listed.Dir, name), nil)
	if err != nil {
		return
	}
	for _, helper := range (checked{files: []*ast.File{file}}).functions() {
		isVisible := listed == b.listing || helper.Name.IsExported()
		if !isVisible || helper.Recv != nil || helper.Type.TypeParams != nil || namesATest.MatchString(helper.Name.Name) {
			continue
		}
		function := b.callOfHelper(helper)
		if function == nil || b.Types[function.Value].Literal || b.Types[function.Value].Kind == kindError {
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
