package main

// This file writes stand-ins: a struct for an interface, and closures for a function type.

import (
	"cmp"
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

const (
	mostStubMethods = 32
	// Beyond this many methods, a stub is written only if nothing else implements the interface.
	mostStubMethodsBesideOthers = 10
	mostNamedFunctions          = 12
	mostActingClosures          = 6
	// A larger argument is left out of a stub's list of calls.
	mostShownFields = 12
	mostShownDepth  = 3
)

// A stub gives a fixed answer for each method, and lists the calls that it got.
type stub struct {
	speller
	name    string
	fields  []*types.Var
	used    map[string]bool
	methods strings.Builder
}

func (b *builder) addStub(model *Type) {
	methods := model.source.Underlying().(*types.Interface)
	if count := methods.NumMethods(); count > mostStubMethods ||
		count > mostStubMethodsBesideOthers && len(b.dynamicTypes(model.source)) > 0 {
		return
	}
	noun := model.Noun
	if namedOf(model.source) == nil {
		noun = methods.Method(0).Name() + "er"
	}
	s := stub{speller: speller{builder: b}, used: map[string]bool{"calls": true}}
	s.name = b.freshName("stub" + upperFirst(noun))
	for at := range methods.NumMethods() {
		s.used[methods.Method(at).Name()] = true
	}
	for at := range methods.NumMethods() {
		s.method(methods.Method(at))
	}
	if s.isUnnameable {
		return
	}
	calls := types.NewSlice(types.Typ[types.String])
	declaration := fmt.Sprintf("// %s gives fixed answers, and lists the calls that it got.\ntype %[1]s struct {\n", s.name)
	for _, field := range s.fields {
		declaration += field.Name() + " " + b.spell(field.Type()) + "\n"
	}
	b.Supports[s.name] = declaration + "calls []string\n}\n" + s.methods.String()
	b.confine(s.name, model.source)

	name := types.NewTypeName(token.NoPos, b.standard.types, s.name, nil)
	named := types.NewNamed(name, types.NewStruct(s.fields, nil), nil)
	b.standard.names[name] = s.name
	made := b.typeOf(named)
	made.Kind, made.Sharing, made.Noun, made.isSupplied, made.isOffered = kindOpaque, "Sink", lowerFirst(noun), true, true
	b.addStubUses(made, s.fields, calls)
	model.Cases = append(model.Cases, b.typeOf(types.NewPointer(named)).id)
	b.addSubtype(model, types.NewPointer(named))
}

func (b *builder) addStubUses(made *Type, answers []*types.Var, calls types.Type) {
	literal := Function{Template: made.Name + "{}", Form: formComposite, Label: made.Noun, Hollow: true, Stub: true, Cost: 2}
	b.add(literal, nil, made.source)
	self := hole{name: "self", ty: types.NewPointer(made.source), changes: true}
	for _, field := range answers {
		setter := Function{Template: "$0." + field.Name() + " = $1", Form: formSetter, Label: field.Name()}
		b.add(setter, []hole{self, {name: field.Name(), ty: field.Type()}})
	}
	self.changes = false
	b.add(Function{Template: "$0.calls", Form: formAccess, Label: "calls", Observer: "Drain"}, []hole{self}, calls)
	count := Function{Template: "len($0.calls)", Form: formAccess, Label: "calls", Observer: "DebugText"}
	b.add(count, []hole{self}, types.Typ[types.Int])
}

func (s *stub) method(method *types.Func) {
	s.member(method)
	signature, locals := signatureOf(method), map[string]bool{"s": true}
	var names, shown, verbs []string
	for at, ty := range typesOf(signature.Params()) {
		name := "_"
		if verb, parts := s.show(ty); verb != "" {
			name = s.localName(cmp.Or(strings.Trim(signature.Params().At(at).Name(), "_"), "value"), locals)
			verbs = append(verbs, verb)
			for _, part := range parts {
				shown = append(shown, name+part)
			}
		}
		names = append(names, name)
	}
	entry := fmt.Sprintf("%q", method.Name())
	if len(shown) > 0 {
		format := method.Name() + " " + strings.Join(verbs, " ")
		entry = fmt.Sprintf("%s.Sprintf(%q, %s)", s.importName("fmt", "fmt"), format, strings.Join(shown, ", "))
	} else {
		names = nil
	}
	fmt.Fprintf(&s.methods, "\nfunc (s *%s) %s%s {\n", s.name, method.Name(), s.signature(signature, names))
	fmt.Fprintf(&s.methods, "s.calls = append(s.calls, %s)\n", entry)
	if answers := s.answers(method, names); len(answers) > 0 {
		fmt.Fprintf(&s.methods, "return %s\n", strings.Join(answers, ", "))
	}
	s.methods.WriteString("}\n")
}

// show gives the format for an argument in the list of calls, and the selectors of what that takes.
// A record of the module's own shows those of its fields that hold plain data.
func (s *stub) show(ty types.Type) (verb string, parts []string) {
	if verb := verbFor(ty); verb != "" {
		return verb, []string{""}
	}
	if isPlainData(ty, mostShownDepth) {
		return "%+v", []string{""}
	}
	named := namedOf(ty)
	if named == nil || !s.isNear(ty) {
		return "", nil
	}
	record, isRecord := named.Underlying().(*types.Struct)
	if !isRecord || record.NumFields() > mostShownFields {
		return "", nil
	}
	var verbs []string
	for _, field := range fieldsOf(record) {
		if field.Name() != "_" && (field.Exported() || field.Pkg() == s.types) && isPlainData(field.Type(), mostShownDepth) {
			verbs, parts = append(verbs, field.Name()+":%+v"), append(parts, "."+field.Name())
		}
	}
	if len(parts) == 0 {
		return "", nil
	}
	return "{" + strings.Join(verbs, " ") + "}", parts
}

// isPlainData tells whether fmt prints a value the same in every run, and with no address in it.
func isPlainData(ty types.Type, depth int) bool {
	switch shape := ty.Underlying().(type) {
	case *types.Slice:
		return depth > 0 && isPlainData(shape.Elem(), depth-1)
	case *types.Map:
		return depth > 0 && isPlainData(shape.Key(), depth-1) && isPlainData(shape.Elem(), depth-1)
	case *types.Struct:
		return depth > 0 && !isLock(ty) && shape.NumFields() <= mostShownFields &&
			!slices.ContainsFunc(fieldsOf(shape), func(field *types.Var) bool { return !isPlainData(field.Type(), depth-1) })
	}
	return verbFor(ty) != ""
}

func verbFor(ty types.Type) string {
	basic, isBasic := ty.Underlying().(*types.Basic)
	switch {
	case isBasic && basic.Kind() == types.Byte && basic == ty:
		return "%c"
	case isBasic && basic.Info()&types.IsString != 0, types.Identical(ty, types.NewSlice(types.Typ[types.Byte])):
		return "%s"
	case isBasic && basic.Info()&(types.IsBoolean|types.IsNumeric) != 0 && basic.Kind() != types.Uintptr:
		return "%v"
	}
	return ""
}

func (s *stub) answers(method *types.Func, names []string) (answers []string) {
	signature := signatureOf(method)
	// With a fixed count, callers of these would loop for ever or see a broken contract.
	transfers := signature.Params().Len() == 1 && signature.Results().Len() == 2 && names != nil &&
		signature.Results().At(0).Type() == types.Typ[types.Int] && isError(signature.Results().At(1).Type())
	if transfers && method.Name() == "Read" {
		return []string{"0", s.importName("io", "io") + ".EOF"}
	}
	for at, ty := range typesOf(signature.Results()) {
		if transfers && at == 0 && strings.HasPrefix(method.Name(), "Write") && verbFor(signature.Params().At(0).Type()) == "%s" {
			answers = append(answers, "len("+names[0]+")")
			continue
		}
		name := lowerFirst(method.Name())
		if isError(ty) {
			name += "Err"
		}
		for s.used[name] || token.IsKeyword(name) {
			name += "Result"
		}
		s.used[name] = true
		s.fields = append(s.fields, types.NewField(token.NoPos, s.standard.types, name, ty, false))
		answers = append(answers, "s."+name)
	}
	return answers
}

func (b *builder) addClosures(model *Type, signature *types.Signature) {
	results := typesOf(signature.Results())
	isScalar := func(ty types.Type) bool { return b.typeOf(ty).Literal }
	if b.addConvertingClosure(model, signature) || b.addIterators(model, signature) {
		return
	}
	b.addClosure(model, signature, isScalar, "nil")
	b.addLookups(model, signature)
	if slices.ContainsFunc(results, isError) {
		b.addClosure(model, signature, func(types.Type) bool { return false }, b.importName("errors", "errors")+`.New("failed")`)
	}
	b.addClosure(model, signature, func(ty types.Type) bool { return !isError(ty) }, "nil")
	if len(results) == 0 || len(results) == 1 && isError(results[0]) {
		b.addCountingClosure(model, signature)
	}
	if signature.Params().Len() == 1 && !signature.Variadic() {
		b.addActingClosures(model, signature)
	}
	count := 0
	for _, function := range objectsOf[*types.Func](b.world, b.types) {
		isVisible, isPrivate := b.isVisible(function)
		if isVisible && signature.Params().Len() > 0 && len(results) > 0 && count < mostNamedFunctions && types.AssignableTo(function.Type(), model.source) {
			count++
			named := Function{Template: function.Name(), Form: formConstant, Label: function.Name(), Cost: 2}
			named.Private, named.Loose = isPrivate, true
			b.add(named, nil, model.source)
		}
	}
}

// addConvertingClosure hands on a text as the named kind of text that is asked for, and says whether
// the signature is of that kind. A constant answer would make all names the same.
func (b *builder) addConvertingClosure(model *Type, signature *types.Signature) bool {
	params, results := typesOf(signature.Params()), typesOf(signature.Results())
	at := slices.IndexFunc(params, func(ty types.Type) bool { return types.Identical(ty, types.Typ[types.String]) })
	if at < 0 || len(results) != 1 || namedOf(results[0]) == nil || results[0].Underlying() != types.Typ[types.String] {
		return false
	}
	s, names := speller{builder: b}, strings.Fields(strings.Repeat("_ ", len(params)))
	names[at] = "text"
	function := Function{Form: formClosure, Label: model.Noun, Loose: true}
	function.Template = "func" + s.signature(signature, names) + " { return " + b.spell(results[0]) + "(text) }"
	return !s.isUnnameable && b.add(function, nil, model.source) == nil
}

// addClosure adds one that returns its holes for the results that isGiven picks, and else zeros.
func (b *builder) addClosure(model *Type, signature *types.Signature, isGiven func(types.Type) bool, failure string) {
	function := Function{Form: formClosure, Label: model.Noun, Loose: true, Stub: true}
	var holes []hole
	var answers []string
	for _, ty := range typesOf(signature.Results()) {
		switch {
		case isError(ty):
			answers = append(answers, failure)
		case isGiven(ty):
			answers, holes = append(answers, holeAt(len(holes))), append(holes, hole{name: "answer", ty: ty})
		default:
			answers, function.Hollow = append(answers, b.zero(ty)), true
		}
	}
	s, body := speller{builder: b}, "{}"
	if len(answers) > 0 {
		body = "{ return " + strings.Join(answers, ", ") + " }"
	}
	if function.Template = "func" + s.signature(signature, nil) + " " + body; !s.isUnnameable {
		b.add(function, holes, model.source)
	}
}

// addCountingClosure adds one that lets a test see whether it was called.
func (b *builder) addCountingClosure(model *Type, signature *types.Signature) {
	s, body, sink := speller{builder: b}, " { $0.calls++ }", b.standard.pointerTo("callCounter")
	if signature.Results().Len() > 0 {
		body = " { $0.calls++; return nil }"
	}
	function := Function{Form: formClosure, Label: model.Noun, Loose: true, Cost: 3}
	if function.Template = "func" + s.signature(signature, nil) + body; !s.isUnnameable {
		b.add(function, []hole{{name: "counter", ty: sink, changes: true}}, model.source)
	}
}

// addActingClosures adds ones that use their parameter, as handlers, options and middleware do.
func (b *builder) addActingClosures(model *Type, signature *types.Signature) {
	param, results := signature.Params().At(0).Type(), typesOf(signature.Results())
	s := speller{builder: b}
	name := b.localName(nounOf(param), map[string]bool{"t": true})
	head := "func" + s.signature(signature, []string{name}) + " { "
	function := Function{Form: formClosure, Label: model.Noun, Loose: true}
	if len(results) == 1 && types.Identical(results[0], param) && !s.isUnnameable {
		function.Template = head + "return " + name + " }"
		b.add(function, nil, model.source)
	}
	if namedOf(param) == nil || !b.isNear(param) || s.isUnnameable {
		return
	}
	if len(results) > 0 {
		head += "return "
	}
	actions := slices.DeleteFunc(b.callableMethods(namedOf(param)), func(method callee) bool {
		params := typesOf(method.signature.Params())
		return !method.declared.Exported() || method.signature.Variadic() || len(params) == 0 || len(params) > 2 ||
			slices.ContainsFunc(params, func(ty types.Type) bool { return !b.typeOf(ty).Literal }) ||
			!slices.EqualFunc(typesOf(method.signature.Results()), results, types.Identical)
	})
	slices.SortStableFunc(actions, func(first, second callee) int { return len(first.name) - len(second.name) })
	for _, method := range first(actions, mostActingClosures) {
		made := call{text: name + "." + method.name}.with(b.usualWays(method)[0])
		function.Template, function.Cost = head+made.text+" }", 2
		b.add(function, made.holes, model.source)
	}
}
