package main

// This file chooses the callees that tests can replace.

import (
	"embed"
	"errors"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"
)

//go:embed mocking/*.go
var mockingFiles embed.FS

const (
	mockLibrary      = "github.com/agiledragon/gomonkey/v2"
	mostReplacements = 400
	// A test that names one breaks when that is renamed, so any other way to a region is better.
	costOfPrivateCallee = 12
)

// Mocks and the testing package stand on these packages, and on those below them.
var vitalPackages = []string{"bytes", "errors", "fmt", "math/bits", "reflect", "runtime", "strconv", "strings", "sync", "syscall", "testing", "unicode"}

var vitalFunctions = []string{"json.NewEncoder", "json.Encoder.Encode", "os.Exit", "os.Setenv", "os.Unsetenv", "time.NewTimer", "time.Time.Add", "time.Duration.String"}

// A Node is a function of the call graph, as `graph/main.go` describes it.
type Node struct {
	Name, Package, Receiver, Function, Reply string
	Replies                                  []*TypeRef
	Always, Listed, Exit, Late               bool
	Calls                                    []struct{ Node int }
	// Allowed: the run may replace it. Named: a glob says so.
	Allowed, Named bool
}

// A TypeRef spells a type as `graph/replies.go` does.
type TypeRef struct {
	Kind, Package, Name string
	Key, Elem           *TypeRef
}

// Mocks is the part of the catalog that `src/catalog.rs` knows by the same name.
type Mocks struct {
	Replacements []*Replacement `json:"replacements,omitempty"`
	// Callers has the node and the item of each function whose tests may replace what it calls.
	Callers [][2]int `json:"callers,omitempty"`
	// Late lists the items that set a timer with an effect, which no mock would last for.
	Late  []int    `json:"late,omitempty"`
	Notes []string `json:"notes,omitempty"`
	// Patch names the support that overwrites functions, and Library the import that it needs.
	Patch   string `json:"patch"`
	Library string `json:"library"`
	// IdleTest names the support that tells which goroutines may outlive a test.
	IdleTest string `json:"idle_test"`
	// RowRunner names the support that takes the place of t.Run in a table with mocks.
	RowRunner string `json:"row_runner"`
}

// A Replacement has the functions that give or take its guard, which is a type.
type Replacement struct {
	Name   string `json:"name"`
	Item   *int   `json:"item"`
	Always bool   `json:"always"`
	Guard  int    `json:"guard"`
	Node   int    `json:"node"`

	hasResults bool
}

type mocker struct {
	*builder
	nodes []Node
	// installers holds the support that installs each callee's mock.
	installers map[*types.Func]string
	items      map[string]int
	// streamMaker names that support, once there is one.
	streamMaker string
}

// addMockingSources gives the imports that the added sources need.
func addMockingSources(subject *world, sources map[string][]byte) (imports []string) {
	entries, _ := mockingFiles.ReadDir("mocking")
	for _, entry := range entries {
		if entry.Name() == "http.go" && !slices.Contains(subject.Deps, "net/http") {
			continue
		}
		source, _ := mockingFiles.ReadFile("mocking/" + entry.Name())
		sources["mocking_"+entry.Name()] = source
		file, _ := parser.ParseFile(token.NewFileSet(), "", source, parser.ImportsOnly)
		for _, spec := range file.Imports {
			path, _ := strconv.Unquote(spec.Path.Value)
			imports = append(imports, path)
		}
	}
	return imports
}

func newMocker(b *builder, nodes []Node) *mocker {
	m := &mocker{builder: b, nodes: nodes, installers: map[*types.Func]string{}, items: map[string]int{}}
	if len(nodes) == 0 {
		return m
	}
	b.Mocks.Library = b.importName(mockLibrary, "gomonkey")
	b.Mocks.Patch = b.standard.helper(b, "mockPatch")
	b.Mocks.IdleTest = b.standard.helper(b, "isIdleHelper")
	b.Mocks.RowRunner = b.standard.helper(b, "runMockedRow")
	b.Supports[b.Mocks.Patch] = strings.Replace(b.Supports[b.Mocks.Patch], "example.test/module", symbolPrefix(b.Module.Path), 1)
	// From this version on, go.mod lists every module that a build needs.
	for _, node := range nodes {
		if listed := b.listings[node.Package]; (node.Allowed || node.Exit) && listed != nil && listed.Module != nil && b.hasLanguage("go1.17") {
			b.mockedModules = append(b.mockedModules, listed.Module.Path)
		}
	}
	m.useFieldsOfGetters()
	return m
}

// In the names of symbols, dots behind the last slash are escaped.
func symbolPrefix(module string) string {
	last := strings.LastIndex(module, "/") + 1
	name, _, _ := strings.Cut(module[last:], ".")
	return module[:last] + name
}

// Protocol buffers are read through getters, so those tell which fields of an answer matter.
func (m *mocker) useFieldsOfGetters() {
	for _, object := range m.info.Uses {
		getter, isFunction := object.(*types.Func)
		if !isFunction || signatureOf(getter).Recv() == nil || !strings.HasPrefix(getter.Name(), "Get") {
			continue
		}
		if field, _, _ := types.LookupFieldOrMethod(signatureOf(getter).Recv().Type(), true, nil, getter.Name()[len("Get"):]); field != nil {
			m.used[field] = true
		}
	}
}

