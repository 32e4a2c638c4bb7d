package main

// This file adds the helpers that make, change and observe the values of a type.

import (
	"go/token"
	"go/types"
	"slices"
	"strings"
)

const (
	mostConstants = 32
	mostVariables = 8
	// About what a record with one short literal costs.
	costOfARecord = 6
	// As a stub's answer it stands for a history, which makes the better test where it can be had.
	costOfASentinel = 8
)

// supply adds ways to make a value that some function takes.
func (b *builder) supply(model *Type) {
	if model.isSupplied || model.source == nil {
		return
	}
	model.isSupplied = true
	b.offer(model)
	if model.Literal {
		return
	}
	isCatalogued := b.addStandard(model, "make")
	if !isCatalogued {
		b.addVariables(model)
	}
	hasConstructor := !isCatalogued && b.addConstructors(model)
	switch under := model.source.Underlying().(type) {
	case *types.Interface:
		b.addImplementors(model, isCatalogued)
		if model.source.String() == "io.Reader" && len(b.streamed) > 0 {
			b.addStreams(model)
		}
	case *types.Signature:
		b.addClosures(model, under)
	case *types.Struct:
		if !isCatalogued {
			b.addLiterals(model, under, hasConstructor)
		}
	case *types.Basic:
		if !isCatalogued {
			b.addConstants(model, under)
		}
	default:
		if !isCatalogued {
			b.addCollections(model)
		}
	}
}

// withStdout puts a call that captures standard output in front, if printing is all that the function shows.
func (b *builder) withStdout(target callee, calls []call) []call {
	results := typesOf(target.signature.Results())
	if len(results) > 0 && !isError(results[0]) || !b.effects.prints(target.declared) {
		return calls
	}
	sink := b.standard.pointerTo("capturedOutput")
	captured := calls[0]
	captured.holes = append(slices.Clone(captured.holes), hole{name: "stdout", ty: sink, changes: true, hidden: true})
	for at := range calls {
		calls[at].cost = max(calls[at].cost, 3)
	}
	return slices.Insert(calls, 0, captured)
}

// offer adds ways to look at a value that some function takes or gives, and to change it.
func (b *builder) offer(model *Type) {
	if model.isOffered {
		return
	}
	model.isOffered = true
	if model.Kind == kindTuple {
		b.addParts(model)
	}
	if !model.Nameable {
		return
	}
	if !b.addStandard(model, "change", "get", "text", "hint", "excerpt") {
		b.addMethods(model)
	}
	switch under := model.source.Underlying().(type) {
	case *types.Struct:
		b.addFields(model, under)
		b.addBufferFields(model, under, "$0", 1)
	case *types.Interface:
		b.addAssertions(model, under)
	case *types.Chan:
		b.addChannelUses(model, under)
	}
}

func (b *builder) addParts(tuple *Type) {
	for at, field := range tuple.Fields {
		if part := b.Types[field.Type]; !part.Literal && part.Kind != kindError {
			function := Function{Template: "$0", Form: formPart, Label: part.Noun, Part: at}
			b.add(function, []hole{{model: tuple, changes: true}}, part.source)
		}
	}
}

func (b *builder) addConstants(model *Type, under *types.Basic) {
	for _, known := range first(model.Constants, mostConstants) {
		label := known.Name[strings.LastIndex(known.Name, ".")+1:]
		function := Function{Template: known.Name, Form: formConstant, Label: label}
		function.Private = !token.IsExported(label)
		if b.private || !function.Private {
			b.add(function, nil, model.source)
		}
	}
	function := Function{Template: model.Name + "($0)", Form: formPure, Label: model.Noun, Cost: 2}
	function.Private = b.isPrivateType(model.source)
	if model.Kind != kindOpaque {
		b.add(function, []hole{{name: model.Noun, ty: under}}, model.source)
	} else if under.Info()&types.IsComplex != 0 {
		function.Template = model.Name + "(complex($0, $1))"
		part := types.Typ[types.Float64]
		b.add(function, []hole{{name: "re", ty: part}, {name: "im", ty: part}}, model.source)
	}
}

// addVariables offers the package-level variables of the type: defaults, shared instances, sentinels.
func (b *builder) addVariables(model *Type) {
	owners := []*types.Package{b.types}
	if named := namedOf(model.source); named != nil && named.Obj().Pkg() != b.types && b.isNear(named) {
		owners = append(owners, named.Obj().Pkg())
	}
	count := 0
	for _, owner := range owners {
		for _, variable := range objectsOf[*types.Var](b.world, owner) {
			ty := types.Unalias(variable.Type())
			pointer, isPointer := ty.(*types.Pointer)
			if isPointer {
				ty = pointer.Elem()
			}
			isVisible, isPrivate := b.isVisible(variable)
			if !isVisible || !types.Identical(ty, model.source) || isLock(ty) || b.effects.assigned[variable] || count == mostVariables {
				continue
			}
			count++
			name, _ := b.qualify(variable)
			function := Function{Template: name, Form: formConstant, Label: variable.Name(), Private: isPrivate}
			if hasReferences(variable.Type()) {
				function.Cost = 2
			}
			if isError(ty) {
				function.Cost = costOfASentinel
			}
			b.add(function, nil, variable.Type())
		}
	}
}

