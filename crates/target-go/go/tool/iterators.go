package main

// This file reads iterators to their end, and makes them for the functions that take one.

import "go/types"

// elementsOfIterator gives the one or two types that a function yields, or nil if it is no iterator.
func (b *builder) elementsOfIterator(signature *types.Signature) []types.Type {
	if !b.hasLanguage("go1.23") || signature.Params().Len() != 1 || signature.Results().Len() != 0 {
		return nil
	}
	yield, _ := signature.Params().At(0).Type().Underlying().(*types.Signature)
	if yield == nil || yield.Params().Len() > 2 || yield.Results().Len() != 1 ||
		!types.Identical(yield.Results().At(0).Type(), types.Typ[types.Bool]) {
		return nil
	}
	return typesOf(yield.Params())
}

// collected gives a slice for each of the elements.
func (b *builder) collected(made call, elements []types.Type) call {
	if len(elements) == 1 {
		made.text = b.importName("slices", "slices") + ".Collect(" + made.text + ")"
	} else {
		made.text = b.standard.helper(b, "collectPairs") + "(" + made.text + ")"
	}
	made.results = nil
	for _, element := range elements {
		made.results = append(made.results, types.NewSlice(element))
	}
	return made
}

// addIterators says whether the signature is an iterator's.
func (b *builder) addIterators(model *Type, signature *types.Signature) bool {
	elements := b.elementsOfIterator(signature)
	if elements == nil {
		return false
	}
	add := func(template string, holes ...hole) {
		b.add(Function{Template: template, Form: formClosure, Label: model.Noun, Loose: true}, holes, model.source)
	}
	named := namedOf(model.source)
	isStandard := named == nil || pathOf(named.Obj()) == "iter"
	values := hole{name: "values", ty: types.NewSlice(elements[len(elements)-1])}
	s := speller{builder: b}
	switch header := "func" + s.signature(signature, []string{"yield"}); {
	case s.isUnnameable:
	case isStandard && len(elements) == 1:
		add(b.importName("slices", "slices")+".Values($0)", values)
	case isStandard && types.Identical(elements[0], types.Typ[types.Int]):
		add(b.importName("slices", "slices")+".All($0)", values)
	case len(elements) == 1:
		value := hole{name: "value", ty: elements[0]}
		add(header+" { _ = yield($0) && yield($1) }", value, value)
	default:
		key, value := hole{name: "key", ty: elements[0]}, hole{name: "value", ty: elements[1]}
		if isError(value.ty) {
			add(header+" { _ = yield($0, nil) && yield($1, nil) }", key, key)
		}
		add(header+" { _ = yield($0, $1) && yield($2, $3) }", key, value, key, value)
	}
	return true
}
