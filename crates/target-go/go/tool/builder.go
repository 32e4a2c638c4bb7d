package main

// This file builds the catalog: first the subject's functions, then whatever makes their arguments.

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// CatalogRequest asks for the catalog of a package.
type CatalogRequest struct {
	Target
	Private bool
	// Ours lists the test files that testwright wrote.
	Ours []string
	// Helpers names the functions in those files that a model's answers left, and that tests may call.
	Helpers []string
	// Ignored lists the files that git ignores, whose literals may be secret.
	Ignored []string
	// Graph is empty unless tests may replace callees.
	Graph []Node
}

type builder struct {
	*world
	checked
	Catalog
	private bool

	importNames   map[string]string
	taken         map[string]bool
	typesByName   map[string]*Type
	keys          map[string]bool
	declaredTypes map[*types.Package][]*types.Named
	// waiting holds work that was put off, so that helpers come after the subject's own functions.
	waiting []func()
	// unreachable holds the functions with an argument that nothing makes.
	unreachable []*Function

	sentinels []*types.Var
	effects   *effects
	standard  *standard
	// used holds the objects, and mentioned the types, that the subject's source refers to.
	used      map[types.Object]bool
	mentioned map[*types.TypeName]bool
	// matches says which patterns the source near the subject has.
	matches map[*regexp.Regexp]bool
	// decoded are the types that are read from JSON, and streamed the records that tests write as that.
	decoded  []types.Type
	streamed []*types.Named
	// mockedModules may be imported, although the subject itself does not.
	mockedModules []string
}

// A hole is a parameter as Go has it.
type hole struct {
	name    string
	ty      types.Type
	changes bool
	// model is set instead of ty for what Go has no type for.
	model  *Type
	hidden bool
	// nullable: the function looks for nil there.
	nullable bool
}

func readCatalog(request CatalogRequest) (*Catalog, error) {
	b, err := buildCatalog(request)
	if err != nil {
		return nil, err
	}
	return &b.Catalog, nil
}

func buildCatalog(request CatalogRequest) (*builder, error) {
	alone, err := load(request.Target)
	if err != nil {
		return nil, err
	}
	sources, imports := standardSources(alone)
	if len(request.Graph) > 0 {
		imports = append(imports, addMockingSources(alone, sources)...)
	}
	w, err := load(request.Target, slices.Concat(imports, alone.helperPackages())...)
	if err != nil {
		// The helpers of its tests need not compile.
		if w, err = load(request.Target, imports...); err != nil {
			return nil, err
		}
	}
	subject, err := w.checkSubject()
	if err != nil {
		return nil, err
	}
	b := newBuilder(w, subject, request)
	b.nameImports(imports)
	if err := b.readStandard(sources); err != nil {
		return nil, err
	}
	b.readConstraints()
	b.ErrorType = b.typeOf(errorType).id
	mocker := newMocker(b, request.Graph)
	b.findSentinels()
	b.findDecoded()
	b.streamed = b.decodedRecords()
	b.addItems()
	b.addRows()
	mocker.addReplacements()
	for len(b.waiting) > 0 {
		work := b.waiting[0]
		b.waiting = b.waiting[1:]
		work()
	}
	b.addScalars()
	b.adoptHelpers(request.Ours, request.Helpers)
	b.addOwnHelpers(slices.Concat(request.Ours, request.Ignored))
	b.inheritSupertypes()
	b.dropUnreachable()
	mocker.link()
	b.Restorer = b.standard.helper(b, "restoreAfter")
	b.Unsetter = b.standard.helper(b, "unsetenv")
	b.Dictionary = b.readDictionary(slices.Concat(request.Ours, request.Ignored))
	if len(b.Mocks.Replacements) > 0 {
		b.Dictionary.Examples = append(withSingleMembers(b.documents()), b.Dictionary.Examples...)
	} else if len(b.decoded) > 0 {
		b.Dictionary.Examples = append(withSingleMembers(b.decodedDocuments()), b.Dictionary.Examples...)
	}
	b.Reserved = sortedKeys(b.taken)
	return b, nil
}

func newBuilder(w *world, subject checked, request CatalogRequest) *builder {
	b := &builder{
		world:         w,
		checked:       subject,
		private:       request.Private || w.Name == "main",
		importNames:   map[string]string{},
		taken:         declaredNames(w, subject, request.Ours),
		typesByName:   map[string]*Type{},
		keys:          map[string]bool{},
		declaredTypes: map[*types.Package][]*types.Named{},
		effects:       newEffects(subject),
		matches:       map[*regexp.Regexp]bool{},
		used:          map[types.Object]bool{},
		mentioned:     map[*types.TypeName]bool{},
	}
	b.Catalog.Imports, b.Supports, b.Any = map[string]string{}, map[string]string{}, "interface{}"
	if w.hasLanguage("go1.18") {
		b.Any = "any"
	}
	for _, object := range subject.info.Uses {
		b.used[object] = true
	}
	for _, known := range subject.info.Types {
		if named := namedOf(known.Type); named != nil {
			b.mentioned[named.Obj()] = true
		}
	}
	return b
}

