//go:build go1.22

package harness

// This file finds the environment variables that a program reads, and puts back those that it sets.

import (
	"bytes"
	"io"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

type variable struct {
	name, value string
	isSet       bool
	// mustBeAbsent: its reader may tell an empty variable from none.
	mustBeAbsent bool
	// isGiven: the test sets it before anything reads it.
	isGiven bool
}

// A testLog is where package os reports what it is asked for, so that `go test` can cache results.
type testLog interface {
	StartTestLog(io.Writer)
	StopTestLog() error
}

var (
	// pinned lists the variables that the program changed or found unset.
	pinned []variable

	osLog  testLog
	logged bytes.Buffer

	// The standard library reads these once, whichever test comes first.
	steersLibrary = regexp.MustCompile(`^(GO[A-Z]+|ZONEINFO|SSL_CERT_\w+|(?i:(http|https|no)_proxy)|REQUEST_METHOD|LOCALDOMAIN|RES_OPTIONS|HOSTALIASES)$`)
)

// Keep takes the log from the argument of TestMain. It also shows what other modules read.
func Keep(m *testing.M) {
	if dependencies := reflect.ValueOf(m).Elem().FieldByName("deps"); dependencies.IsValid() {
		osLog, _ = opened(dependencies).Interface().(testLog)
	}
}

// LookupEnv stands in for os.LookupEnv.
func LookupEnv(name string) (string, bool) {
	if doubles.lookupEnv != nil && isWorker() {
		return doubles.lookupEnv(name)
	}
	value, isSet := os.LookupEnv(name)
	if !isSet {
		pin(name).mustBeAbsent = true
	}
	return value, isSet
}

// ExpandEnv stands in for os.ExpandEnv.
func ExpandEnv(text string) string { return os.Expand(text, Getenv) }

// Getenv stands in for os.Getenv.
func Getenv(name string) string {
	if doubles.getenv != nil && isWorker() {
		return doubles.getenv(name)
	}
	value, isSet := os.LookupEnv(name)
	if !isSet {
		pin(name)
	}
	return value
}

// Setenv stands in for os.Setenv.
func Setenv(name, value string) error {
	pin(name)
	return os.Setenv(name, value)
}

// Unsetenv stands in for os.Unsetenv.
func Unsetenv(name string) error {
	pin(name)
	return os.Unsetenv(name)
}

func pin(name string) *variable {
	at := slices.IndexFunc(pinned, func(known variable) bool { return known.name == name })
	if at < 0 {
		value, isSet := os.LookupEnv(name)
		at, pinned = len(pinned), append(pinned, variable{name: name, value: value, isSet: isSet})
	}
	return &pinned[at]
}

// watchEnvironment pins the unset variables that the work reads past the stand-ins.
func watchEnvironment(work func()) {
	if osLog == nil {
		work()
		return
	}
	logged.Reset()
	osLog.StartTestLog(&logged)
	work()
	osLog.StopTestLog()
	for _, line := range strings.Split(logged.String(), "\n") {
		name, isRead := strings.CutPrefix(line, "getenv ")
		isKnown := slices.ContainsFunc(pinned, func(known variable) bool { return known.name == name })
		if _, isSet := os.LookupEnv(name); isRead && !isKnown && !isSet && name != "PWD" && !steersLibrary.MatchString(name) {
			pin(name).mustBeAbsent = true
		}
	}
}

// presets holds the variables to which the environment gave their values before any program ran.
var presets []reflect.Value

// SetByEnvironment names one of those.
func SetByEnvironment(pointer interface{}) {
	presets = append(presets, reflect.ValueOf(pointer).Elem())
}

// changeSettings gives them other values, which are put back with the rest of the state. To invent
// values for the environment itself could make an initialiser panic.
func changeSettings() {
	for _, setting := range presets {
		switch {
		case setting.Kind() == reflect.Bool:
			setting.SetBool(!setting.Bool())
		case setting.Kind() == reflect.String:
			setting.SetString(setting.String() + "1")
		case setting.CanInt():
			setting.SetInt(setting.Int() + 1)
		case setting.CanUint():
			setting.SetUint(setting.Uint() + 1)
		}
	}
}

func resetEnvironment() {
	for _, old := range pinned {
		if old.isSet {
			os.Setenv(old.name, old.value)
		} else {
			os.Unsetenv(old.name)
		}
	}
	pinned = pinned[:0]
}

// writeEnvironment lists the unset variables, and then those of them that must be absent.
func writeEnvironment(out *writer) {
	for _, onlyAbsent := range []bool{false, true} {
		listed := slices.DeleteFunc(slices.Clone(pinned), func(old variable) bool { return old.isSet || old.isGiven || onlyAbsent && !old.mustBeAbsent })
		out.count(len(listed))
		for _, variable := range listed {
			out.text(variable.name)
		}
	}
}
