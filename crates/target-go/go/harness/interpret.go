//go:build go1.22

package harness

// This file runs one program.

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// The ways in which a call can come out.
const (
	resultValue = iota
	resultError
	resultNil
)

// overrunMessage is the value of the panic that stops a program at its limit.
const overrunMessage = "testwright: out of steps"

// What a call left for later calls. Only a tuple has more than one slot.
type result struct {
	slots Slots
	err   interface{}
	state int
	// ty is the type of the value.
	ty int
}

// A location without a file is unknown.
type location struct {
	file string
	line int
}

type execution struct {
	recordsValues bool
	results       []result
	// calls holds the record of each call that returned.
	calls    writer
	end      int
	message  string
	location location
	// raised is the type of a panic's value, whose text may be unfit for a message.
	raised     string
	hasMessage bool
	// addressed gives, for each argument that is the address of a subtype's variable, that type.
	addressed map[int]int
	// function is the one that was called last, and args are what it was given.
	function          int
	args              Slots
	isHollow, hasStub bool
}

var (
	hasOverrun bool
	// A stand-in that stops the program says how it ends, and why.
	stoppedEnd     int
	stoppedMessage string
)

// Exit stands in for os.Exit, and spares the process.
func Exit(status int) {
	if !isWorker() {
		os.Exit(status)
	}
	stoppedEnd, stoppedMessage = endAborted, "exited with status "+strconv.Itoa(status)
	overrun()
}

// NewFile stands in for os.NewFile. With an arbitrary number, a test would close a file of someone else's.
func NewFile(descriptor uintptr, name string) *os.File {
	if worker != "" {
		stoppedEnd, stoppedMessage = endDenied, "use a file descriptor by its number"
		overrun()
	}
	return os.NewFile(descriptor, name)
}

// The subject may recover from this panic, but its next step raises another.
func overrun() {
	hasOverrun, stepLimit = true, 0
	if !isWorker() {
		select {}
	}
	panic(overrunMessage)
}

func (e *execution) run(program reader) {
	*e = execution{recordsValues: e.recordsValues, results: e.results[:0], calls: e.calls[:0], addressed: e.addressed}
	hasOverrun, stoppedMessage, largeArguments = false, "", largeArguments[:0]
	header(atDenied).Store(0)
	header(atReturned).Store(0)
	e.runCalls(program)
	letGoroutinesRun()
	if header(atDenied).Load() != 0 {
		// Only the host knows what the sandbox has denied.
		e.end, e.message = endDenied, ""
	} else if stoppedMessage != "" {
		e.end, e.message = stoppedEnd, stoppedMessage
		// No test can call it, and yet it is no finding.
		if e.end == endAborted && subject.Functions[e.function].Exits {
			e.end, e.message = endDenied, "end the process, as it is meant to"
		}
	} else if hasOverrun {
		e.end = endOutOfSteps
	}
}

func (e *execution) runCalls(program reader) {
	recorded := 0
	defer func() {
		if cause := recover(); cause != nil {
			e.end, e.calls = endPanicked, e.calls[:recorded]
			if !hasOverrun {
				e.message, e.hasMessage = describePanic(cause)
				e.raised, e.location = fmt.Sprintf("%T", cause), panicLocation()
			}
		}
	}()
	count := program.count()
	if count > limitCalls {
		e.end = endMismatched
		return
	}
	for len(e.results) < count && e.call(&program) {
		// A call's record starts with whether it failed.
		memory[atFailed+len(e.results)-1] = e.calls[recorded]
		recorded = len(e.calls)
		header(atReturned).Store(uint32(len(e.results)))
	}
}

// call says whether the program goes on.
func (e *execution) call(program *reader) bool {
	e.function = program.count()
	function := &subject.Functions[e.function]
	e.isHollow, e.hasStub = e.isHollow || function.Hollow, e.hasStub || function.Stub
	// All errors have one type.
	valueType, _ := program.count(), program.count()
	if program.count() != len(function.Params) {
		e.end = endMismatched
		return false
	}
	args := make(Slots, len(function.Params))
	e.args = args
	clear(e.addressed)
	for at := range args {
		if args[at], e.end = e.argument(program, function, at); e.end != endCompleted {
			return false
		}
	}
	slots := args
	if function.Exits {
		header(atDeath).Store(deathAnnounced)
		defer header(atDeath).Store(0)
	}
	if function.Call != nil {
		slots = function.Call(args)
	}
	// A value that depends on whether a goroutine has run yet must come out unstable.
	if surroundings%2 == 1 {
		letGoroutinesRun()
	}
	if hasOverrun || header(atDenied).Load() != 0 {
		return false
	}
	made := classify(function, slots)
	made.ty = valueType
	e.calls.flag(made.state != resultValue)
	if e.recordsValues {
		e.record(function, args, made)
	}
	e.results = append(e.results, made)
	return true
}

