package main

import (
	"slices"
	"strings"
	"testing"
)

const shapes = `
type Shape interface{ Area() int }

type Square struct{ Side int }
type Ring struct{ radii []int }
type Dots int

func (s Square) Area() int { return s.Side }
func (r *Ring) Area() int { return len(r.radii) }
func (d Dots) Area() int { return int(d) }

func Double(shape Shape) int { return 2 * shape.Area() }
func Drain(queue <-chan int) int { return <-queue }
func IsShape(value any) bool { _, isIt := value.(Shape); return isIt }
`

func TestImplementorsAreSubtypesAndOnlyLiteralsAreConverted(t *testing.T) {
	catalog := catalogOf(t, CatalogRequest{Target: inPackage(t, shapes)})
	got := map[string]string{}
	for _, ty := range catalog.Types {
		var names []string
		for _, supertype := range ty.Supertypes {
			names = append(names, map[bool]string{true: "&"}[supertype.Pointer]+catalog.Types[supertype.Type].Name)
		}
		slices.Sort(names)
		got[ty.Name] = strings.Join(names, " ")
	}
	for name, want := range map[string]string{
		"Square": "Shape any", "Ring": "&Shape &any", "Shape": "any", "Dots": "", "chan int": "<-chan int",
	} {
		if got[name] != want {
			t.Errorf("%s: got the supertypes %q, want %q", name, got[name], want)
		}
	}
	for _, function := range catalog.Functions {
		if function.Form == formConvert && !catalog.Types[function.Params[0].Type].Literal {
			t.Errorf("%s is converted", catalog.Types[function.Params[0].Type].Name)
		}
	}
}