// addReplacements takes the callees in the order of their distance from the package's exported functions.
func (m *mocker) addReplacements() {
	for position, item := range m.Items {
		m.items[m.Name+"."+item.Name] = position
	}
	distances := map[int]int{}
	var order []int
	for _, wantsPublic := range []bool{true, false} {
		next := len(order)
		for at := range m.nodes {
			_, isKnown := distances[at]
			if item := m.itemOf(at); item != nil && m.Items[*item].Public == wantsPublic && !isKnown {
				distances[at], order = 0, append(order, at)
			}
		}
		for ; next < len(order); next++ {
			for _, edge := range m.nodes[order[next]].Calls {
				if _, isKnown := distances[edge.Node]; !isKnown {
					distances[edge.Node], order = distances[order[next]]+1, append(order, edge.Node)
				}
			}
		}
	}
	for _, at := range order {
		if m.nodes[at].Allowed && len(m.Mocks.Replacements) < mostReplacements {
			m.note(at, m.addReplacement(at, 2+min(distances[at], 4)))
		}
	}
}

func (m *mocker) itemOf(node int) *int {
	if position, isItem := m.items[m.nodes[node].Name]; isItem && m.nodes[node].Package == m.ImportPath {
		return &position
	}
	return nil
}

func (m *mocker) note(node int, refusal error) {
	if refusal == nil || !m.nodes[node].Named {
		return
	}
	if note := m.nodes[node].Name + " cannot be replaced: " + refusal.Error(); !slices.Contains(m.Mocks.Notes, note) {
		m.Mocks.Notes = append(m.Mocks.Notes, note)
	}
}

func (m *mocker) addReplacement(at, cost int) error {
	node := m.nodes[at]
	isWithin := func(root string) bool { return node.Package == root || strings.HasPrefix(node.Package, root+"/") }
	if slices.ContainsFunc(vitalPackages, isWithin) || slices.Contains(vitalFunctions, node.Name) {
		return errors.New("the test itself needs it")
	}
	target, err := m.findTarget(node)
	if err != nil {
		return err
	}
	if !target.declared.Exported() {
		cost += costOfPrivateCallee
	}
	installer, err := m.installerOf(target)
	if err != nil {
		return err
	}
	replacement := &Replacement{Name: node.Name, Item: m.itemOf(at), Always: node.Always, Node: at}
	replacement.hasResults = target.signature.Results().Len() > 0
	replacement.Guard = m.addSteps(target, installer, cost).id
	m.Mocks.Replacements = append(m.Mocks.Replacements, replacement)
	return nil
}

func (m *mocker) lookUp(path, name string) types.Object {
	if path == "" {
		return types.Universe.Lookup(name)
	}
	owner, err := m.types, error(nil)
	if path != m.ImportPath {
		owner, err = m.importer.Import(path)
	}
	if err != nil {
		return nil
	}
	return owner.Scope().Lookup(name)
}

// resolve gives nil for a type that is not known here.
func (m *mocker) resolve(reference *TypeRef) types.Type {
	if reference.Kind == "named" {
		if name, isType := m.lookUp(reference.Package, reference.Name).(*types.TypeName); isType {
			return name.Type()
		}
		return nil
	}
	switch element := m.resolve(reference.Elem); {
	case element == nil:
	case reference.Kind == "pointer":
		return types.NewPointer(element)
	case reference.Kind == "slice":
		return types.NewSlice(element)
	case m.resolve(reference.Key) != nil:
		return types.NewMap(m.resolve(reference.Key), element)
	}
	return nil
}

// link drops the replacements without an answer, and finds the callers. It comes after the unreachable functions have gone.
func (m *mocker) link() {
	m.unreachable = slices.DeleteFunc(m.unreachable, func(function *Function) bool { return function.Role == "Answer" })
	m.Mocks.Replacements = slices.DeleteFunc(m.Mocks.Replacements, func(replacement *Replacement) bool {
		answers := func(function *Function) bool { return function.Role == "Answer" && function.Value == replacement.Guard }
		isMute := replacement.hasResults && !slices.ContainsFunc(m.Functions, answers)
		if isMute {
			m.note(replacement.Node, errors.New("nothing makes a value of its result's type"))
			m.Functions = slices.DeleteFunc(m.Functions, func(function *Function) bool {
				return function.Value == replacement.Guard || function.Role == "Calls" && function.Params[0].Type == replacement.Guard
			})
		}
		return isMute
	})
	for at, node := range m.nodes {
		item := m.itemOf(at)
		if item == nil || node.Replies != nil {
			continue
		}
		if slices.ContainsFunc(m.reachedFrom(node), func(below Node) bool { return below.Late }) {
			m.Mocks.Late = append(m.Mocks.Late, *item)
		} else {
			m.Mocks.Callers = append(m.Mocks.Callers, [2]int{at, *item})
		}
	}
}

// reachedFrom gives the node and all below it, the nearest first.
func (m *mocker) reachedFrom(start Node) []Node {
	nodes, seen := []Node{start}, map[int]bool{}
	for next := 0; next < len(nodes); next++ {
		for _, edge := range nodes[next].Calls {
			if !seen[edge.Node] {
				nodes, seen[edge.Node] = append(nodes, m.nodes[edge.Node]), true
			}
		}
	}
	return nodes
}
