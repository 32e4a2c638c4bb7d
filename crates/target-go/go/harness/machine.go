//go:build go1.22

package harness

// This file stands in for what differs between machines, and for the order in which goroutines run.

import (
	"math/rand"
	"os"
	"runtime"
	"strconv"
	"unsafe"
)

// GOOS and GOARCH stand in for the constants of package runtime.
var GOOS, GOARCH = runtime.GOOS, runtime.GOARCH

var (
	// surroundings is known this early because the subject's own initialisers ask for it.
	surroundings, _ = strconv.Atoi(os.Getenv("TESTWRIGHT_SURROUNDINGS"))
	// variation is 0 unless the program is one of a run of variations.
	variation int
	// sources has a bit for each that the program has read.
	sources uint32

	order = rand.New(rand.NewSource(0))

	// What `go test` passes depends on its own flags.
	testArguments = [4][]string{
		{"-test.paniconexit0", "-test.timeout=10m0s"},
		{"-test.testlogfile=testlog.txt", "-test.paniconexit0", "-test.timeout=10m0s", "-test.v=true"},
		{"-test.gocoverdir=cover", "-test.coverprofile=cover.out", "-test.run", "^Test"},
		{},
	}

	executable = os.Args[0]

	usualInput, typedInput = *os.Stdin, (*os.File)(nil)
)

// Protocol Buffers choose the spaces in their texts and errors by a hash of the executable, so that no
// test relies on them. Without that module, these are variables that nothing reads.
var (
	//go:linkname protobufSeed google.golang.org/protobuf/internal/detrand.randSeed
	protobufSeed uint64
	//go:linkname protobufPrefix google.golang.org/protobuf/internal/errors.prefix
	protobufPrefix string
)

// machine stands for one of a few.
func machine() int {
	sources |= sourceMachine
	return (surroundings + variation) % 4
}

// NumCPU stands in for runtime.NumCPU.
func NumCPU() int { return [4]int{2, 1, 3, 64}[machine()] }

// GOMAXPROCS stands in for runtime.GOMAXPROCS, and changes nothing.
func GOMAXPROCS(int) int { return NumCPU() }

// Version stands in for runtime.Version.
func Version() string { return [2]string{runtime.Version(), "go1.99.0"}[machine()%2] }

// Hostname stands in for os.Hostname.
func Hostname() (string, error) { return [2]string{"ant", "build-7.test"}[machine()%2], nil }

// Getuid stands in for os.Getuid.
func Getuid() int { return [4]int{1000, 0, 501, 0}[machine()] }

// Geteuid stands in for os.Geteuid.
func Geteuid() int { return Getuid() }

// Getwd stands in for os.Getwd. The other names lead to the same folder.
func Getwd() (string, error) {
	if other := [4]string{1: "/proc/self/cwd", 3: "/proc/self/root/proc/thread-self/cwd"}[machine()]; other != "" && worker != "" {
		return other, nil
	}
	return os.Getwd()
}

// Arguments gives os.Args a place that can be read and assigned to as a field.
type Arguments struct{ Values []string }

// Args stands in for os.Args. A program finds them as its test will set them.
func Args() *Arguments {
	if worker != "" && sources&sourceArguments == 0 {
		sources |= sourceArguments
		os.Args = []string{"app"}
	}
	return (*Arguments)(unsafe.Pointer(&os.Args))
}

// Draw notes that the next statement draws on chance.
func Draw() { sources |= sourceChance }

// Started follows each go statement. In most variations, some goroutines run at once.
func Started() {
	sources |= sourceThreads
	if variation%4 == 1 || variation%2 == 0 && variation > 0 && order.Intn(2) == 0 {
		runtime.Gosched()
	}
}

// resetMachine chooses the one that the next program meets.
func resetMachine() {
	number := machine()
	sources = 0
	os.Args = append([]string{executable}, testArguments[number]...)
	protobufSeed, protobufPrefix = uint64(number), [2]string{"proto: ", "proto:\u00a0"}[number%2]
	GOOS, GOARCH, *os.Stdin = runtime.GOOS, runtime.GOARCH, usualInput
	if variation%4 != 3 {
		return
	}
	GOOS, GOARCH = "darwin", map[bool]string{true: "amd64", false: "arm64"}[runtime.GOARCH == "arm64"]
	if typedInput == nil {
		typedInput, _ = os.CreateTemp(scratch, "input")
		typedInput.WriteString("typed\n")
	}
	if _, err := typedInput.Seek(0, 0); err == nil {
		*os.Stdin = *typedInput
	}
}
