// Package standard tells the catalog how to make, change and observe the standard library's types.
//
// The one statement of each function becomes a template, and its name says what kind it is:
//
//	make…    makes a value of its result's type
//	change…  changes its first parameter
//	get…     shows one aspect of its parameter
//	text…    shows all of it
//	hint…    shows something, where the text is too long or differs from run to run
//	excerpt… shows the lines of such a text that hold a word
//
// Comments that start with `//testwright:` mark a helper as `rare`, or the type that it makes as a
// `sink` for output or as an `implementor` of interfaces. One that is `expired` is kept from a subject
// with timers, which would race with its work. A parameter named t is the test's own.
//
//	stands-for INTERFACE            the type that it makes implements that one alone
//	each PARAMETER VALUE… PATTERN   it is a template for each value, and for each text in the
//	                                subject that the pattern's group matches
//
// A file that `needs` a package or `mentions` a pattern is read only for a subject that does. One
// for a framework ends in .go.txt, since this module does not depend on that.
// Every other declaration is a support, which is copied into the tests that need it.
package standard

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"
)

func makeError(message string) error { return errors.New(message) }

//testwright:sink
//testwright:implementor
func makeBuffer() *bytes.Buffer { return new(bytes.Buffer) }

//testwright:rare
func makeFilledBuffer(content string) *bytes.Buffer { return bytes.NewBufferString(content) }

func textOfBuffer(buffer *bytes.Buffer) string { return buffer.String() }

func hintFirstLine(buffer *bytes.Buffer) string { return strings.Split(buffer.String(), "\n")[0] }

//testwright:rare
func hintHasOutput(buffer *bytes.Buffer) bool { return buffer.Len() > 0 }

func excerptOutput(buffer *bytes.Buffer, word string) string {
	return linesWith(buffer.String(), word)
}

//testwright:sink
func makeOutputFile(t testing.TB) *outputFile { return newOutputFile(t) }

func textOfFile(file *outputFile) string { return file.String() }

func hintHeading(file *outputFile) string { return strings.Split(file.String(), "\n")[0] }

func excerptContent(file *outputFile, word string) string { return linesWith(file.String(), word) }

//testwright:sink
func makeOutputFolder(t testing.TB) *outputFolder { return newOutputFolder(t) }

func getFiles(folder *outputFolder) []string { return folder.files() }

//testwright:sink
func makeCounter() *callCounter { return new(callCounter) }

func getCalls(counter *callCounter) int { return counter.calls }

//testwright:sink
func makeStdout(t testing.TB) *capturedOutput { return captureStdout(t) }

func textOfStdout(output *capturedOutput) string { return output.String() }

func hintFirstOutput(output *capturedOutput) string { return strings.Split(output.String(), "\n")[0] }

//testwright:sink
func makeBuilder() *strings.Builder { return new(strings.Builder) }

func textOfBuilder(builder *strings.Builder) string { return builder.String() }

//testwright:implementor
func makeReader(content string) *strings.Reader { return strings.NewReader(content) }

func getUnread(reader *strings.Reader) int { return reader.Len() }

func makeReadCloser(content string) io.ReadCloser { return io.NopCloser(strings.NewReader(content)) }

func textOfReader(reader io.Reader) string { return readAll(reader) }

func textOfReadCloser(reader io.ReadCloser) string { return readAll(reader) }

//testwright:rare
//testwright:implementor
func makeBrokenStream() *brokenStream { return new(brokenStream) }

//testwright:rare
func makeFile(t testing.TB, content string) *os.File { return openTempFile(t, content) }

func makeSyncMap() *sync.Map { return new(sync.Map) }

func makeReflectValue(value interface{}) reflect.Value { return reflect.ValueOf(value) }

func makeReflectElement(value interface{}) reflect.Value {
	return reflect.Indirect(reflect.ValueOf(value))
}

func getKind(value reflect.Value) string { return value.Kind().String() }

func makeReflectType(value interface{}) reflect.Type { return reflect.TypeOf(value) }

func textOfType(ty reflect.Type) string { return ty.String() }

func makeStructField(value interface{}, index uint8) reflect.StructField {
	return reflect.Indirect(reflect.ValueOf(value)).Type().Field(int(index))
}

func makeTime() time.Time { return time.Date(2020, time.March, 14, 9, 30, 0, 0, time.UTC) }

func makeZeroTime() time.Time { return time.Time{} }

//testwright:rare
func makeUnixTime(timestamp int64) time.Time { return time.Unix(timestamp, 0).UTC() }

func textOfTime(moment time.Time) string { return moment.UTC().Format(time.RFC3339Nano) }

func hintIsZero(moment time.Time) bool { return moment.IsZero() }

func makeLocation() *time.Location { return time.FixedZone("CET", 3600) }

