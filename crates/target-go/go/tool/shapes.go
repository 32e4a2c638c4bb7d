package main

// This file enters types into the catalog, with what a test can see of their values.

import (
	"go/types"
	"slices"
	"strings"
)

// The kinds of types.
const (
	kindOpaque    = "opaque"
	kindBool      = "bool"
	kindInt       = "int"
	kindUint      = "uint"
	kindFloat     = "float"
	kindChar      = "char"
	kindText      = "text"
	kindBytes     = "bytes"
	kindList      = "list"
	kindMap       = "map"
	kindStruct    = "struct"
	kindPointer   = "pointer"
	kindInterface = "interface"
	kindError     = "error"
	// kindHandle is a function or a channel, of which a test sees only whether it is nil.
	kindHandle   = "handle"
	kindVariable = "variable"
	kindTuple    = "tuple"
)

// A longer array is no literal that anyone would read.
const longestLiteralArray = 64

// Nor is an array of arrays with more elements than this in all.
const largestLiteralArray = 4096

var errorType = types.Universe.Lookup("error").Type()

// variableType gives the type of the variable that a value is or points to.
func (b *builder) variableType(ty types.Type) (model *Type, isPointer bool) {
	if pointer, isPointer := types.Unalias(ty).(*types.Pointer); isPointer {
		return b.typeOf(pointer.Elem()), true
	}
	return b.typeOf(ty), false
}

func (b *builder) typeOf(ty types.Type) *Type {
	ty = types.Default(types.Unalias(ty))
	s := speller{builder: b}
	model, isNew := b.enter(s.ty(ty))
	if isNew {
		model.source, model.Nameable, model.Noun = ty, !s.isUnnameable, nounOf(ty)
		b.describe(model)
	}
	return model
}

func (b *builder) enter(name string) (model *Type, isNew bool) {
	if known := b.typesByName[name]; known != nil {
		return known, false
	}
	model = &Type{Name: name, Kind: kindOpaque, id: len(b.Types)}
	b.typesByName[name], b.Types = model, append(b.Types, model)
	return model, true
}

func (b *builder) tupleOf(parts []types.Type) *Type {
	var names []string
	var fields []Field
	for at, part := range parts {
		model := b.typeOf(part)
		names, fields = append(names, model.Name), append(fields, Field{model.Noun, at, model.id})
	}
	tuple, _ := b.enter("(" + strings.Join(names, ", ") + ")")
	tuple.Kind, tuple.Fields, tuple.Complete = kindTuple, fields, true
	return tuple
}

func (b *builder) describe(model *Type) {
	switch under := model.source.Underlying().(type) {
	case *types.Basic:
		model.Kind, model.Bits = scalarKind(under)
		model.Constants = b.constantsOf(model.source)
		// Where a type has constants, they are what it is meant to hold.
		model.Literal = model.Kind != kindOpaque && len(model.Constants) < 2
	case *types.Slice:
		b.describeList(model, under.Elem())
	case *types.Array:
		length := under.Len()
		b.describeList(model, under.Elem())
		isSmall := length <= longestLiteralArray && elementsOf(under) <= largestLiteralArray
		model.Length, model.Literal = &length, model.Literal && isSmall
	case *types.Map:
		model.Kind = kindMap
		key, elem := b.typeOf(under.Key()), b.typeOf(under.Elem())
		model.Key, model.Elem = key.id, elem.id
		hasOrder := slices.Contains([]string{kindText, kindInt, kindUint, kindChar}, key.Kind)
		if model.Literal = key.Literal && hasOrder && elem.Literal; !model.Literal {
			model.Sharing = "Aliased"
		}
	case *types.Struct:
		b.describeStruct(model, under)
	case *types.Pointer:
		if model.source == types.Type(under) {
			model.Kind, model.Elem = kindPointer, b.typeOf(under.Elem()).id
		}
	case *types.Signature:
		model.Kind = kindHandle
	case *types.Chan:
		model.Kind, model.Sharing = kindHandle, "Aliased"
		if under.Dir() == types.SendRecv && b.carriesRecords(under) {
			model.Sharing = "Sink"
		}
	case *types.Interface:
		b.describeInterface(model)
	}
	model.Literal = model.Literal && model.Nameable && !b.standard.makes(model.source)
}

