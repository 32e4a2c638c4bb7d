package main

// This file makes structs by literals, and sets and reads their fields.

import (
	"go/types"
	"slices"
	"strings"
)

const (
	// A struct with no more fields than this also gets a literal with all of them.
	mostFieldsAtOnce = 4
	// A larger one gets a literal with up to this many of the fields that are nil unless set.
	mostReferencesAtOnce = 5
	// One that is read from JSON also gets a literal with its first few plain fields.
	mostStreamedAtOnce = 3
)

func (b *builder) addLiterals(model *Type, ty *types.Struct, hasConstructor bool) {
	// Only the go command makes a testing.T that works.
	if named := namedOf(model.source); named != nil && pathOf(named.Obj()) == "testing" {
		return
	}
	settable := b.settableFields(model, ty)
	hasHiddenState := slices.ContainsFunc(fieldsOf(ty), func(field *types.Var) bool { return !field.Exported() })
	function := Function{Form: formComposite, Label: model.Noun}
	function.Private = b.isPrivateType(model.source) || hasConstructor && hasHiddenState
	isOwn := namedOf(model.source) == nil || namedOf(model.source).Obj().Pkg() == b.types
	if function.Private && !(b.private && isOwn) {
		return
	}
	if hasConstructor {
		function.Cost = 2
	}
	b.addLiteral(function, model, ty, nil)
	if len(settable) > 0 && len(settable) <= mostFieldsAtOnce {
		b.addLiteral(function, model, ty, settable)
		return
	}
	if b.isStreamed(model.source) {
		plain := slices.DeleteFunc(slices.Clone(settable), func(field *types.Var) bool { return hasStructure(field.Type()) || !field.Exported() })
		b.addLiteral(function, model, ty, first(plain, mostStreamedAtOnce))
	}
	needed := slices.DeleteFunc(settable, func(field *types.Var) bool { return !isNilUnlessSet(field.Type()) })
	function.Cost = max(function.Cost, 1) + 1
	b.addLiteral(function, model, ty, first(needed, mostReferencesAtOnce))
}

func (b *builder) addLiteral(function Function, model *Type, ty *types.Struct, fields []*types.Var) {
	var holes []hole
	var entries []string
	for at, field := range fields {
		_, isPrivate := b.isVisible(field)
		function.Private = function.Private || isPrivate
		holes = append(holes, hole{name: lowerFirst(field.Name()), ty: field.Type(), changes: isPointer(field.Type())})
		entries = append(entries, field.Name()+": "+holeAt(at))
	}
	function.Template = model.Name + "{" + strings.Join(entries, ", ") + "}"
	function.Hollow = slices.ContainsFunc(fieldsOf(ty), func(field *types.Var) bool {
		return !slices.Contains(fields, field) && (hasReferences(field.Type()) || b.zero(field.Type()) == "nil")
	})
	b.add(function, holes, model.source)
}

func isNilUnlessSet(ty types.Type) bool {
	switch ty.Underlying().(type) {
	case *types.Pointer, *types.Map, *types.Chan:
		return true
	}
	return types.IsInterface(ty) && !isError(ty) && !isAny(ty)
}

func (b *builder) settableFields(model *Type, ty *types.Struct) []*types.Var {
	return slices.DeleteFunc(fieldsOf(ty), func(field *types.Var) bool {
		isVisible, _ := b.isVisible(field)
		if !isVisible || isLock(field.Type()) {
			return true
		}
		// Of another package's fields, those that the subject reads can make a difference.
		isRelevant := field.Pkg() == b.types || b.isSupport(field.Pkg()) || b.used[field.Origin()] ||
			b.isNear(model.source) && (ty.NumFields() <= mostFieldsAtOnce || b.isStreamed(model.source) || field.Type().String() == "io.Reader")
		if !isRelevant {
			return true
		}
		value, _ := b.variableType(field.Type())
		return !value.Nameable
	})
}

func (b *builder) addFields(model *Type, ty *types.Struct) {
	if model.Sharing == "Sink" {
		return
	}
	owner := hole{name: "self", ty: types.NewPointer(model.source), changes: true}
	for _, field := range b.settableFields(model, ty) {
		function := Function{Label: field.Name()}
		if _, function.Private = b.isVisible(field); function.Private {
			function.Cost = 2
		}
		setter, value := function, hole{name: lowerFirst(field.Name()), ty: field.Type(), changes: isPointer(field.Type())}
		setter.Template, setter.Form = "$0."+field.Name()+" = $1", formSetter
		b.add(setter, []hole{owner, value})
		b.addFieldSeams(owner, field, function.Private)

		part, _ := b.variableType(field.Type())
		if part.Sharing != "Aliased" || b.isSupport(field.Pkg()) {
			continue
		}
		function.Template, function.Form = "$0."+field.Name(), formAccess
		result := field.Type()
		if _, isStruct := result.Underlying().(*types.Struct); isStruct {
			function.Template, result = "&"+function.Template, types.NewPointer(result)
		}
		b.add(function, []hole{owner}, result)
	}
}

// addBufferFields shows the text that a struct, or one that it points to, has built up in a field.
func (b *builder) addBufferFields(model *Type, ty *types.Struct, path string, hops int) {
	for _, field := range fieldsOf(ty) {
		isVisible, isPrivate := b.isVisible(field)
		named := namedOf(field.Type())
		if !isVisible || named == nil || field.Embedded() || isPrivate && hops == 0 {
			continue
		}
		inner, isStruct := named.Underlying().(*types.Struct)
		if name := named.String(); name == "strings.Builder" || name == "bytes.Buffer" && !isPointer(field.Type()) {
			function := Function{Template: path + "." + field.Name() + ".String()", Form: formAccess, Label: field.Name()}
			function.Observer, function.Private = "Getter", isPrivate
			b.add(function, []hole{{name: "self", ty: types.NewPointer(model.source)}}, types.Typ[types.String])
		} else if isStruct && hops > 0 && !isPrivate && b.isNear(named) {
			b.addBufferFields(model, inner, path+"."+field.Name(), hops-1)
		}
	}
}

func fieldsOf(ty *types.Struct) (fields []*types.Var) {
	for at := range ty.NumFields() {
		fields = append(fields, ty.Field(at))
	}
	return fields
}
