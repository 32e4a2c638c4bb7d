//go:build go1.22

// Package probe hands a program's coverage to the search of its command line, through the memory that
// `testwright_command::probe` describes, and stands in for its clock.
package probe

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

const (
	variable   = "TESTWRIGHT_PROBE"
	descriptor = 3
	atClock    = 8
	atCounters = 16

	// clockStep changes the year, month, weekday, hour, minute and second.
	clockStep = ((409*24+7)*60+17)*time.Minute + 23*time.Second
)

var (
	memory       = mapMemory()
	surroundings = int(binary.NativeEndian.Uint64(memory))
)

func mapMemory() []byte {
	// So will a test.
	os.Args[0] = filepath.Base(os.Args[0])
	os.Unsetenv(variable)
	defer syscall.Close(descriptor)
	var status syscall.Stat_t
	if err := syscall.Fstat(descriptor, &status); err != nil {
		panic(err)
	}
	whole, err := syscall.Mmap(descriptor, 0, int(status.Size), syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
	if err != nil {
		panic(err)
	}
	return whole
}

// Hit notes that a region runs.
func Hit(region int) { memory[atCounters+region] = 1 }

// Now stands in for time.Now.
func Now() time.Time {
	memory[atClock] = 1
	return time.Now().Add(time.Duration(surroundings) * clockStep)
}

// Since stands in for time.Since.
func Since(start time.Time) time.Duration { return Now().Sub(start) }

// Until stands in for time.Until.
func Until(end time.Time) time.Duration { return end.Sub(Now()) }

// NumCPU stands in for runtime.NumCPU.
func NumCPU() int { return 1 + (surroundings+1)%3 }

// Version stands in for runtime.Version.
func Version() string { return [2]string{"go1.22.0", "go1.99.1"}[surroundings%2] }

// Hostname stands in for os.Hostname.
func Hostname() (string, error) { return [2]string{"ant", "build-7.test"}[surroundings%2], nil }

// Getuid stands in for os.Getuid.
func Getuid() int { return [2]int{1000, 0}[surroundings%2] }

// Geteuid stands in for os.Geteuid.
func Geteuid() int { return Getuid() }

// GOOS and GOARCH stand in for the constants of package runtime.
var GOOS, GOARCH = [2]string{"linux", "darwin"}[surroundings%2], [2]string{"amd64", "arm64"}[surroundings%2]
