package main

// This file turns each function of the subject into an item, and finds its instances.

import (
	"cmp"
	"go/ast"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

// "Never panics" and "recovers from panics" announce none.
var (
	mentionsPanic = regexp.MustCompile(`(?i)\b(panics (if|when|on|at|for|during|unless|with|otherwise|in|instead)|(will|it|and|or|otherwise|may|but) panics?|panicking if)\b`)
	deniesPanic   = regexp.MustCompile(`(?i)\b(not|never|n't) panic|recover`)
)

// A callee is a function or a method with all type arguments chosen.
type callee struct {
	declared  *types.Func
	signature *types.Signature
	// name is spelled in full for a function.
	name     string
	receiver types.Type
}

func (b *builder) addItems() {
	positions, all := map[*types.Func]int{}, map[*types.Func]int{}
	for _, declaration := range b.functions() {
		function, _ := b.info.Defs[declaration.Name].(*types.Func)
		if function == nil || function.Name() == "_" {
			continue
		}
		position, item := len(b.Items), b.item(declaration, function)
		b.Items = append(b.Items, item)
		all[function] = position
		if item.Uncallable != nil {
			continue
		}
		positions[function] = position
		item.Uncallable = &Reason{"no-instance", "no known type meets its constraints"}
		for _, instance := range b.instances(function) {
			b.addCalls(instance, position)
			item.Plain = cmp.Or(item.Plain, b.plainCall(instance))
		}
	}
	b.addPromotedMethods(positions)
	b.addRoutes(all)
}

func (b *builder) item(declaration *ast.FuncDecl, function *types.Func) *Item {
	name, documentation := function.Name(), strings.Join(strings.Fields(declaration.Doc.Text()), " ")
	item := &Item{Name: name, Span: b.spanOf(declaration), Public: function.Exported() && b.Name != "main"}
	item.DocumentsPanic = mentionsPanic.MatchString(documentation) && !deniesPanic.MatchString(documentation) ||
		strings.HasPrefix(name, "Must") || strings.HasPrefix(name, "Panic")
	receiver := signatureOf(function).Recv()
	if receiver != nil && namedOf(receiver.Type()) != nil {
		owner := namedOf(receiver.Type())
		item.Name = owner.Obj().Name() + "." + name
		item.Public = item.Public && (owner.Obj().Exported() || b.isHandedOut(owner, name))
	}
	switch {
	case receiver == nil && (name == "init" || name == "main" && b.Name == "main"):
		item.Uncallable = &Reason{"main", "the program calls it as it starts"}
	case !item.Public && !b.private:
		item.Uncallable = &Reason{"private", "it is not exported"}
	}
	return item
}

// isHandedOut tells an unexported type on which other packages can call the method all the same.
func (b *builder) isHandedOut(owner *types.Named, method string) bool {
	leadsThere := func(ty types.Type) bool {
		if methods, isInterface := ty.Underlying().(*types.Interface); isInterface {
			declared, _, _ := types.LookupFieldOrMethod(ty, false, b.types, method)
			return declared != nil && implementing(owner, methods) != nil
		}
		return namedOf(ty) != nil && namedOf(ty).Origin() == owner.Origin()
	}
	for _, variable := range objectsOf[*types.Var](b.world, b.types) {
		if variable.Exported() && leadsThere(variable.Type()) {
			return true
		}
	}
	for function := range b.effects.bodies {
		if function.Exported() && slices.ContainsFunc(typesOf(signatureOf(function).Results()), leadsThere) {
			return true
		}
	}
	return false
}

func (b *builder) instances(function *types.Func) (callees []callee) {
	signature := signatureOf(function)
	if signature.Recv() == nil {
		return b.instancesOf(callee{function, signature, function.Name(), nil})
	}
	owner := namedOf(signature.Recv().Type())
	if owner == nil {
		return nil
	}
	for _, instance := range b.typeInstances(owner.Origin()) {
		for _, method := range methodsOf(instance) {
			if method.declared.Origin() == function {
				callees = append(callees, b.instancesOf(method)...)
			}
		}
	}
	return callees
}

// methodsOf gives the methods that a variable of the type has, promoted ones included.
func methodsOf(ty types.Type) (methods []callee) {
	byValue, all := types.NewMethodSet(ty), types.NewMethodSet(types.NewPointer(ty))
	if types.IsInterface(ty) {
		all = byValue
	}
	_, isStruct := ty.Underlying().(*types.Struct)
	for at := range all.Len() {
		declared := all.At(at).Obj().(*types.Func)
		method := callee{declared, all.At(at).Type().(*types.Signature), declared.Name(), ty}
		if isStruct && hasReferences(ty) || byValue.Lookup(declared.Pkg(), declared.Name()) == nil {
			method.receiver = types.NewPointer(ty)
		}
		methods = append(methods, method)
	}
	return methods
}

// addPromotedMethods lets a method be called on the types that embed its receiver.
func (b *builder) addPromotedMethods(positions map[*types.Func]int) {
	for _, ty := range b.typesIn(b.types) {
		if types.IsInterface(ty) || b.isPrivateType(ty) {
			continue
		}
		for _, method := range b.callableMethods(ty) {
			position, isItem := positions[method.declared.Origin()]
			if isItem && method.declared.Exported() && namedOf(signatureOf(method.declared).Recv().Type()) != ty {
				b.addCalls(method, position)
			}
		}
	}
}

func (b *builder) addCalls(target callee, position int) {
	item := b.Items[position]
	for _, call := range b.withEnvironment(target, b.withStdout(target, b.calls(target, true))) {
		function := Function{Template: call.text, Form: formCall, Label: target.declared.Name(), Item: &position}
		function.Private, function.Cost = !item.Public, call.cost
		function.Exits = b.effects.announcesExit(target.declared)
		if len(call.holes) == 1 {
			function.Observer = b.observerKind(target)
		}
		if isEquality(target, call) {
			function.Role = "Equality"
		}
		if err := b.add(function, call.holes, call.results...); err != nil {
			item.Uncallable = &Reason{"unsupported", err.Error()}
		}
	}
}

// observerKind tells the methods that show the state of their receiver and leave it alone.
func (b *builder) observerKind(method callee) string {
	results := typesOf(method.signature.Results())
	if method.receiver == nil || method.signature.Params().Len() > 0 || len(results) != 1 {
		return ""
	}
	switch {
	case isString(results[0]) && (method.name == "String" || method.name == "Error"):
		return "Text"
	case hasStructure(results[0]) || isError(results[0]) || b.changesReceiver(method):
		return ""
	}
	return "Getter"
}

var advancing = regexp.MustCompile(`^(Next|Pop|Read|Scan|Take|Recv|Receive|Add|Inc|Dec|Try|Wait|Close|Flush|Stop|New)`)

func (b *builder) changesReceiver(method callee) bool {
	results := typesOf(method.signature.Results())
	isPlain := func(result types.Type) bool { return !hasStructure(result) && !isError(result) }
	switch {
	case !hasReferences(method.receiver):
		return false
	// What it returns may be a part of the receiver, through which later calls change that.
	case len(results) == 0 || slices.ContainsFunc(results, hasStructure):
		return true
	case b.effects.bodies[method.declared.Origin()] == nil && method.signature.Params().Len() == 0:
		return !isPlain(results[0]) || advancing.MatchString(method.name)
	}
	return b.effects.changes(method.declared, -1)
}

func isEquality(method callee, call call) bool {
	return method.name == "Equal" && method.receiver != nil && len(call.holes) == 2 && len(call.results) == 1 &&
		call.holes[1].ty != nil && namedOf(call.holes[0].ty) == namedOf(call.holes[1].ty) &&
		types.Identical(call.results[0], types.Typ[types.Bool])
}
