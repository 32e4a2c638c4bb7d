package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// With the harness's own switches, this prints what a function gives, plainly and under each mutant that it reaches.
const tryingHooks = `//go:build go1.22

package harness
import "fmt"
const mutantNone = 1<<32 - 1
type writer struct{}
func (*writer) count(int) {}
func (*writer) flag(bool) {}
func Tick() {}
func Register(owner, name string, pointer any) {}
func Try(name string, function func() any) {
	switchMutant(mutantNone)
	fmt.Println(name, -1, false, function())
	states := mutantStates
	for _, mutant := range append([]uint32{}, touchedMutants...) {
		switchMutant(mutant)
		fmt.Println(name, mutant, states[mutant] == infected, function())
	}
}
`

// inOldModule has a language version without generics.
func inOldModule(t *testing.T, source, main string) Target {
	switches, err := os.ReadFile("../harness/mutants.go")
	must(t, err)
	target := inModule(t, map[string]string{
		"shop.go":          source,
		"hooks/mutants.go": string(switches),
		"hooks/try.go":     tryingHooks,
		"try/main.go":      "package main\nimport (. \"example.test/shop\"; . \"example.test/shop/hooks\")\n" + main,
	})
	must(t, os.WriteFile("go.mod", []byte("module example.test/shop\n\ngo 1.13\n"), 0o600))
	return target
}

func plantedIn(t *testing.T, target Target, refused ...RefusedLine) *Mutated {
	t.Helper()
	mutated, err := mutate(MutateRequest{InstrumentRequest{target, "example.test/shop/hooks", t.TempDir(), nil}, refused})
	must(t, err)
	return mutated
}

// tried gives a line for each plain run and for each mutant that it reaches, marked if it is not infected.
func tried(t *testing.T, mutated *Mutated) (lines string) {
	t.Helper()
	description, err := json.Marshal(overlay{mutated.Overlay})
	must(t, err)
	overlayFile := filepath.Join(t.TempDir(), "overlay.json")
	must(t, os.WriteFile(overlayFile, description, 0o600))
	printed, err := exec.Command("go", "run", "-overlay="+overlayFile, "./try").CombinedOutput()
	if err != nil {
		t.Fatal(err, string(printed))
	}
	for _, line := range strings.Split(strings.TrimSpace(string(printed)), "\n") {
		var name string
		var number int
		var isInfected bool
		_, err := fmt.Sscan(line, &name, &number, &isInfected)
		must(t, err)
		if result := strings.SplitN(line, " ", 4)[3]; number < 0 {
			lines += name + ": " + result + "\n"
		} else {
			mutant := mutated.Mutants[number]
			marks := map[bool]string{false: " (quiet)"}[isInfected] + map[bool]string{true: " (empties)"}[mutant.Empties]
			lines += "  " + mutant.Change + marks + ": " + result + "\n"
		}
	}
	return lines
}

