//go:build go1.22

package harness

// This file stands in for the clock and the temporary folders of a test.

import (
	"os"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"
)

// clockStep changes the year, month, weekday, hour, minute and second.
const clockStep = ((409*24+7)*60+17)*time.Minute + 23*time.Second

// clockSettings bounds the number of steps, which must stay within a time.Duration.
const clockSettings = 41

// A busy machine may lose this much between two readings of the clock, and against a shorter timer.
const stall = 100 * time.Millisecond

var (
	// The clock never runs behind the real one, or deadlines made from it would have passed.
	tomorrow = time.Now().Truncate(24 * time.Hour).Add(24 * time.Hour)
	clock    = tomorrow

	slept, sleepLimit time.Duration = 0, time.Hour

	folders int
)

// Now stands in for time.Now.
func Now() time.Time {
	if doubles.now != nil && isWorker() {
		return mockedNow()
	}
	sources |= sourceClock
	clock = clock.Add(time.Duration(1+surroundings*7) * (time.Microsecond + 13))
	if variation%4 == 1 {
		clock = clock.Add(stall)
	}
	return clock
}

// Since stands in for time.Since.
func Since(start time.Time) time.Duration { return Now().Sub(start) }

// Until stands in for time.Until.
func Until(end time.Time) time.Duration { return end.Sub(Now()) }

// Sleep stands in for time.Sleep, and takes no real time.
func Sleep(duration time.Duration) {
	if doubles.sleep != nil && isWorker() {
		doubles.sleep(duration)
		return
	}
	duration = min(max(duration, 0), time.Hour)
	if !isWorker() {
		// A goroutine in the background goes on only for as long as a test might wait for it.
		if backgroundSleep += duration; backgroundSleep > sleepLimit {
			select {}
		}
	} else if slept += duration; slept > sleepLimit {
		overrun()
	}
	clock = clock.Add(duration)
	runtime.Gosched()
}

var backgroundSleep time.Duration

// After stands in for time.After.
func After(duration time.Duration) <-chan time.Time {
	if doubles.after != nil && isWorker() {
		return doubles.after(duration)
	}
	if sources |= sourceThreads; variation%4 == 1 && duration <= stall {
		expired := make(chan time.Time, 1)
		expired <- clock
		return expired
	}
	return time.After(duration)
}

// T is what calls get for the `t` of their test.
var T testing.TB = standIn{}

type standIn struct{ testing.TB }

func (standIn) Helper() {}

func (standIn) Fatal(...interface{}) { panic("the set-up failed") }

func (t standIn) Setenv(name, value string) {
	if !slices.ContainsFunc(pinned, func(known variable) bool { return known.name == name }) {
		pin(name).isGiven = true
	}
	if os.Setenv(name, value) != nil {
		t.Fatal()
	}
}

func (standIn) TempDir() string {
	requireRealFolders()
	folders++
	folder := temporaryFolder(folders)
	if err := os.Mkdir(folder, 0o700); err != nil {
		panic(err)
	}
	return folder
}

var scratch = os.TempDir()

func temporaryFolder(number int) string {
	return uniqueFolder("t", number)
}

// uniqueFolder has enough digits in its name for the sandbox to take it for a random one.
func uniqueFolder(kind string, number int) string {
	return scratch + "/" + kind + strconv.Itoa(10000+number)
}

// resetAmbient undoes what a program did, and sets the clock for the next.
func resetAmbient(setting int) {
	resetEnvironment()
	resetMachine()
	for filesInUse = 0; folders > 0; folders-- {
		os.RemoveAll(temporaryFolder(folders))
	}
	slept, backgroundSleep = 0, 0
	clock = tomorrow.Add(time.Duration(setting%clockSettings) * clockStep)
	if variation > 0 {
		// Any 366 variations in a row fall on each day of a leap year.
		year, second := (tomorrow.Year()/4+1+variation%11)*4, variation*(7*3600+13*60+17)%86_399
		clock = time.Date(year, time.January, 1+variation%366, 0, 0, second, 0, time.Local)
	}
}