// argument gives a pointer to the variable or nil for null, and the end at which the program stops.
func (e *execution) argument(program *reader, function *Function, param int) (interface{}, int) {
	source, _ := program.tag(), program.count()
	if source == argumentNull {
		return nil, endCompleted
	}
	if source == argumentLiteral {
		variable := reflect.New(reflect.TypeOf(subject.Types[function.Params[param]].Nil).Elem())
		if !program.literal(variable.Elem()) {
			return nil, endMismatched
		}
		if !admits(e.function, param, variable.Elem()) {
			return nil, endStopped
		}
		return variable.Interface(), endCompleted
	}
	earlier := &e.results[program.count()]
	if source == argumentError && earlier.state == resultError {
		return e.passed(earlier.err, subject.ErrorType, function, param)
	}
	if source == argumentValue && earlier.state == resultValue {
		return e.passed(earlier.slots[function.Part], earlier.ty, function, param)
	}
	return nil, endStopped
}

// passed puts a value of a subtype into a variable of the parameter's type, as a call in a test would.
func (e *execution) passed(slot interface{}, ty int, function *Function, param int) (interface{}, int) {
	wanted := function.Params[param]
	if ty == wanted {
		return slot, endCompleted
	}
	value, declared := reflect.ValueOf(slot), reflect.TypeOf(subject.Types[wanted].Nil)
	if !slices.Contains(subject.Types[ty].Addressed, wanted) {
		value = value.Elem()
	} else if e.recordsValues {
		e.addressed[param] = ty
	}
	if declared == nil || !value.Type().AssignableTo(declared.Elem()) {
		return nil, endMismatched
	}
	variable := reflect.New(declared.Elem())
	variable.Elem().Set(value)
	return variable.Interface(), endCompleted
}

func classify(function *Function, slots Slots) result {
	if function.Errs {
		last := slots[len(slots)-1]
		if slots = slots[:len(slots)-1]; *last.(*error) != nil {
			return result{err: last, state: resultError}
		}
	}
	if function.Nilable || function.Pointer {
		value := reflect.ValueOf(slots[0]).Elem()
		if function.Nilable && value.IsNil() {
			return result{state: resultNil}
		}
		if function.Pointer {
			slots = Slots{value.Interface()}
		}
	}
	return result{slots: slots}
}

func (e *execution) record(function *Function, args Slots, made result) {
	out := &e.calls
	switch {
	case made.state == resultNil:
		out.tag(tagNull)
	case made.state == resultError:
		view(out, reflect.ValueOf(made.err).Elem(), subject.ErrorType)
	default:
		if len(function.Results) != 1 {
			out.variant(0, len(function.Results))
		}
		for at, ty := range function.Results {
			view(out, reflect.ValueOf(made.slots[at]).Elem(), ty)
		}
	}
	out.count(len(function.Changes))
	for _, at := range function.Changes {
		out.count(at)
		if args[at] == nil {
			out.tag(tagUnknown)
			continue
		}
		value := reflect.ValueOf(args[at]).Elem()
		if ty, isAddressed := e.addressed[at]; isAddressed {
			out.dynamic(ty)
			view(out, value.Elem().Elem(), ty)
		} else {
			viewChanged(out, value, function.Params[at])
		}
	}
}

// describePanic gives no message for a value whose text may hold addresses.
func describePanic(cause interface{}) (message string, hasMessage bool) {
	switch cause.(type) {
	case string, error:
		// Should the error's own method panic, fmt says so in the text.
		if text := fmt.Sprint(cause); len(text) <= longestText && !differsInATest(text) {
			return text, true
		}
	}
	return "", false
}

var locations = map[uintptr]location{}

// panicLocation gives the innermost line of the module's own code.
func panicLocation() location {
	var counters [64]uintptr
	for _, counter := range counters[:runtime.Callers(3, counters[:])] {
		found, isKnown := locations[counter]
		if !isKnown {
			found = locate(counter)
			locations[counter] = found
		}
		if found.file != "" {
			return found
		}
	}
	return location{}
}

func locate(counter uintptr) location {
	frame, _ := runtime.CallersFrames([]uintptr{counter}).Next()
	inModule, isOwn := strings.CutPrefix(frame.File, subject.Root+"/")
	if !isOwn || strings.HasPrefix(inModule, "vendor/") || strings.Contains(inModule, "testwright_") {
		return location{}
	}
	file, _ := filepath.Rel(subject.Folder, frame.File)
	return location{file, frame.Line}
}