func TestEachMutantDoesWhatItsChangeSays(t *testing.T) {
	const source = `package shop
import ("errors"; "strings")
func Any(a, b bool) bool { return a || b }
func Below(a, b int) bool { return a<b }
func Total(sum, price uint8) (total uint8) { sum += price*2; return sum }
func Strip(text, part string) string { return strings.TrimPrefix(text, part) }
func Check(isBad bool) error {
	if isBad { return errors.New("bad") }
	return errors.New("late")
}
type Box struct{ Size int }
func Pack(size int) Box { size++; return Box{Size: -size} }
`
	target := inOldModule(t, source, `func main() {
	Try("Any", func() interface{} { return Any(false, true) })
	Try("Below", func() interface{} { return Below(1, 2) })
	Try("Total", func() interface{} { return Total(10, 3) })
	Try("Strip", func() interface{} { return "<" + Strip("abc", "a") + ">" })
	Try("Check", func() interface{} { return Check(true) })
	Try("Pack", func() interface{} { return Pack(5) })
}`)
	want := strings.ReplaceAll(`Any: true
  return 'false' from 'Any' at once (empties): false
  return 'true' from 'Any' at once (empties): true
  delete this operand of '||' (quiet): true
  replace '||' with '&&': false
  delete this operand of '||': false
Below: true
  return 'false' from 'Below' at once (empties): false
  return 'true' from 'Below' at once (empties): true
  replace '<' with '<=' (quiet): true
  replace '<' with '==': false
  replace '<' with '>': false
Total: 16
  return '0' from 'Total' at once (empties): 0
  return '1' from 'Total' at once (empties): 1
  delete the statement: 10
  replace '2' with '3': 19
  replace '*' with '+': 15
  replace '*' with '/': 11
  replace '+=' with '-=': 4
  replace '+=' with '*=': 60
Strip: <bc>
  return '""' from 'Strip' at once (empties): <>
  return '"xyzzy"' from 'Strip' at once (empties): <xyzzy>
  swap the arguments 'text' and 'part': <a>
  replace the call with 'text': <abc>
Check: bad
  return 'nil' from 'Check' at once (empties): <nil>
  negate the condition: late
  delete the statement: late
  return 'nil' for the error: <nil>
Pack: {-6}
  return 'Box{}' from 'Pack' at once (empties): {0}
  delete the statement: {-5}
  replace '++' with '--': {-4}
  delete '-': {6}
  delete the field 'Size': {0}
`, "'", "`")
	if got := tried(t, plantedIn(t, target)); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestAwkwardCodeCompilesWithMutantsAndKeepsItsLines(t *testing.T) {
	const source = "\ufeff" + `//go:build !never

package shop
import ("net/url"; "runtime"; "time")
type flag bool
var table = map[string]func(int) int{"twice": func(n int) int { return 2 * n }}
func Line() int { _, _, line, _ := runtime.Caller(0); return line }
func parse(url string) (*url.URL, error) { return nil, nil }
func hidden(uint8 uint8, time time.Duration) bool { return uint8 > 3 && time > 4 }
func wide(n uint) uint64 { var mask uint64 = 1<<n - 1; mask <<= 1; return mask &^ (1 << 63) }
func named(a, b int) flag { return a < b || !(a == 3) }
func constants() []int { const size = 1 + 2; var grid [2][size]int; return []int{1: len(grid), 2: -4} }
func endless(done chan int, counts map[int]float64) (n int) {
again:
	select {
	case n = <-done:
		counts[n] /= 2
	case done <- n % 2:
		goto again
	}
	switch {
	case n > 0 &&
		n < 9:
		fallthrough
	default:
		defer panic(recover())
		panic("end")
	}
}
`
	mutated := plantedIn(t, inOldModule(t, source, `func main() { Try("Line", func() interface{} { return Line() }) }`))
	if got := tried(t, mutated); !strings.HasPrefix(got, "Line: 7\n") {
		t.Error(got)
	}
	for _, line := range []int{6, 9, 10, 11, 12, 17, 18, 22, 23, 26} {
		if !slices.ContainsFunc(mutated.Mutants, func(it Mutant) bool { return it.Span.Line == line && !it.Empties }) {
			t.Errorf("line %d has no mutant", line)
		}
	}
}

func TestARefusedLineLosesItsMutantsAndThenThoseOfItsFunction(t *testing.T) {
	target := inPackage(t, "func f() {\nprint()\nprint()\n}\nfunc g() { select {} }\n")
	lines := func(refused ...RefusedLine) (lines []int) {
		for _, mutant := range plantedIn(t, target, refused...).Mutants {
			lines = append(lines, mutant.Span.Line)
		}
		return lines
	}
	got := fmt.Sprint(lines(), lines(RefusedLine{"shop.go", 4, false}), lines(RefusedLine{"shop.go", 4, true}))
	if got != "[3 3 4 6] [3 3 6] [6]" {
		t.Error(got)
	}
}
