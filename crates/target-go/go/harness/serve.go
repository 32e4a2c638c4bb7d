//go:build go1.22

package harness

// This file serves batches of programs to the host.

import (
	"bytes"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"
)

const (
	usualSteps, patientSteps = 100_000, 200_000_000
	usualSleep, patientSleep = 50 * time.Millisecond, 2 * time.Second

	// Leaked goroutines are mostly blocked for good, and cost less than a new process does.
	mostGoroutines = 100

	// Two entries of a small map change places in one iteration of eight.
	runsForStability = 6

	// Maps are compared entry by entry after one program in this many.
	thoroughInterval = 64

	largestStack = 64 << 20
)

var (
	subject *Subject
	memory  []byte
	kept    *history

	cheapestPanics = map[panicSite]uint32{}
	programsRun    int
	recordings     int
	// isRestored: the latest restoring of package-level variables was thorough.
	isRestored bool

	// The ballast spares a tiny heap a collection after every few programs.
	ballast = make([]byte, 16<<20)
	// The real standard streams stay open for the Go runtime's last words.
	realStreams []os.File
)

// A history outlives the process, in the room that `src/harness/image.rs` asks for.
type history struct {
	// closest holds, for each goal, 255 less the least distance so far.
	closest [goalCount]byte
	// cheapest holds, for each region, the complement of the least cost that reached it.
	cheapest [mostRegions]uint32
	notes    [noteCount]uint32
}

type panicSite struct {
	function, end int
	location      location
}

// Serve answers requests until the host goes away.
func Serve(described *Subject) {
	subject = described
	mapMemory()
	silenceStreams()
	debug.SetMaxStack(largestStack)
	saveState()
	idleGoroutines = runtime.NumGoroutine() + 1
	bell := []byte{0}
	for {
		syscall.Write(descriptorResponses, bell)
		read, err := syscall.Read(descriptorRequests, bell)
		for err == syscall.EINTR {
			read, err = syscall.Read(descriptorRequests, bell)
		}
		if read != 1 {
			runtime.KeepAlive(ballast)
			os.Exit(0)
		}
		detail := int(header(atDetail).Load())
		supervise(func() { runBatch(detail) }, detail == detailPatient)
	}
}

func header(offset int) *atomic.Uint32 {
	return (*atomic.Uint32)(unsafe.Pointer(&memory[offset]))
}

func mapMemory() {
	mapped := func(size int) []byte {
		const access = syscall.PROT_READ | syscall.PROT_WRITE
		whole, err := syscall.Mmap(descriptorMemory, 0, size, access, syscall.MAP_SHARED)
		if err != nil {
			panic(err)
		}
		return whole
	}
	memory = mapped(os.Getpagesize())
	memory = mapped(int(header(atMemorySize).Load()))
	kept = (*history)(unsafe.Pointer(&memory[atTable:][:unsafe.Sizeof(*kept)][0]))
}

// Packages keep the pointers os.Stdout and os.Stderr, so the files behind them are exchanged.
func silenceStreams() {
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		panic(err)
	}
	realStreams = []os.File{*os.Stdout, *os.Stderr}
	*os.Stdout, *os.Stderr = *null, *null
}

func die(cause uint32) {
	header(atDeath).Store(cause)
	syscall.Exit(1)
}

func runBatch(detail int) {
	request := reader(memory[atRequest:atResponse])
	response := memory[atResponse:atNovelty]
	run := execution{recordsValues: hasValues(detail), addressed: map[int]int{}}
	var outcome writer
	length := 0
	for position := range int(header(atPrograms).Load()) {
		program := reader(request.bytes())
		cost := uint32(program.count())
		if variation = 0; detail == detailVaried {
			variation = int(header(atVariation).Load()) + position
		}
		outcome = run.report(outcome[:0], position, cost, program, detail)
		if hasValues(detail) && surroundings > 0 {
			outcome = run.preferOddOne(outcome, position, program, detail)
		}
		if length+len(outcome) > len(response) {
			return
		}
		length += copy(response[length:], outcome)
		header(atResponseLength).Store(uint32(length))
		header(atFinished).Store(uint32(position + 1))
		// The host learns from the sandbox what was denied, and needs to know for which program.
		if run.end == endDenied && len(outcome) > 0 {
			return
		}
		if runtime.NumGoroutine() > mostGoroutines+idleGoroutines {
			die(deathRetired)
		}
	}
}

func hasValues(detail int) bool {
	return detail == detailValues || detail == detailVaried || detail == detailDigests || detail == detailWhole
}

