package main

// This file treats the environment as a hidden argument of the functions that read it, as state.go does
// with a variable. The search can then put t.Setenv in front of them.

import (
	"go/ast"
	"go/types"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// environmentDepth is how far the calls of a function are followed.
const environmentDepth = 2

var (
	looksVariable = regexp.MustCompile(`^[A-Z][A-Z0-9]*(_[A-Z0-9]+)*$`)
	// A test must not steer the runtime, a tool or a connection.
	steersOthers     = regexp.MustCompile(`^(GO(DEBUG|TRACEBACK|RACE|COVERDIR|FLAGS|PROXY|ROOT|PATH)|LD_\w+|PATH|PWD|HOME|TMPDIR|TZ|ZONEINFO|SSL_CERT_\w+|\w+_PROXY)$`)
	readsEnvironment = regexp.MustCompile(`^(os\.(Getenv|LookupEnv)|.*/(env|envconfig|go-envconfig|cleanenv)(/v\d+)?\.\w+)$`)
)

// withEnvironment gives the calls that argument, if their function reads variables whose names it shows.
func (b *builder) withEnvironment(target callee, calls []call) []call {
	names := b.variablesOf(target.declared)
	if len(names) == 0 {
		return calls
	}
	model, isNew := b.enter("environment")
	if isNew {
		model.Kind, model.Noun, model.Sharing = kindVariable, "environment", "Aliased"
		model.Elem = b.typeOf(types.NewStruct(nil, nil)).id
	}
	b.later(func() {
		b.add(Function{Template: "struct{}{}", Form: formVariable, Label: "environment", Value: model.id}, nil)
		for _, name := range names {
			holes := []hole{{model: model, changes: true, hidden: true}, {name: strings.ToLower(name), ty: types.Typ[types.String]}}
			b.add(Function{Template: `t.Setenv("` + name + `", $1)`, Form: formStatement, Label: name}, holes)
		}
	})
	for at := range calls {
		calls[at].holes = append(slices.Clone(calls[at].holes), hole{name: "environment", model: model, hidden: true})
	}
	return calls
}

// variablesOf takes names from the arguments of calls that lead to the environment, and from the tags of fields.
func (b *builder) variablesOf(function *types.Func) (names []string) {
	reads := func(object types.Object) bool {
		callee, isFunction := object.(*types.Func)
		return isFunction && readsEnvironment.MatchString(callee.FullName())
	}
	reached := b.effects.reached(function, environmentDepth)
	if !slices.ContainsFunc(reached, reads) {
		return nil
	}
	note := func(name string) {
		if looksVariable.MatchString(name) && !steersOthers.MatchString(name) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for _, object := range append(reached, function) {
		if record, isStruct := object.Type().Underlying().(*types.Struct); isStruct {
			for at := range record.NumFields() {
				tag := reflect.StructTag(record.Tag(at))
				note(strings.Split(tag.Get("env")+tag.Get("envconfig"), ",")[0])
			}
		}
		if own, isFunction := object.(*types.Func); isFunction && b.effects.bodies[own.Origin()] != nil {
			ast.Inspect(b.effects.bodies[own.Origin()], func(node ast.Node) bool {
				call, isCall := node.(*ast.CallExpr)
				if isCall && len(call.Args) > 0 && b.callee(call) != nil &&
					(reads(b.callee(call)) || slices.ContainsFunc(b.effects.reached(b.callee(call), 1), reads)) {
					note(b.textOf(call.Args[0]))
				}
				// A loop may look up each name of a list.
				if list, isList := node.(*ast.CompositeLit); isList && slices.ContainsFunc(b.effects.reached(own, 0), reads) {
					for _, element := range list.Elts {
						note(b.textOf(element))
					}
				}
				return true
			})
		}
	}
	return names
}

// addLookups gives a function that stands for os.Getenv one variable, of those that the subject asks it for.
func (b *builder) addLookups(model *Type, signature *types.Signature) {
	params, results := typesOf(signature.Params()), typesOf(signature.Results())
	if len(params) != 1 || len(results) != 1 || !isString(params[0]) || !isString(results[0]) {
		return
	}
	b.inspect(func(node ast.Node) bool {
		call, isCall := node.(*ast.CallExpr)
		if isCall && len(call.Args) == 1 && b.callee(call) == nil && looksVariable.MatchString(b.textOf(call.Args[0])) &&
			types.Identical(b.info.TypeOf(call.Fun), model.source) {
			name := b.textOf(call.Args[0])
			template := `func(name string) string { return map[string]string{"` + name + `": $0}[name] }`
			function := Function{Template: template, Form: formClosure, Label: name, Loose: true}
			b.add(function, []hole{{name: strings.ToLower(name), ty: results[0]}}, model.source)
		}
		return true
	})
}
