//go:build go1.22

package harness

// This file tells the failures of the subject from those that the program's own set-up caused.

import (
	"hash/fnv"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	// A library, whose steps nobody counts, can work for hours on a number from here on.
	largeNumber = 1000
	// In the search, a program with such a number gets this much of the processor, and a parameter
	// gets no more of them once it has had one in this many programs that took longer.
	quickTime        = 20 * time.Millisecond
	mostSlowPrograms = 2
	// A text can hold such a number too. Once this many programs were slow, all get a limit.
	slowProgramsOfALibrary = 8
	usualTime              = 80 * time.Millisecond

	noteCount = 1 << 16

	// An unset field counts if it lies this many fields below an argument.
	deepestUnset = 1
)

// The standard library and the runtime name the stand-in that they object to.
var namesStandIn = regexp.MustCompile(`^invalid WriteHeader code|` +
	`^interface conversion: .*\*?(httptest\.\w+|\w+\.(stub[A-Z]\w*|sample[A-Z]\w*|brokenStream|brokenWriter|upstream|fakeConn|hijacker))\b`)

var (
	// largeArguments holds the notes of the parameters to which the program has given large numbers.
	largeArguments []*uint32
	// watched is the program whose time is being taken, and watchedSince the processor's time then.
	watched      = -1
	watchedSince time.Duration
)

// note gives a number that is kept under a name. A collision loses a finding or a few programs.
func note(name string) *uint32 { return &kept.notes[hash(name)%noteCount] }

func hash(text string) uint32 {
	digest := fnv.New32a()
	digest.Write([]byte(text))
	return digest.Sum32()
}

// isOurFault tells a panic or a loop that the search need not hear of.
func (e *execution) isOurFault() bool {
	if e.end != endPanicked {
		return e.end == endOutOfSteps && e.hasStub
	}
	isNil := strings.Contains(e.message, "nil pointer") || strings.Contains(e.message, "nil map") ||
		strings.Contains(e.message, "is nil") || strings.Contains(e.message, "zero Value")
	if !isNil {
		// Code that fills its argument through reflection was given a value in place of a pointer.
		return namesStandIn.MatchString(e.message) || strings.Contains(e.message, "unaddressable value")
	}
	// Without a line of the module on the stack, the program has called a nil that it was given.
	return e.isHollow || e.location.file == "" || e.lacksCollaborator()
}

// lacksCollaborator tells a call on a value such as a context without a request. Nearly every method
// of that value would be a finding.
func (e *execution) lacksCollaborator() bool {
	return slices.ContainsFunc(e.args, func(argument interface{}) bool {
		return hasUnsetField(reflect.ValueOf(argument), deepestUnset)
	})
}

// hasUnsetField tells a struct of the module with a nil field of a type that another module declares.
func hasUnsetField(value reflect.Value, depth int) bool {
	for hops := 0; hops < 4 && (value.Kind() == reflect.Pointer || value.Kind() == reflect.Interface); hops++ {
		value = value.Elem()
	}
	if value.Kind() != reflect.Struct || !isOwn(value.Type()) {
		return false
	}
	for at := range value.NumField() {
		field, ty := value.Field(at), value.Type().Field(at).Type
		if ty.Kind() == reflect.Pointer {
			ty = ty.Elem()
		}
		isUnset := (field.Kind() == reflect.Pointer || field.Kind() == reflect.Interface) && field.IsNil() && !isOwn(ty)
		if isUnset || depth > 0 && hasUnsetField(field, depth-1) {
			return true
		}
	}
	return false
}

// admits says whether the search may still give the parameter this literal.
func admits(function, param int, literal reflect.Value) bool {
	if !wantsHints || !isLarge(literal) {
		return true
	}
	slowPrograms := note("slow " + strconv.Itoa(function) + " " + strconv.Itoa(param))
	largeArguments = append(largeArguments, slowPrograms)
	return *slowPrograms < mostSlowPrograms
}

func isLarge(literal reflect.Value) bool {
	switch {
	case literal.CanInt():
		return literal.Int() >= largeNumber || literal.Int() <= -largeNumber
	case literal.CanUint():
		return literal.Uint() >= largeNumber
	case literal.CanFloat():
		return math.Abs(literal.Float()) >= largeNumber
	}
	return false
}

// isTooSlow is asked every few milliseconds. It takes the processor's time, which a busy machine
// does not stretch.
func isTooSlow() bool {
	limit, allSlow := quickTime, note("slow")
	if len(largeArguments) == 0 {
		limit = usualTime
	}
	var usage syscall.Rusage
	if !wantsHints || limit == usualTime && *allSlow < slowProgramsOfALibrary || syscall.Getrusage(syscall.RUSAGE_SELF, &usage) != nil {
		return false
	}
	now := time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	if watched != programsRun {
		watched, watchedSince = programsRun, now
	}
	if now-watchedSince < limit {
		return false
	}
	*allSlow++
	for _, slowPrograms := range largeArguments {
		*slowPrograms++
	}
	return true
}
