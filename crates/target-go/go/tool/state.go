package main

// This file treats a package-level variable as a hidden argument of the functions that use it.
//
// The search can then put a setter in front of the function that it affects, and a test can check
// what a function without results did.

import (
	"go/types"
	"slices"
)

func (b *builder) stateOf(target callee) (state hole, hasState bool) {
	depth := 1
	if target.receiver != nil {
		depth = 0
	}
	for _, object := range b.effects.reached(target.declared, depth) {
		variable := b.effects.global(object)
		if variable == nil || !b.isState(variable) {
			continue
		}
		results := typesOf(target.signature.Results())
		isCommand := len(results) == 0 || isError(results[0])
		changes := isCommand || hasStructure(variable.Type()) && slices.ContainsFunc(results, hasStructure)
		return hole{name: variable.Name(), model: b.stateType(variable), changes: changes, hidden: true}, true
	}
	return hole{}, false
}

func (b *builder) isState(variable *types.Var) bool {
	ty := variable.Type()
	if isLock(ty) || types.Implements(ty, errorType.Underlying().(*types.Interface)) {
		return false
	}
	_, isPointer := ty.Underlying().(*types.Pointer)
	return b.effects.assigned[variable] || isPointer && b.isNear(ty) || b.isSetting(variable)
}

// isSetting tells an exported variable that users of the package are meant to set.
func (b *builder) isSetting(variable *types.Var) bool {
	ty := variable.Type()
	isWriter := namedOf(ty) != nil && pathOf(namedOf(ty).Obj()) == "io"
	// A function in a variable is there to be replaced, as in `var now = time.Now`, and a flag to be set.
	_, isFunction := ty.Underlying().(*types.Signature)
	if isFunction || b.effects.assigned[variable] && types.Identical(ty, types.Typ[types.Bool]) {
		isVisible, _ := b.isVisible(variable)
		return isVisible
	}
	return variable.Exported() && (isWriter || types.Identical(ty, types.Typ[types.Bool]))
}

func (b *builder) stateType(variable *types.Var) *Type {
	model, isNew := b.enter("var " + variable.Name())
	if !isNew {
		return model
	}
	value := variable.Type()
	if pointer, isPointer := value.Underlying().(*types.Pointer); isPointer {
		value = pointer.Elem()
	}
	model.Kind, model.Noun, model.Sharing = kindVariable, variable.Name(), "Aliased"
	model.Elem = b.typeOf(value).id
	b.later(func() {
		b.add(Function{Template: variable.Name(), Form: formVariable, Label: variable.Name(), Value: model.id, Cost: 2}, nil)
		if b.isSetting(variable) {
			holes := []hole{{model: model, changes: true, hidden: true}, {name: variable.Name(), ty: variable.Type()}}
			b.add(Function{Template: variable.Name() + " = $1", Form: formStatement, Label: variable.Name(), Private: !variable.Exported()}, holes)
		}
	})
	return model
}
