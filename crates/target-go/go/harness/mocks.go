//go:build go1.22

package harness

// This file stands in for the mockPatch of tests. Here the sandbox keeps a real call from running.

import (
	"bytes"
	"cmp"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"
)

// noAnswer is the model's `NO_ANSWER`. It also ends a program whose answers no real callee would give.
const noAnswer = "has no answer left"

// Overwrite is set by the tables of a subject that has mocks.
var Overwrite func(target, double interface{}) (restore func())

// leakedGoroutine is the effect of a program whose test would fail for it.
const leakedGoroutine = "leave a goroutine behind that might outlive a mock"

// hasMocks tells whether the present program has any.
var hasMocks bool

// doubles holds what replaces the functions that have stand-ins, which therefore need no overwriting.
var doubles struct {
	now       func() time.Time
	sleep     func(time.Duration)
	after     func(time.Duration) <-chan time.Time
	getenv    func(string) string
	lookupEnv func(string) (string, bool)
	latest    time.Time
}

// A Patch has the methods of mockPatch.
type Patch struct {
	target     interface{}
	IsHarmless bool
}

// Prepare remembers the function.
func (p *Patch) Prepare(_ testing.TB, target interface{}) { p.target, hasMocks = target, true }

// Apply replaces it to the end of the program.
func (p *Patch) Apply(double interface{}) {
	if !p.IsHarmless {
		restore, count := Overwrite(p.target, double), runtime.NumGoroutine()
		overwritten[reflect.ValueOf(p.target).Pointer()] = true
		T.Cleanup(func() {
			delete(overwritten, reflect.ValueOf(p.target).Pointer())
			hasLeaked = hasLeaked || hasNewGoroutine(runtime.NumGoroutine()-count)
			restore()
		})
		return
	}
	switch reflect.ValueOf(p.target).Pointer() {
	case reflect.ValueOf(time.Now).Pointer():
		setDouble(&doubles.now, double)
		doubles.latest = time.Time{}
	case reflect.ValueOf(time.Sleep).Pointer():
		setDouble(&doubles.sleep, double)
	case reflect.ValueOf(time.After).Pointer():
		setDouble(&doubles.after, double)
	case reflect.ValueOf(os.Getenv).Pointer():
		setDouble(&doubles.getenv, double)
	case reflect.ValueOf(os.LookupEnv).Pointer():
		setDouble(&doubles.lookupEnv, double)
	}
}

var overwritten = map[uintptr]bool{}

// requireReal ends a program whose test would run into its own mocks while it sets up or cleans up.
func requireReal(functions ...interface{}) {
	for _, function := range functions {
		Require(!overwritten[reflect.ValueOf(function).Pointer()])
	}
}

func requireRealFolders() {
	if hasMocks {
		requireReal(os.Mkdir, os.MkdirTemp, os.Stat, os.Open, os.OpenFile, os.Remove, os.RemoveAll)
	}
}

func setDouble[Function any](slot *Function, double interface{}) {
	*slot = double.(Function)
	T.Cleanup(func() { *slot = *new(Function) })
}

// AwaitGoroutines gives them their turns.
func (p *Patch) AwaitGoroutines() {
	if !p.IsHarmless {
		letGoroutinesRun()
	}
}

// IsBystander is never so, since the stand-ins keep those away.
func (*Patch) IsBystander() bool { return false }

// Refuse ends the program.
func (*Patch) Refuse(string) { Require(false) }

// Require ends the program unless an answer is one that the real callee might give.
func Require(holds bool) {
	if holds {
		return
	}
	stoppedEnd, stoppedMessage = endPanicked, noAnswer
	if !isWorker() {
		hasOverrun, stepLimit = true, 0
		// Its deferred calls may be what the worker waits for.
		runtime.Goexit()
	}
	overrun()
}

// The clock never runs backwards.
func mockedNow() time.Time {
	now := doubles.now()
	Require(!now.Before(doubles.latest))
	doubles.latest = now
	return now
}

var hasLeaked bool

// On one thread, the newest goroutines have the highest numbers.
func hasNewGoroutine(count int) bool {
	if count <= 0 {
		return false
	}
	stacks := bytes.Split(dump[:runtime.Stack(dump, true)], []byte("\n\n"))
	number := func(stack []byte) int {
		word, _, _ := bytes.Cut(bytes.TrimPrefix(stack, []byte("goroutine ")), []byte(" "))
		parsed, _ := strconv.Atoi(string(word))
		return parsed
	}
	slices.SortFunc(stacks, func(a, b []byte) int { return cmp.Compare(number(b), number(a)) })
	return slices.ContainsFunc(stacks[:min(count, len(stacks))], func(stack []byte) bool {
		return !IsIdleHelper(string(stack))
	})
}

// IsIdleHelper is set by the tables too.
var IsIdleHelper func(stack string) bool

var cleanups []func()

func (standIn) Cleanup(cleanup func()) { cleanups = append(cleanups, cleanup) }

// cleanUp does what the end of a test does.
func (e *execution) cleanUp() {
	cleanUpAfterHelpers()
	for ; len(cleanups) > 0; cleanups = cleanups[:len(cleanups)-1] {
		cleanups[len(cleanups)-1]()
	}
	if hasLeaked && (e.end == endCompleted || e.end == endStopped) {
		e.end, e.message = endDenied, leakedGoroutine
	}
	hasLeaked, hasMocks = false, false
}
