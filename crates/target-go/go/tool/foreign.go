package main

// This file borrows constructors and methods from the packages that the subject's signatures mention.

import (
	"cmp"
	"go/types"
	"slices"
	"strings"
)

const (
	mostConstructors = 4
	mostChangers     = 16
	mostNearChangers = 48
	mostObservers    = 8
)

// Functions of these packages and of those below them act on the process or on the world.
var unrulyPackages = []string{"database", "log/syslog", "net", "os", "plugin", "reflect", "runtime", "sync", "syscall", "testing", "unsafe", "golang.org/x/sys"}

func isUnruly(path string) bool {
	isWithin := func(root string) bool { return path == root || strings.HasPrefix(path, root+"/") }
	return slices.ContainsFunc(unrulyPackages, isWithin) && !slices.Contains([]string{"net/url", "net/netip", "net/mail"}, path)
}

// addConstructors says whether the type's package has any. The subject's own are items already.
func (b *builder) addConstructors(model *Type) bool {
	named := namedOf(model.source)
	if named == nil || named.Obj().Pkg() == nil || b.isSupport(named.Obj().Pkg()) || isUnruly(pathOf(named.Obj())) {
		return false
	}
	if listed := b.listings[pathOf(named.Obj())]; types.IsInterface(named) && (listed == nil || listed.Standard) {
		return false
	}
	constructors := slices.DeleteFunc(objectsOf[*types.Func](b.world, named.Obj().Pkg()), func(function *types.Func) bool {
		results := typesOf(signatureOf(function).Results())
		isWanted := function.Exported() || !named.Obj().Exported()
		return !isWanted || len(results) == 0 || namedOf(results[0]) == nil || namedOf(results[0]).Origin() != named.Origin()
	})
	if named.Obj().Pkg() == b.types {
		return len(constructors) > 0
	}
	constructors = slices.DeleteFunc(constructors, func(function *types.Func) bool {
		return signatureOf(function).TypeParams().Len() > 0
	})
	slices.SortStableFunc(constructors, func(first, second *types.Func) int {
		return cmp.Compare(b.strangeness(first), b.strangeness(second))
	})
	for _, function := range first(constructors, mostConstructors) {
		if name, isNameable := b.qualify(function); isNameable {
			b.addForeign(callee{function, signatureOf(function), name, nil}, "")
		}
	}
	return len(constructors) > 0
}

// strangeness is least for the functions that the subject uses itself, and then for short and plain ones.
func (b *builder) strangeness(function *types.Func) int {
	score := len(function.Name())
	for _, param := range typesOf(signatureOf(function).Params()) {
		isPlain := slices.Contains([]string{"string", "bool", "int"}, param.String())
		if !isPlain {
			score += 8
		}
	}
	if strings.HasPrefix(function.Name(), "New") {
		score -= 16
	}
	if b.used[function] {
		score -= 6
	}
	return score
}

// addMethods offers the methods that are no items: those of interfaces and of other packages' types.
func (b *builder) addMethods(model *Type) {
	if _, isScalar := model.source.Underlying().(*types.Basic); isScalar || model.Kind == kindError {
		return
	}
	// The methods of a protocol buffer show no more than its fields, and its text differs from build to build.
	if mark, _, _ := types.LookupFieldOrMethod(model.source, true, nil, "ProtoMessage"); mark != nil {
		return
	}
	// A framework's router is tested by requests, with the routes that the subject gave it.
	if len(b.Routes.Routes) > 0 && !b.isNear(model.source) && hasMethod(types.NewPointer(model.source), "ServeHTTP") {
		return
	}
	var changers, observers []callee
	for _, method := range methodsOf(model.source) {
		isVisible, _ := b.isVisible(method.declared)
		isItem := b.effects.bodies[method.declared.Origin()] != nil
		switch {
		case method.signature.TypeParams().Len() > 0:
		case !isVisible || isItem || b.isSupport(method.declared.Pkg()):
		case isUnruly(pathOf(method.declared)) && !types.IsInterface(model.source):
		case b.observerKind(method) != "":
			observers = append(observers, method)
		case b.changesReceiver(method) && b.isWorthCalling(method):
			changers = append(changers, method)
		}
	}
	plainestFirst := func(first, second callee) int {
		return cmp.Compare(b.strangeness(first.declared), b.strangeness(second.declared))
	}
	slices.SortStableFunc(changers, plainestFirst)
	slices.SortStableFunc(observers, plainestFirst)
	most := mostChangers
	if b.isNear(model.source) {
		most = mostNearChangers
	}
	for _, method := range slices.Concat(first(changers, most), first(observers, mostObservers)) {
		b.addForeign(method, b.observerKind(method))
	}
}

// A helper that takes what the subject never speaks of would drag in a whole library.
func (b *builder) isWorthCalling(method callee) bool {
	isReader := func(prefix string) bool { return strings.HasPrefix(method.name, prefix) }
	if !b.isNear(method.receiver) && slices.ContainsFunc(readerPrefixes, isReader) && method.signature.Params().Len() < 2 {
		return false
	}
	return !slices.ContainsFunc(typesOf(method.signature.Params()), func(param types.Type) bool {
		if list, isList := param.(*types.Slice); isList {
			param = list.Elem()
		}
		if _, isFunction := param.Underlying().(*types.Signature); isFunction && !b.isNear(method.receiver) {
			return true
		}
		return namedOf(param) != nil && !b.mentioned[namedOf(param).Obj()]
	})
}

func (b *builder) addForeign(target callee, observer string) {
	_, isPrivate := b.isVisible(target.declared)
	for _, call := range first(b.calls(target, false), 2) {
		function := Function{Template: call.text, Form: formCall, Label: target.declared.Name(), Observer: observer}
		function.Private = isPrivate
		b.add(function, call.holes, call.results...)
	}
}
