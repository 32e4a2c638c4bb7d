//go:build go1.22

package harness

// This file tells a deadlock from work, and lets the goroutines that a program started have a turn.

import (
	"bytes"
	"runtime"
	"time"
)

const (
	lookInterval             = 5 * time.Millisecond
	usualLooks, patientLooks = 4, 300

	// A goroutine that hands work on needs more than one turn.
	turns = 4
)

var (
	// worker names the goroutine that runs the programs.
	worker string
	// idleGoroutines is how many there are while no program has left any.
	idleGoroutines int

	// The supervisor and the worker each have room for all stacks.
	dump, stacks = make([]byte, 1<<20), make([]byte, 1<<20)

	waitingStates = []string{"chan ", "select", "sync.", "semacquire", "sleep", "IO wait"}
)

// supervise ends the process if the work waits and nothing runs that could wake it.
func supervise(work func(), isPatient bool) {
	done := make(chan struct{})
	go func() {
		hasReturned := false
		defer func() {
			if !hasReturned {
				println("fatal error: runtime.Goexit ended the calling goroutine")
				die(0)
			}
		}()
		worker = goroutineID()
		work()
		hasReturned = true
		close(done)
	}()
	mostLooks := usualLooks
	if isPatient {
		mostLooks = patientLooks
	}
	ticker := time.NewTicker(lookInterval)
	defer ticker.Stop()
	stepsThen := steps
	for looks, program := 0, -1; looks < mostLooks && !isTooSlow(); {
		select {
		case <-done:
			return
		case <-ticker.C:
		}
		if program != programsRun {
			looks, program = 0, programsRun
		} else if steps == stepsThen && isWaiting() {
			looks++
		}
		stepsThen = steps
	}
	// What it waits for may be a part of the real callee's work.
	if hasMocks {
		println("panic: " + noAnswer)
		die(0)
	}
	die(deathOutOfSteps)
}

func isWaiting() bool {
	all := dump[:runtime.Stack(dump, true)]
	_, rest, _ := bytes.Cut(all, []byte("goroutine "+worker+" ["))
	for _, state := range waitingStates {
		if bytes.HasPrefix(rest, []byte(state)) {
			return !bytes.Contains(all, []byte(" [runnable"))
		}
	}
	return false
}

func letGoroutinesRun() {
	for turn := 0; turn < turns && runtime.NumGoroutine() > idleGoroutines; turn++ {
		runtime.Gosched()
	}
}

// countGoroutines leaves out those of connections, which only wait and mostly end by themselves.
func countGoroutines() int {
	count := runtime.NumGoroutine()
	if count <= idleGoroutines {
		return count
	}
	all := stacks[:runtime.Stack(stacks, true)]
	return count - bytes.Count(all, []byte("\ncreated by net/http")) - bytes.Count(all, []byte("\ncreated by database/sql"))
}

// isWorker looks at the stack only if it must, since after endless recursion that is slow.
func isWorker() bool {
	return worker != "" && (runtime.NumGoroutine() <= idleGoroutines || goroutineID() == worker)
}

func goroutineID() string {
	var start [32]byte
	return string(bytes.Fields(start[:runtime.Stack(start[:], false)])[1])
}
