package main

// This file finds values for interfaces: implementors, and for the empty one what the subject looks for.

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

const (
	mostImplementors = 40
	mostAsserted     = 64
	mostSentinels    = 8
	// A service's own error is better brought about by requests than given by a stub that never would.
	costOfSomeRequests = 20
	// Another package's error would puzzle where any error will do.
	costOfAPlainError = 8
)

// implementing gives the type or the pointer to it, whichever implements the interface.
func implementing(ty *types.Named, methods *types.Interface) types.Type {
	if types.IsInterface(ty) || ty.TypeParams().Len() > ty.TypeArgs().Len() {
		return nil
	}
	for _, candidate := range []types.Type{ty, types.NewPointer(ty)} {
		if types.Implements(candidate, methods) {
			return candidate
		}
	}
	return nil
}

// dynamicTypes gives the concrete types that values of the interface are expected to have.
func (b *builder) dynamicTypes(ty types.Type) (found []types.Type) {
	if isAny(ty) {
		return b.usualAnyTypes()
	}
	candidates := b.typesIn(b.types)
	if named := namedOf(ty); named != nil && named.Obj().Pkg() != nil && named.Obj().Pkg() != b.types &&
		b.listings[pathOf(named.Obj())] != nil && !b.listings[pathOf(named.Obj())].Standard {
		candidates = slices.Concat(candidates, b.typesIn(named.Obj().Pkg()))
	}
	for _, imported := range b.types.Imports() {
		for _, candidate := range b.typesIn(imported) {
			if b.isSibling(imported.Path()) && b.mentioned[candidate.Obj()] && !slices.Contains(candidates, candidate) {
				candidates = append(slices.Clip(candidates), candidate)
			}
		}
	}
	for _, candidate := range slices.Concat(b.standard.concrete, b.standard.standIns[ty.String()], candidates) {
		implementor := implementing(candidate, ty.Underlying().(*types.Interface))
		// A recorder is a writer too, but only a handler is given one.
		if pathOf(candidate.Obj()) == "net/http/httptest" && strings.HasPrefix(ty.String(), "io.") {
			continue
		}
		// A wrapper that only embeds the interface adds nothing but a nil to stumble over.
		if implementor != nil && !(embeds(candidate, ty) && candidate.NumMethods() == 0) {
			found = append(found, implementor)
		}
	}
	return first(found, mostImplementors)
}

func embeds(outer, inner types.Type) bool {
	fields, isStruct := outer.Underlying().(*types.Struct)
	return isStruct && slices.ContainsFunc(fieldsOf(fields), func(field *types.Var) bool {
		return field.Embedded() && types.Identical(field.Type(), inner)
	})
}

func (b *builder) usualAnyTypes() []types.Type {
	text, anything := types.Typ[types.String], types.NewInterfaceType(nil, nil)
	usual := []types.Type{
		text, types.Typ[types.Int], types.Typ[types.Bool], types.Typ[types.Float64], types.Typ[types.Int64],
		types.NewSlice(text), types.NewSlice(anything), types.NewMap(text, anything),
	}
	return append(usual, b.samples()...)
}

// samples are records for code that looks into values, through reflection or an encoder.
func (b *builder) samples() (samples []types.Type) {
	isReflective := func(path string) bool {
		return path == "reflect" || strings.HasPrefix(path, "encoding/") || b.isSibling(path) &&
			slices.Contains(b.listings[path].Imports, "reflect")
	}
	if !slices.ContainsFunc(b.listing.Imports, isReflective) {
		return nil
	}
	for _, sample := range b.standard.samples {
		samples = append(samples, types.NewPointer(sample))
	}
	plainest := b.standard.samples[0]
	return append(samples, plainest, types.NewPointer(types.NewSlice(plainest)))
}

// assertedTypes gives the types for which the subject tests values of the interface.
func (b *builder) assertedTypes(ty types.Type) (asserted []types.Type) {
	note := func(value, expression ast.Expr) {
		tested, known := b.info.TypeOf(value), b.info.Types[expression]
		if tested == nil || !types.Identical(tested, ty) || !known.IsType() {
			return
		}
		if !slices.ContainsFunc(asserted, func(other types.Type) bool { return types.Identical(other, known.Type) }) {
			asserted = append(asserted, known.Type)
		}
	}
	b.inspect(func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.TypeAssertExpr:
			note(node.X, node.Type)
		case *ast.TypeSwitchStmt:
			var value ast.Expr
			ast.Inspect(node.Assign, func(inner ast.Node) bool {
				if assertion, isAssertion := inner.(*ast.TypeAssertExpr); isAssertion && assertion.Type == nil {
					value = assertion.X
				}
				return value == nil
			})
			for _, clause := range node.Body.List {
				for _, expression := range clause.(*ast.CaseClause).List {
					note(value, expression)
				}
			}
		}
		return true
	})
	return first(asserted, mostAsserted)
}