func (b *builder) later(work func()) { b.waiting = append(b.waiting, work) }

// complete gives a function its types, or says why no test can call it.
func (b *builder) complete(function *Function, holes []hole, results []types.Type) error {
	for at, hole := range holes {
		param := Param{Name: hole.name, Changes: hole.changes, Hidden: hole.hidden, Nullable: hole.nullable}
		model := hole.model
		if model == nil {
			if model, param.Pointer = b.variableType(hole.ty); !model.Nameable {
				return fmt.Errorf("a test cannot name the type %s", model.Name)
			}
		}
		param.Type = model.id
		param.Exact = param.Pointer || hole.hidden || hole.name == "self" || strings.Contains(function.Template, holeAt(at)+".")
		function.Params = append(function.Params, param)
	}
	if len(results) > 0 || function.Form != formVariable {
		b.setResults(function, results)
	}
	return nil
}

// add completes a function and enters it.
func (b *builder) add(function Function, holes []hole, results ...types.Type) error {
	if err := b.complete(&function, holes, results); err != nil {
		return err
	}
	key := fmt.Sprint(function.Template, function.Params, function.Value, function.Part, function.Observer)
	if b.keys[key] {
		return nil
	}
	b.keys[key] = true
	function.Cost = max(function.Cost, 1)
	b.Functions = append(b.Functions, &function)
	for _, param := range function.Params {
		b.later(func() { b.supply(b.Types[param.Type]) })
	}
	if function.Item != nil || function.Form == formPart || function.Form == formAccess || len(function.Results) > 1 {
		b.later(func() { b.offer(b.Types[function.Value]) })
	}
	return nil
}

func (b *builder) setResults(function *Function, results []types.Type) {
	isUncertain := slices.Contains([]string{formCall, formAccess, formAssert, formPart}, function.Form)
	if last := len(results) - 1; function.Form == formCall && last >= 0 && isError(results[last]) {
		function.Errs, results = true, results[:last]
	}
	if len(results) != 1 {
		tuple := b.tupleOf(results)
		for _, field := range tuple.Fields {
			function.Results = append(function.Results, field.Type)
		}
		function.Value = tuple.id
		return
	}
	value, isPointer := b.variableType(results[0])
	function.Value, function.Results, function.Pointer = value.id, []int{value.id}, isPointer
	isReference := isPointer || value.Kind == kindHandle || value.Kind == kindInterface && !isAny(results[0])
	function.Nilable = isUncertain && isReference
}

// dropUnreachable removes the functions with an argument that nothing makes.
func (b *builder) dropUnreachable() {
	made, served := map[int]bool{}, map[int]bool{}
	missing := func(function *Function) int {
		return slices.IndexFunc(function.Params, func(param Param) bool {
			return !param.Nullable && !made[param.Type] && !b.Types[param.Type].Literal && (param.Exact || !served[param.Type])
		})
	}
	for count := -1; count != len(made); {
		count = len(made)
		for _, function := range b.Functions {
			if missing(function) < 0 {
				made[function.Value] = true
				for _, supertype := range b.Types[function.Value].Supertypes {
					served[supertype.Type] = true
				}
			}
		}
	}
	callable := map[int]bool{}
	b.Functions = slices.DeleteFunc(b.Functions, func(function *Function) bool {
		at := missing(function)
		if function.Item != nil && at < 0 {
			callable[*function.Item] = true
		} else if function.Item != nil {
			detail := "nothing makes a value of type " + b.Types[function.Params[at].Type].Name
			b.Items[*function.Item].Uncallable = &Reason{"no-value", detail}
		}
		if at >= 0 {
			b.unreachable = append(b.unreachable, function)
		}
		return at >= 0
	})
	for item := range callable {
		b.Items[item].Uncallable = nil
	}
}

// isVisible tells whether tests may name the object, and whether that makes them private ones.
func (b *builder) isVisible(object types.Object) (isVisible, isPrivate bool) {
	if object.Exported() || b.isSupport(object.Pkg()) {
		return object.Name() != "_", false
	}
	return b.private && object.Pkg() == b.types && object.Name() != "_", true
}

// holeAt spells the hole at this position.
func holeAt(position int) string { return "$" + strconv.Itoa(position) }

func lowerFirst(name string) string {
	upper := len(name) - len(strings.TrimLeftFunc(name, func(r rune) bool { return 'A' <= r && r <= 'Z' }))
	// Of a leading initialism, the last letter starts the next word: HTTPError is httpError.
	if upper > 1 && upper < len(name) {
		upper--
	}
	return strings.ToLower(name[:upper]) + name[upper:]
}

func upperFirst(name string) string {
	if name == "" || name[0] < 'a' || name[0] > 'z' {
		return name
	}
	return strings.ToUpper(name[:1]) + name[1:]
}

func (b *builder) spanOf(node ast.Node) Span { return spanIn(b.fileSet, node) }

func spanIn(fileSet *token.FileSet, node ast.Node) Span {
	start, end := fileSet.PositionFor(node.Pos(), false), fileSet.PositionFor(node.End(), false)
	return Span{filepath.Base(start.Filename), start.Line, start.Column, end.Line, end.Column}
}