// elementsOf counts through arrays of arrays, and stops once there are too many for a literal.
func elementsOf(ty types.Type) int64 {
	array, isArray := ty.Underlying().(*types.Array)
	if !isArray {
		return 1
	}
	const tooMany = largestLiteralArray + 1
	return min(min(max(array.Len(), 1), tooMany)*elementsOf(array.Elem()), tooMany)
}

func scalarKind(ty *types.Basic) (kind string, bits int) {
	if ty.Name() == "rune" {
		return kindChar, 0
	}
	// No width stands for that of the machine.
	widths := map[types.BasicKind]int{
		types.Int8: 8, types.Int16: 16, types.Int32: 32, types.Int64: 64, types.Float32: 32,
		types.Uint8: 8, types.Uint16: 16, types.Uint32: 32, types.Uint64: 64, types.Float64: 64,
	}
	switch info := ty.Info(); {
	case info&types.IsBoolean != 0:
		kind = kindBool
	case info&types.IsString != 0:
		kind = kindText
	case info&types.IsFloat != 0:
		kind = kindFloat
	// A uintptr is mostly an address or a descriptor.
	case ty.Kind() == types.Uintptr || info&types.IsInteger == 0:
		kind = kindOpaque
	case info&types.IsUnsigned != 0:
		kind = kindUint
	default:
		kind = kindInt
	}
	return kind, widths[ty.Kind()]
}

func (b *builder) describeList(model *Type, element types.Type) {
	model.Kind = kindList
	if types.Identical(element, types.Typ[types.Byte]) {
		model.Kind = kindBytes
	}
	elem := b.typeOf(element)
	model.Elem, model.Literal = elem.id, elem.Literal
}

func (b *builder) describeStruct(model *Type, ty *types.Struct) {
	model.Kind, model.Complete, model.Sharing = kindStruct, true, "Aliased"
	if b.standard.isSink(model.source) {
		model.Kind, model.Sharing = kindOpaque, "Sink"
		return
	}
	isPrivate, isNear := b.isPrivateType(model.source), b.isNear(model.source)
	// The settings of a framework's router say nothing about the code that filled it.
	if !isNear && hasMethod(types.NewPointer(model.source), "ServeHTTP") {
		model.Kind, model.Complete = kindOpaque, false
		return
	}
	for at := range ty.NumFields() {
		field := ty.Field(at)
		isVisible, _ := b.isVisible(field)
		isVisible = isVisible || isPrivate && field.Pkg() == b.types && field.Name() != "_"
		if !isVisible || isLock(field.Type()) || !isNear && (hasStructure(field.Type()) || isBookkeeping(field)) {
			model.Complete = false
			continue
		}
		model.Fields = append(model.Fields, Field{field.Name(), at, b.typeOf(field.Type()).id})
	}
	if len(model.Fields) == 0 && !model.Complete {
		model.Kind = kindOpaque
	}
}

// isBookkeeping tells the fields in which a request remembers how it was parsed and routed.
func isBookkeeping(field *types.Var) bool {
	return field.Pkg().Path() == "net/http" && (strings.HasSuffix(field.Name(), "Form") || field.Name() == "Pattern")
}

func (b *builder) describeInterface(model *Type) {
	if isError(model.source) {
		model.Kind = kindError
		return
	}
	model.Kind = kindInterface
	if !isAny(model.source) {
		model.Sharing = "Aliased"
	}
	b.later(func() {
		for _, known := range b.dynamicTypes(model.source) {
			if dynamic := b.typeOf(known); dynamic.Nameable {
				model.Cases = append(model.Cases, dynamic.id)
			}
		}
	})
}