// preferOddOne runs the program again, and gives the first outcome whose values differ, if any does.
func (e *execution) preferOddOne(usual writer, position int, program reader, detail int) writer {
	calls := bytes.Clone(e.calls)
	for run := 1; run < runsForStability && e.end == endCompleted; run++ {
		other := e.report(nil, position, 0, program, detail)
		if e.end != endCompleted || !bytes.Equal(e.calls, calls) {
			return other
		}
	}
	return usual
}

// report runs the program, and appends its outcome unless that is not wanted.
func (e *execution) report(out writer, position int, cost uint32, program reader, detail int) writer {
	prepare(detail)
	// What a hasty restoring has overlooked must not count as this program's doing.
	if e.recordsValues && !isRestored {
		restoreState(true)
	}
	if variation%4 == 2 {
		changeSettings()
	}
	goroutines := 0
	if e.recordsValues {
		goroutines = countGoroutines()
		watchEnvironment(func() { e.run(program) })
	} else {
		e.run(program)
	}
	e.cleanUp()
	wantsHints, wantsComparisons, stepLimit = false, false, math.MaxInt64
	programsRun++
	isRestored = e.recordsValues || programsRun%thoroughInterval == 0
	changed := restoreState(isRestored)
	var hints []hint
	if detail == detailNovel {
		if last := len(e.results) - 1; e.end == endCompleted {
			hints = takeHints(e.function, e.results[last].state != resultValue)
		}
		if !e.isNovel(cost) && len(hints) == 0 {
			return out
		}
	}
	out.count(position)
	e.write(&out, hints)
	if e.recordsValues {
		writeTraces(&out, changed)
		out.flag(countGoroutines() > goroutines)
		out.count(int(sources))
	}
	return out
}

func prepare(detail int) {
	resetFeedback()
	switchMutant(header(atMutant).Load())
	// No two recordings share a time, so that a value that holds one is never taken for stable.
	if hasValues(detail) {
		recordings++
		resetAmbient(surroundings + recordings)
	} else {
		resetAmbient(surroundings)
	}
	viewRoom = roomFor(detail)
	wantsHints, wantsComparisons = detail == detailNovel, detail == detailComparisons || detail == detailVaried
	stepLimit, sleepLimit = usualSteps, usualSleep
	if detail == detailPatient {
		stepLimit, sleepLimit = patientSteps, patientSleep
	}
}

func (e *execution) isNovel(cost uint32) (isNovel bool) {
	// The search learns from each denial which callees it must replace.
	if Overwrite != nil && (e.end == endDenied && e.message != leakedGoroutine || strings.Contains(e.message, noAnswer)) {
		return e.end == endDenied
	}
	switch e.end {
	case endCompleted, endStopped:
		for _, region := range touched {
			if ^cost > kept.cheapest[region] {
				kept.cheapest[region], isNovel = ^cost, true
			}
		}
		return isNovel
	// These cost no new process, so the search need not hear of each one and hold the function back.
	case endPanicked, endAborted, endDenied:
		site := panicSite{e.function, e.end, e.location}
		if isNovel = !e.isOurFault() && ^cost > cheapestPanics[site]; isNovel {
			cheapestPanics[site] = ^cost
		}
		return isNovel
	}
	return !e.isOurFault()
}

func (e *execution) write(out *writer, hints []hint) {
	out.tag(byte(e.end))
	switch e.end {
	case endPanicked:
		out.text(e.raised)
		out.flag(e.hasMessage)
		out.text(e.message)
		out.text(e.location.file)
		out.count(e.location.line)
	case endAborted, endDenied:
		out.text(e.message)
	}
	out.number(uint64(steps))
	out.count(len(e.results))
	*out = append(*out, e.calls...)
	out.count(len(touched))
	for _, region := range touched {
		out.count(int(region))
	}
	out.count(len(hints))
	for _, hint := range hints {
		out.count(int(hint.goal))
		out.tag(hint.distance)
	}
	out.count(len(comparisons))
	for _, made := range comparisons {
		writeComparison(out, made)
	}
	writeTouches(out)
}

func writeComparison(out *writer, made comparison) {
	if made.isText {
		out.tag(0)
		out.text(made.leftText)
		out.text(made.rightText)
		return
	}
	// The hooks widen every operand, and a byte of a text must still be found in it.
	if max(made.left, made.right) <= math.MaxUint8 {
		out.tag(1)
	} else {
		out.tag(8)
	}
	out.number(made.left)
	out.number(made.right)
}

func writeTraces(out *writer, changed []place) {
	changed = slices.DeleteFunc(changed, func(at place) bool { return at.owner != subject.Package })
	out.count(len(changed))
	for _, at := range changed {
		out.text(at.path)
	}
	writeEnvironment(out)
}