func (b *builder) addImplementors(model *Type, isCatalogued bool) {
	implementors := slices.Concat(b.dynamicTypes(model.source), b.assertedTypes(model.source))
	if isAny(model.source) {
		implementors = append(implementors, errorType)
		b.add(Function{Template: "nil", Form: formConstant, Label: "nil", Loose: true, Hollow: true}, nil, model.source)
	}
	if model.Kind == kindError {
		b.addSentinels(model)
	}
	hasStandard := isCatalogued
	for _, implementor := range implementors {
		if types.AssignableTo(implementor, model.source) && !types.Identical(implementor, model.source) {
			b.addSubtype(model, implementor)
			hasStandard = hasStandard || slices.Contains(b.standard.concrete, namedOf(implementor))
		}
	}
	isFromLibrary := namedOf(model.source) != nil && !b.isNear(model.source)
	if !isAny(model.source) && !(hasStandard && isFromLibrary) {
		b.addStub(model)
	}
}

// addSubtype lets values of a type be passed for the model. A literal needs a function to carry it,
// and so does a variable that is passed both by value and by address.
func (b *builder) addSubtype(model *Type, from types.Type) {
	source, isPointer := b.variableType(from)
	known := source.supertype(model.id)
	switch {
	case !source.Nameable || known != nil && known.Pointer == isPointer:
	case known == nil && !source.Literal && source != model:
		source.Supertypes = append(source.Supertypes, Supertype{model.id, isPointer})
		b.later(func() { b.supply(source) })
	default:
		function := Function{Template: "$0", Form: formConvert, Label: nounOf(from), Loose: true}
		b.add(function, []hole{{name: source.Noun, ty: from, changes: source.Sharing != "" || isPointer}}, model.source)
	}
}

func (t *Type) supertype(id int) *Supertype {
	if at := slices.IndexFunc(t.Supertypes, func(it Supertype) bool { return it.Type == id }); at >= 0 {
		return &t.Supertypes[at]
	}
	return nil
}

// inheritSupertypes gives each type the supertypes of its supertypes.
func (b *builder) inheritSupertypes() {
	for _, ty := range b.Types {
		for at := 0; at < len(ty.Supertypes); at++ {
			own := ty.Supertypes[at]
			for _, further := range b.Types[own.Type].Supertypes {
				if !further.Pointer && further.Type != ty.id && ty.supertype(further.Type) == nil {
					ty.Supertypes = append(ty.Supertypes, Supertype{further.Type, own.Pointer})
				}
			}
		}
	}
}

func (b *builder) addSentinels(model *Type) {
	count := 0
	for at, variable := range b.sentinels {
		if b.used[variable] && count < mostSentinels {
			count++
			function := Function{Template: b.Sentinels[at], Form: formConstant, Label: variable.Name()}
			_, function.Private = b.isVisible(variable)
			function.Loose = !isError(variable.Type())
			if len(b.Routes.Routes) > 0 {
				function.Cost = costOfSomeRequests
			} else if variable.Pkg() != b.types {
				function.Cost = costOfAPlainError
			}
			b.add(function, nil, model.source)
		}
	}
}

// addAssertions lets a value that the subject hands out as an interface serve as its own type.
func (b *builder) addAssertions(model *Type, methods *types.Interface) {
	if methods.Empty() || model.Kind == kindError {
		return
	}
	for _, own := range b.typesIn(b.types) {
		if implementing(own, methods) == nil || !b.isReturnedAs(own, model.source) {
			continue
		}
		value := hole{name: "self", ty: model.source, changes: true}
		function := Function{Template: "$0.(*" + b.spell(own) + ")", Form: formAssert, Label: nounOf(own)}
		b.add(function, []hole{value}, types.NewPointer(own))
	}
}

// isReturnedAs tells whether a function that returns the interface builds a value of the type.
func (b *builder) isReturnedAs(own *types.Named, ty types.Type) bool {
	for function := range b.effects.bodies {
		returns := slices.ContainsFunc(typesOf(signatureOf(function).Results()), func(result types.Type) bool {
			return types.Identical(result, ty)
		})
		if returns && slices.Contains(b.effects.reached(function, 1), types.Object(own.Origin().Obj())) {
			return true
		}
	}
	return false
}
