package harness

// These tests compare records with each other, and so hold for any encoding.

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"
)

type link struct {
	label  string
	hidden int
	next   *link
}

// The positions of the types in the table of `recorded`.
const (
	ofOpaque = iota
	ofInt
	ofText
	ofList
	ofMap
	ofFloat
	ofUnorderedMap
	ofLink
	ofPointer
	ofError
	ofLists
	ofHidden
)

// recorded gives what a test could spell out if there is no room, and otherwise the whole value.
func recorded(value interface{}, ty, room int) []byte {
	subject = &Subject{Module: "example.test/shop", Root: "/made/up/shop", ErrorType: ofError, Types: []Type{
		ofOpaque:       {Kind: KindOpaque},
		ofInt:          {Kind: KindInt},
		ofText:         {Kind: KindText},
		ofList:         {Kind: KindList, Elem: ofInt},
		ofMap:          {Kind: KindMap, Key: ofInt, Elem: ofInt},
		ofFloat:        {Kind: KindFloat},
		ofUnorderedMap: {Kind: KindMap, Key: ofFloat, Elem: ofInt},
		ofLink:         {Kind: KindStruct, Parts: []int{ofText, ofPointer}, Indices: []int{0, 2}},
		ofPointer:      {Kind: KindPointer, Elem: ofLink},
		ofError:        {Kind: KindError},
		ofLists:        {Kind: KindList, Elem: ofList},
		ofHidden:       {Kind: KindPointer, Elem: ofOpaque},
	}}
	subject.Sentinels = func() []error { return []error{io.EOF} }
	viewed := reflect.ValueOf(value)
	if err, isError := value.(error); isError {
		viewed = reflect.ValueOf(&err).Elem()
	}
	var out writer
	viewRoom = room
	view(&out, viewed, ty)
	return out
}

func chain(length int, last string) *link {
	if length == 1 {
		return &link{label: last}
	}
	return &link{next: chain(length-1, last)}
}

func ring(label string) *link {
	first := &link{label: label}
	first.next = first
	return first
}

func numbers(length, last int) []int { return append(make([]int, length-1), last) }

func squares[Key int | float64](count int) map[Key]int {
	table := map[Key]int{}
	for number := range count {
		table[Key(number)] = number * number
	}
	return table
}

func TestViewsTellValuesApartAsFarAsTheyReach(t *testing.T) {
	long := strings.Repeat("a", 2*roomDigests)
	tests := []struct {
		name                       string
		ty                         int
		a, b                       interface{}
		differsSpelt, differsWhole bool
	}{
		{"numbers", ofInt, 1, -1, true, true},
		{"an unexported field", ofLink, link{label: "a"}, link{label: "b"}, true, true},
		{"a field that the catalog leaves out", ofLink, link{hidden: 1}, link{hidden: 2}, false, false},
		{"equal values at two addresses", ofPointer, chain(2, "a"), chain(2, "a"), false, false},
		{"a nil pointer", ofPointer, (*link)(nil), &link{}, true, true},
		{"a nil pointer and one to what cannot be seen", ofHidden, (*link)(nil), &link{}, true, true},
		{"behind two pointers", ofPointer, chain(2, "a"), chain(2, "b"), true, true},
		{"behind three pointers", ofPointer, chain(3, "a"), chain(3, "b"), false, true},
		{"the end of a long chain", ofPointer, chain(200, "a"), chain(200, "b"), false, true},
		{"cycles", ofPointer, ring("a"), ring("b"), true, true},
		{"equal cycles", ofPointer, ring("a"), ring("a"), false, false},
		{"the end of a list", ofList, numbers(mostElements, 1), numbers(mostElements, 2), true, true},
		{"the end of a long list", ofList, numbers(roomDigests, 1), numbers(roomDigests, 2), false, true},
		{"the end of a long text", ofText, long + "a", long + "b", false, true},
		{"nil and empty within a value", ofLists, [][]int{nil}, [][]int{{}}, true, false},
		{"equal maps", ofMap, squares[int](50), squares[int](50), false, false},
		{"equal maps whose keys have no order", ofUnorderedMap, squares[float64](50), squares[float64](50), false, false},
		{"values under such keys", ofUnorderedMap, map[float64]int{1: 1}, map[float64]int{1: 2}, false, true},
		{"the messages of errors", ofError, errors.New("a"), errors.New("b"), true, true},
		{"a sentinel and its wrapper", ofError, io.EOF, fmt.Errorf("a: %w", io.EOF), false, true},
		{"a sentinel and its namesake", ofError, io.EOF, errors.New("EOF"), true, true},
	}
	for _, tt := range tests {
		for room, want := range map[int]bool{0: tt.differsSpelt, roomDigests: tt.differsWhole} {
			a, b := recorded(tt.a, tt.ty, room), recorded(tt.b, tt.ty, room)
			if differ := !bytes.Equal(a, b); differ != want || len(a) > roomDigests {
				t.Errorf("%s, with room for %d: differ %t, want %t, in %d bytes", tt.name, room, differ, want, len(a))
			}
		}
	}
}

func TestATextThatNoTestCouldRepeatIsUnknown(t *testing.T) {
	unknown := recorded(0, ofOpaque, 0)
	for text, want := range map[string]bool{
		"plain":                            false,
		"example.test/shop.Open":           false,
		"example.test/shop.Open.func1":     true,
		"open /made/up/shop/notes.txt":     true,
		temporaryFolder(1):                 true,
		"\xff":                             true,
		strings.Repeat("a", longestText):   false,
		strings.Repeat("a", longestText+1): true,
	} {
		if got := bytes.Equal(recorded(text, ofText, 0), unknown); got != want {
			t.Errorf("%.40q: unknown %t, want %t", text, got, want)
		}
	}
}

type unreadable struct{}

func (unreadable) Error() string {
	Hit(7)
	panic("no message")
}

func TestLookingAtAnErrorIsNoPartOfTheProgram(t *testing.T) {
	resetFeedback()
	Hit(3)
	recorded(unreadable{}, ofError, 0)
	if len(touched) != 1 || counts[3] != 1 || counts[7] != 0 {
		t.Errorf("the regions %v count as run", touched)
	}
}