func (b *builder) addCollections(model *Type) {
	function := Function{Form: formPure, Label: model.Noun, Private: b.isPrivateType(model.source)}
	made := func(template string, holes ...hole) {
		function.Template = template
		b.add(function, holes, model.source)
	}
	element := func(name string, ty types.Type) hole { return hole{name: name, ty: ty, changes: isPointer(ty)} }
	switch under := model.source.Underlying().(type) {
	case *types.Slice:
		one := element(nounOf(under.Elem()), under.Elem())
		made(model.Name+"{$0}", one)
		made(model.Name+"{$0, $1}", one, one)
		made(model.Name + "{}")
	case *types.Array:
		made(model.Name + "{}")
		if under.Len() > 0 {
			made(model.Name+"{$0}", element(nounOf(under.Elem()), under.Elem()))
		}
	case *types.Map:
		key, value := element("key", under.Key()), element("value", under.Elem())
		made(model.Name+"{$0: $1}", key, value)
		made(model.Name + "{}")
		setter := Function{Template: "$0[$1] = $2", Form: formStatement, Label: "entry"}
		b.add(setter, []hole{{name: "self", ty: model.source, changes: true}, key, value})
	case *types.Chan:
		if under.Dir() == types.SendRecv {
			made("make(" + model.Name + ", 4)")
			return
		}
		// What is only read is best complete, since its reader would wait for more.
		if under.Dir() == types.RecvOnly && b.carriesRecords(under) {
			one, name := element(nounOf(under.Elem()), under.Elem()), b.standard.helper(b, "channelOf")
			// A blank record would pass through any code unchanged.
			if record, field := b.filledRecord(under.Elem()); field != nil {
				made(name+"("+record+")", element(lowerFirst(field.Name()), field.Type()))
				function.Cost = costOfARecord
			}
			made(name+"($0)", one)
			made(name+"($0, $1)", one, one)
			return
		}
		b.addSubtype(model, types.NewChan(types.SendRecv, under.Elem()))
	case *types.Pointer:
		function.Template, function.Hollow = "new("+model.Name+")", true
		b.add(function, nil, types.NewPointer(model.source))
	}
}

func (b *builder) addChannelUses(model *Type, ty *types.Chan) {
	channel := hole{name: "self", ty: model.source, changes: true}
	if ty.Dir() != types.RecvOnly {
		value := hole{name: "value", ty: ty.Elem()}
		b.add(Function{Template: "$0 <- $1", Form: formStatement, Label: "send"}, []hole{channel, value})
		b.add(Function{Template: "close($0)", Form: formStatement, Label: "close"}, []hole{channel})
	}
	if ty.Dir() != types.SendOnly && !hasStructure(ty.Elem()) && !isError(ty.Elem()) {
		b.add(Function{Template: "<-$0", Form: formCall, Label: "receive", Observer: "Drain"}, []hole{channel}, ty.Elem())
	}
	if ty.Dir() == types.SendRecv && b.carriesRecords(ty) {
		function := Function{Template: b.standard.helper(b, "drain") + "($0)", Form: formCall, Label: "output", Observer: "Drain"}
		b.add(function, []hole{channel}, types.NewSlice(ty.Elem()))
	}
	channel.changes = false
	function := Function{Template: "len($0)", Form: formCall, Label: "len", Observer: "DebugText"}
	b.add(function, []hole{channel}, types.Typ[types.Int])
}

// filledRecord spells a record, or its address, with a hole for its first field that takes a literal.
func (b *builder) filledRecord(ty types.Type) (template string, field *types.Var) {
	for _, field := range fieldsOf(namedOf(ty).Underlying().(*types.Struct)) {
		if field.Exported() && b.typeOf(field.Type()).Literal {
			return strings.Replace(b.spell(ty), "*", "&", 1) + "{" + field.Name() + ": $0}", field
		}
	}
	return "", nil
}

// carriesRecords tells a channel of the module's own structs. The helpers for those are generic.
func (b *builder) carriesRecords(ty *types.Chan) bool {
	if namedOf(ty.Elem()) == nil || !b.isNear(ty.Elem()) || !b.hasLanguage("go1.18") {
		return false
	}
	_, isStruct := namedOf(ty.Elem()).Underlying().(*types.Struct)
	return isStruct
}

// findSentinels lists the package's own error variables, and those of others that it uses.
func (b *builder) findSentinels() {
	for _, owner := range append([]*types.Package{b.types}, b.types.Imports()...) {
		for _, variable := range objectsOf[*types.Var](b.world, owner) {
			isSentinel := isError(variable.Type()) || isPointer(variable.Type()) &&
				types.Implements(variable.Type(), errorType.Underlying().(*types.Interface))
			// The words for a missing file differ between systems.
			isUsual := owner.Path() == "os" && variable.Name() == "ErrNotExist"
			if !isSentinel || owner != b.types && !b.used[variable] && !isUsual || b.effects.assigned[variable] {
				continue
			}
			if isVisible, _ := b.isVisible(variable); isVisible {
				name, _ := b.qualify(variable)
				b.Sentinels = append(b.Sentinels, name)
				b.sentinels = append(b.sentinels, variable)
			}
		}
	}
}

func isPointer(ty types.Type) bool {
	_, isPointer := types.Unalias(ty).(*types.Pointer)
	return isPointer
}
