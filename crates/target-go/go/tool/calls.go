package main

// This file spells the ways in which one function can be called.

import (
	"cmp"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

// A call is an expression, with the holes in it.
type call struct {
	text    string
	holes   []hole
	results []types.Type
	cost    int
}

// An argument is a text in which `$` stands for its hole, if it has one.
type argument struct {
	text string
	hole *hole
}

// A way is one list of arguments for a function.
type way struct {
	arguments []argument
	cost      int
}

var (
	namesFile        = regexp.MustCompile(`(?i)(files?|paths?|filenames?|glob|pattern)$`)
	namesDestination = regexp.MustCompile(`^(ptr|dst|dest|out|target|into)$`)
	namesDecoder     = regexp.MustCompile(`Bind|Decode|Unmarshal`)
	namesFolder      = regexp.MustCompile(`(?i)(dir|directory|folder|root)$`)
)

// A returned function is called at once, and so is the function that this returns, as with middleware.
const mostInvocations = 2

// calls gives the usual call first. Only for the subject's own functions does it look for rare ones.
func (b *builder) calls(target callee, isOwn bool) (calls []call) {
	start := call{text: target.name, results: typesOf(target.signature.Results())}
	if target.receiver != nil {
		start.text = "$0." + target.name
		start.holes = []hole{{name: "self", ty: target.receiver, changes: b.changesReceiver(target)}}
	}
	state, hasState := b.stateOf(target)
	if hasState && target.receiver == nil {
		start.holes = []hole{state}
	}
	ways := b.usualWays(target)
	if target.declared != nil && (target.declared.Pkg() == b.types || b.isSibling(pathOf(target.declared))) {
		ways = append(ways, b.addressWays(target.declared, ways[0])...)
	}
	if isOwn {
		ways = append(ways, b.rareWays(target, ways[0])...)
	}
	for at, way := range ways {
		made := start.with(way)
		calls = append(calls, made)
		if hasState && target.receiver != nil && at == 0 {
			made.holes = append(slices.Clone(made.holes), state)
			calls = append(calls, made)
		}
		if isOwn && at < 2 {
			last := len(calls) - 1
			calls = append(calls, b.invocations(calls[last])...)
			// Of a function that is not called, a test sees only that it is not nil.
			for ; last < len(calls)-1; last++ {
				if len(b.standard.helpersOf(calls[last].results[0], "text")) == 0 {
					calls[last].cost = max(calls[last].cost, 2)
				}
			}
		}
	}
	return calls
}

// plainCall gives nil if a test cannot name the types of the parameters.
func (b *builder) plainCall(target callee) *Function {
	start := call{text: target.name}
	if target.receiver != nil {
		start = call{text: "$0." + target.name, holes: []hole{{name: "self", ty: target.receiver, changes: b.changesReceiver(target)}}}
	}
	arguments := b.declaredArguments(target)
	if target.signature.Variadic() {
		arguments[len(arguments)-1].text += "..."
	}
	made := start.with(way{arguments: arguments})
	function := &Function{Template: made.text, Form: formCall, Label: target.declared.Name()}
	if b.complete(function, made.holes, typesOf(target.signature.Results())) != nil {
		return nil
	}
	return function
}

func (w way) replaced(position int, other argument, cost int) way {
	return way{slices.Replace(slices.Clone(w.arguments), position, position+1, other), cost}
}

func (c call) with(way way) call {
	c.holes, c.cost = slices.Clone(c.holes), max(c.cost, way.cost)
	var texts []string
	for _, argument := range way.arguments {
		if argument.hole != nil {
			argument.text = strings.Replace(argument.text, "$", holeAt(len(c.holes)), 1)
			c.holes = append(c.holes, *argument.hole)
		}
		texts = append(texts, argument.text)
	}
	c.text += "(" + strings.Join(texts, ", ") + ")"
	return c
}

func (b *builder) declaredArguments(target callee) (fixed []argument) {
	params := target.signature.Params()
	for at := range params.Len() {
		param := params.At(at)
		changes := hasReferences(param.Type())
		if target.declared != nil && target.signature.Results().Len() > 0 {
			changes = changes && b.effects.changes(target.declared, at)
		}
		name := cmp.Or(strings.Trim(param.Name(), "_"), nounOf(param.Type()))
		// The search knows the usual values of a status.
		if name == "code" && slices.Contains(b.listing.Imports, "net/http") {
			name = "status"
		}
		given := hole{name: name, ty: param.Type(), changes: changes}
		given.nullable = target.declared != nil && b.zero(param.Type()) == "nil" && b.effects.expectsNil(target.declared, at)
		fixed = append(fixed, argument{"$", &given})
	}
	return fixed
}

func (b *builder) usualWays(target callee) []way {
	fixed := b.declaredArguments(target)
	ways := []way{{arguments: fixed}}
	if target.signature.Variadic() {
		ways = b.variadicWays(target, fixed[:len(fixed)-1], *fixed[len(fixed)-1].hole)
	}
	if plain, differs := b.withUsualAny(ways[0], namesDecoder.MatchString(target.name)); differs {
		return slices.Insert(ways, 0, plain)
	}
	return ways
}

func (b *builder) variadicWays(target callee, fixed []argument, rest hole) []way {
	element, isSlice := rest.ty.Underlying().(*types.Slice)
	if !isSlice || b.typeOf(rest.ty).Literal {
		rest.changes, rest.nullable = false, false
		return []way{{arguments: append(slices.Clone(fixed), argument{"$...", &rest})}}
	}
	one := argument{"$", &hole{name: strings.TrimSuffix(rest.name, "s"), ty: element.Elem()}}
	one.hole.changes = rest.changes && hasReferences(element.Elem())
	with := func(front []argument, more ...argument) way { return way{arguments: slices.Concat(front, more)} }
	if last := len(fixed) - 1; last >= 0 && isAny(element.Elem()) && isString(fixed[last].hole.ty) &&
		(fixed[last].hole.name == "format" || strings.HasSuffix(target.name, "f")) {
		// go vet, and with it go test, insists that the arguments fit the format.
		return []way{with(fixed[:last], argument{text: `"value: %v"`}, one)}
	}
	if len(fixed) == 0 && isAny(element.Elem()) && target.signature.Results().Len() == 0 {
		return []way{with(fixed, one), with(fixed, one, one)}
	}
	none := with(fixed)
	// With nothing to add, a method such as Use does nothing that its test could check.
	if target.receiver != nil || target.signature.Results().Len() == 0 {
		none.cost = 4
	}
	return []way{with(fixed, one), none, with(fixed, one, one)}
}

// Text is by far the most usual value of an empty interface, among very many possible ones. Where
// something is decoded into it, that is a pointer to a record.
func (b *builder) withUsualAny(general way, decodes bool) (usual way, differs bool) {
	for _, given := range general.arguments {
		if given.hole != nil && isAny(given.hole.ty) {
			replacement := hole{name: given.hole.name, ty: types.Typ[types.String]}
			if given.hole.changes && (namesDestination.MatchString(given.hole.name) || decodes) {
				replacement.ty, replacement.changes = b.standard.pointerTo("sampleUser"), true
			}
			given.hole, differs = &replacement, true
		}
		usual.arguments = append(usual.arguments, given)
	}
	return usual, differs
}

// rareWays pass temporary files where the function may open some.
func (b *builder) rareWays(target callee, usual way) (ways []way) {
	usesFiles, onlyWrites := b.effects.opensFiles(target.declared), b.effects.onlyWritesFiles(target.declared)
	count := target.signature.Params().Len()
	if target.signature.Variadic() {
		count--
		if rest := usual.arguments[len(usual.arguments)-1].hole; usesFiles && namesFile.MatchString(rest.name) && b.spell(rest.ty) == "[]string" {
			ways = append(ways, way{append(slices.Clone(usual.arguments[:count]), b.temporaryFile()), 2})
		}
	}
	for at, given := range usual.arguments[:count] {
		replace := func(cost int, other argument) {
			ways = append(ways, usual.replaced(at, other, cost))
		}
		switch declared := target.signature.Params().At(at).Type(); {
		case given.hole == nil:
		case onlyWrites && isString(declared) && namesFolder.MatchString(given.hole.name):
			replace(1, b.outputPath("outputFolder"))
		case onlyWrites && isString(declared) && namesFile.MatchString(given.hole.name):
			replace(1, b.outputPath("outputFile"))
		case usesFiles && isString(declared) && namesFolder.MatchString(given.hole.name):
			replace(2, argument{text: "t.TempDir()"})
		case usesFiles && isString(declared) && namesFile.MatchString(given.hole.name):
			replace(2, b.temporaryFile())
		}
	}
	return ways
}

func (b *builder) temporaryFile() argument {
	return argument{b.standard.helper(b, "tempFile") + "(t, $)", &hole{name: "content", ty: types.Typ[types.String]}}
}

// outputPath is that of a sink, which the test can read afterwards.
func (b *builder) outputPath(support string) argument {
	return argument{"$.path", &hole{name: "output", ty: b.standard.pointerTo(support), changes: true}}
}

// invocations call what a call returns, if that is a function or has a single method.
func (b *builder) invocations(made call) (calls []call) {
	for range mostInvocations {
		if len(made.results) != 1 || isError(made.results[0]) {
			break
		}
		var next callee
		switch returned := made.results[0].Underlying().(type) {
		case *types.Signature:
			next.signature = returned
		case *types.Interface:
			if returned.NumMethods() == 1 && returned.Method(0).Exported() {
				next.signature = signatureOf(returned.Method(0))
				made.text += "." + returned.Method(0).Name()
			}
		}
		if next.signature == nil {
			break
		}
		if elements := b.elementsOfIterator(next.signature); elements != nil {
			return append(calls, b.collected(made, elements))
		}
		made = made.with(b.usualWays(next)[0])
		made.results = typesOf(next.signature.Results())
		calls = append(calls, made)
	}
	return calls
}
