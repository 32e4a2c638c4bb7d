//go:build go1.22

package harness

// This file holds the switches that mutated code calls. Each notes what a mutant would change.
//
// The mutants of one place have consecutive numbers, and a switch is given the first. Operators are
// spelt as in Go, the written one first, and then one for each mutant.

import (
	"cmp"
	"reflect"
)

// The tool plants no more than this.
const mostMutants = 1 << 17

const (
	untouched = iota
	reached
	infected
)

type integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

type float interface{ ~float32 | ~float64 }

var (
	activeMutant   uint32 = mutantNone
	mutantStates   [mostMutants]byte
	touchedMutants []uint32
)

// On tells whether a mutant is on that is taken to change something whenever it is reached.
func On(mutant uint32) bool { return reach(mutant, true) }

// Negate gives the opposite under its mutant.
func Negate(mutant uint32, value bool) bool { return value != On(mutant) }

// Minus gives the number with the other sign under its mutant.
func Minus[T integer | float](mutant uint32, value T) T {
	if reach(mutant, -value != value) {
		return -value
	}
	return value
}

// Next gives one more under its mutant.
func Next[T integer | float](mutant uint32, value T) T {
	if On(mutant) {
		return value + 1
	}
	return value
}

// Zero gives the zero value under its mutant.
func Zero[T any](mutant uint32, value T) (zero T) {
	if reach(mutant, isUndecided(mutant) && !reflect.ValueOf(&value).Elem().IsZero()) {
		return zero
	}
	return value
}

// A Fallible holds the results of a call that may fail.
type Fallible[T any] struct {
	value T
	err   error
}

// Results takes them, since a call with two results can only be passed alone.
func Results[T any](value T, err error) Fallible[T] { return Fallible[T]{value, err} }

// Ignored gives no error under its mutant.
func (f Fallible[T]) Ignored(mutant uint32) (T, error) { return f.value, Zero(mutant, f.err) }

// Either gives the other value under its mutant.
func Either[T any](mutant uint32, written, other T) T {
	if reach(mutant, isUndecided(mutant) && mayDiffer(written, other)) {
		return other
	}
	return written
}

// Operand and Joined turn `a && b` and `a || b` alike into `Joined(Operand(a) && Operand(b))`, by
// De Morgan's laws, so that the mutant can be the other operator and still be lazy.
func Operand(mutant uint32, operator byte, value bool) bool {
	reach(mutant, value == (operator == '|'))
	return Joined(mutant, operator, value)
}

// Joined is explained with Operand.
func Joined(mutant uint32, operator byte, value bool) bool {
	return value != ((operator == '|') != (activeMutant == mutant))
}

// Keeps tells whether an operand of `&&` or `||` is to be evaluated, and Kept is given its value then.
func Keeps(mutant uint32) bool { return activeMutant != mutant }

// Kept is explained with Keeps.
func Kept(mutant uint32, operator byte, value bool) bool {
	reach(mutant, value == (operator == '|'))
	return value
}

// Compare has `l` for `<=` and `g` for `>=`.
func Compare[T cmp.Ordered](first uint32, operators string, a, b T) bool {
	holds := func(operator byte) bool {
		switch operator {
		case '<':
			return a < b
		case 'l':
			return a <= b
		case '>':
			return a > b
		case 'g':
			return a >= b
		}
		return a == b
	}
	return holds(pick(first, operators, func(other byte) bool { return holds(other) != holds(operators[0]) }))
}

// Integers has `c` for `&^`.
func Integers[T integer](first uint32, operators string, a, b T) T {
	return applyToIntegers(pick(first, operators, func(other byte) bool {
		mayPanic := b == 0 && (isDivision(other) || isDivision(operators[0]))
		return mayPanic || applyToIntegers(other, a, b) != applyToIntegers(operators[0], a, b)
	}), a, b)
}

// Floats is Integers for them.
func Floats[T float](first uint32, operators string, a, b T) T {
	return calculate(pick(first, operators, func(other byte) bool {
		return calculate(other, a, b) != calculate(operators[0], a, b)
	}), a, b)
}

// Shift has the first character of each operator.
func Shift[T, Count integer](first uint32, operators string, a T, b Count) T {
	if pick(first, operators, func(byte) bool { return a != 0 && b != 0 }) == '<' {
		return a << b
	}
	return a >> b
}

// AssignIntegers stands for a compound assignment.
func AssignIntegers[T integer](first uint32, operators string, a *T, b T) {
	*a = Integers(first, operators, *a, b)
}

// AssignFloats stands for a compound assignment.
func AssignFloats[T float](first uint32, operators string, a *T, b T) {
	*a = Floats(first, operators, *a, b)
}

// AssignShift stands for a compound assignment.
func AssignShift[T, Count integer](first uint32, operators string, a *T, b Count) {
	*a = Shift(first, operators, *a, b)
}

func isDivision(operator byte) bool { return operator == '/' || operator == '%' }

func applyToIntegers[T integer](operator byte, a, b T) T {
	switch operator {
	case '%':
		return a % b
	case '&':
		return a & b
	case '|':
		return a | b
	case '^':
		return a ^ b
	case 'c':
		return a &^ b
	}
	return calculate(operator, a, b)
}

func calculate[T integer | float](operator byte, a, b T) T {
	switch operator {
	case '+':
		return a + b
	case '-':
		return a - b
	case '*':
		return a * b
	}
	return a / b
}

func mayDiffer(a, b any) bool {
	value := reflect.ValueOf(a)
	return value.IsValid() && !value.Comparable() || a != b
}

// pick gives the operator to apply. `differs` compares one with the written one.
func pick(first uint32, operators string, differs func(operator byte) bool) byte {
	chosen := operators[0]
	for at := 1; at < len(operators); at++ {
		if mutant := first + uint32(at-1); reach(mutant, isUndecided(mutant) && differs(operators[at])) {
			chosen = operators[at]
		}
	}
	return chosen
}

// isUndecided tells whether it is still worth finding out if the program infects the mutant.
func isUndecided(mutant uint32) bool {
	return activeMutant == mutantNone && mutantStates[mutant] != infected
}

// reach tells whether the mutant is on.
func reach(mutant uint32, infects bool) bool {
	if isUndecided(mutant) {
		if mutantStates[mutant] == untouched {
			touchedMutants = append(touchedMutants, mutant)
		}
		if mutantStates[mutant] = reached; infects {
			mutantStates[mutant] = infected
		}
	}
	return activeMutant == mutant
}

// switchMutant starts a program, which has touched nothing yet.
func switchMutant(active uint32) {
	for _, mutant := range touchedMutants {
		mutantStates[mutant] = untouched
	}
	activeMutant, touchedMutants = active, touchedMutants[:0]
}

func writeTouches(out *writer) {
	out.count(len(touchedMutants))
	for _, mutant := range touchedMutants {
		out.count(int(mutant))
		out.flag(mutantStates[mutant] == infected)
	}
}