func makeHour() time.Duration { return time.Hour }

// As a timeout it runs out on a busy machine, so it serves only where an hour does not.
//
//testwright:rare
func makeMillisecond() time.Duration { return time.Millisecond }

//testwright:rare
//testwright:expired
func makeNegativeSecond() time.Duration { return -time.Second }

func makeNoTime() time.Duration { return time.Duration(0) }

//testwright:rare
func makeSeconds(seconds uint16) time.Duration { return time.Duration(seconds) * time.Second }

// brokenStream fails to read and to write.
type brokenStream struct{}

func (*brokenStream) Read([]byte) (int, error) { return 0, errors.New("broken stream") }

func (*brokenStream) Write([]byte) (int, error) { return 0, errors.New("broken stream") }

func (*brokenStream) Close() error { return errors.New("broken stream") }

// readAll gives what a reader holds, followed by its error if it fails.
func readAll(reader io.Reader) string {
	content, err := io.ReadAll(reader)
	if err != nil {
		return string(content) + err.Error()
	}
	return string(content)
}

// tempFile writes a file that lasts as long as the test, and gives its path.
func tempFile(t testing.TB, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.txt")
	if err := os.WriteFile(path, []byte(content), 0600); err != nil {
		t.Fatal(err)
	}
	// What is served or copied from it must not depend on the clock.
	if err := os.Chtimes(path, time.Unix(1e9, 0), time.Unix(1e9, 0)); err != nil {
		t.Fatal(err)
	}
	return path
}

// openTempFile opens a file that lasts as long as the test.
func openTempFile(t testing.TB, content string) *os.File {
	t.Helper()
	file, err := os.OpenFile(tempFile(t, content), os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return file
}

// linesWith gives the lines of a text that hold the word.
func linesWith(text, word string) string {
	var lines []string
	for _, line := range strings.Split(text, "\n") {
		if strings.Contains(line, word) {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return strings.Join(lines, "\n")
}

// callCounter counts the calls of a callback.
type callCounter struct{ calls int }

// outputFile is a file for the code under test to write to.
type outputFile struct{ path string }

func (f *outputFile) String() string {
	content, _ := os.ReadFile(f.path)
	return string(content)
}

// newOutputFile gives an empty file that lasts as long as the test.
func newOutputFile(t testing.TB) *outputFile { return &outputFile{tempFile(t, "")} }

// outputFolder is a folder for the code under test to write to.
type outputFolder struct{ path string }

func (f *outputFolder) files() []string {
	var names []string
	entries, _ := os.ReadDir(f.path)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// newOutputFolder gives an empty folder that lasts as long as the test.
func newOutputFolder(t testing.TB) *outputFolder { return &outputFolder{t.TempDir()} }

// capturedOutput holds what has been written to os.Stdout.
type capturedOutput struct{ path string }

func (c *capturedOutput) String() string {
	content, _ := os.ReadFile(c.path)
	return string(content)
}

// captureStdout sends os.Stdout to a file until the test ends.
func captureStdout(t testing.TB) *capturedOutput {
	file, original := openTempFile(t, ""), os.Stdout
	os.Stdout = file
	t.Cleanup(func() { os.Stdout = original })
	return &capturedOutput{file.Name()}
}

// restoreAfter puts a package-level variable back when the test ends.
func restoreAfter(t testing.TB, pointer interface{}) {
	variable := reflect.ValueOf(pointer).Elem()
	saved := reflect.New(variable.Type()).Elem()
	saved.Set(variable)
	if saved.Kind() == reflect.Map && !saved.IsNil() {
		variable.Set(reflect.MakeMap(saved.Type()))
		for _, key := range saved.MapKeys() {
			variable.SetMapIndex(key, saved.MapIndex(key))
		}
	}
	t.Cleanup(func() { variable.Set(saved) })
}

// collectPairs gives the first and the second values that an iterator yields.
func collectPairs[K, V any](pairs func(func(K, V) bool)) (keys []K, values []V) {
	pairs(func(key K, value V) bool {
		keys, values = append(keys, key), append(values, value)
		return true
	})
	return keys, values
}

// channelOf gives a closed channel that holds the values.
func channelOf[T any](values ...T) <-chan T {
	channel := make(chan T, len(values))
	for _, value := range values {
		channel <- value
	}
	close(channel)
	return channel
}

// drain takes what a channel holds, without waiting for more.
func drain[T any](channel chan T) (values []T) {
	for len(channel) > 0 {
		values = append(values, <-channel)
	}
	return values
}

// unsetenv removes variables from the environment until the test ends.
func unsetenv(t testing.TB, names ...string) {
	for _, name := range names {
		t.Setenv(name, "")
		os.Unsetenv(name)
	}
}