func (b *builder) constantsOf(ty types.Type) (constants []Constant) {
	named := namedOf(ty)
	if named == nil || named.Obj().Pkg() == nil {
		return nil
	}
	for _, object := range objectsOf[*types.Const](b.world, b.publicName(named.Obj()).Pkg()) {
		if !types.Identical(object.Type(), ty) {
			continue
		}
		name, isNameable := b.qualify(object)
		if value := literalOf(object.Val(), ty); isNameable && value != nil {
			constants = append(constants, Constant{name, value})
		}
	}
	return constants
}

// isNear tells the types of the subject's module and of the tests' own making.
func (b *builder) isNear(ty types.Type) bool {
	named := namedOf(ty)
	if named == nil {
		return true
	}
	owner := named.Obj().Pkg()
	return owner != nil && (owner == b.types || b.isSupport(owner) || b.isSibling(owner.Path()))
}

// namedOf gives the named type that a type is or points to.
func namedOf(ty types.Type) *types.Named {
	if pointer, isPointer := types.Unalias(ty).(*types.Pointer); isPointer {
		ty = pointer.Elem()
	}
	named, _ := types.Unalias(ty).(*types.Named)
	return named
}

func pathOf(object types.Object) string {
	if object.Pkg() == nil {
		return ""
	}
	return object.Pkg().Path()
}

func nounOf(ty types.Type) string {
	if isError(ty) {
		return "err"
	}
	if named := namedOf(ty); named != nil {
		return lowerFirst(named.Obj().Name())
	}
	switch ty := ty.Underlying().(type) {
	case *types.Slice:
		if namedOf(ty.Elem()) != nil {
			return plural(nounOf(ty.Elem()))
		}
		return "values"
	case *types.Map:
		return "entries"
	case *types.Chan:
		return "channel"
	case *types.Signature:
		return "callback"
	}
	return "value"
}

func isError(ty types.Type) bool { return types.Identical(ty, errorType) }

func isAny(ty types.Type) bool {
	methods, isInterface := ty.Underlying().(*types.Interface)
	return isInterface && methods.Empty()
}

func isString(ty types.Type) bool { return types.Identical(ty, types.Typ[types.String]) }

// isLock tells the types of sync and sync/atomic, which tests neither set nor look into.
func isLock(ty types.Type) bool {
	named, _ := types.Unalias(ty).(*types.Named)
	return named != nil && slices.Contains([]string{"sync", "sync/atomic"}, pathOf(named.Obj()))
}

// hasStructure tells a type that is more than an error, a scalar or a few levels of collections of them.
func hasStructure(ty types.Type) bool {
	for range 3 {
		switch under := ty.Underlying().(type) {
		case *types.Basic:
			return false
		case *types.Slice:
			ty = under.Elem()
		case *types.Map:
			ty = under.Elem()
		}
	}
	return !isError(ty)
}

// hasReferences tells a type through whose values a callee can change what its caller sees.
func hasReferences(ty types.Type) bool {
	switch under := ty.Underlying().(type) {
	case *types.Basic, *types.Signature:
		return false
	case *types.Array:
		return hasReferences(under.Elem())
	case *types.Struct:
		for at := range under.NumFields() {
			if hasReferences(under.Field(at).Type()) {
				return true
			}
		}
		return false
	}
	return !isError(ty)
}

func typesOf(tuple *types.Tuple) (list []types.Type) {
	for at := range tuple.Len() {
		list = append(list, tuple.At(at).Type())
	}
	return list
}

func signatureOf(function *types.Func) *types.Signature {
	return function.Type().(*types.Signature)
}

func plural(noun string) string {
	if stem, hasY := strings.CutSuffix(noun, "y"); hasY && strings.TrimRight(stem, "aeiou") == stem {
		return stem + "ies"
	}
	return strings.TrimSuffix(noun, "s") + "s"
}
