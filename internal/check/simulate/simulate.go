// Package simulate runs concurrent code on a model of a machine with many cores.
//
// Goroutines become coroutines with a virtual clock each, and the one whose clock
// is furthest behind runs next, so a program always gives the same figures. Under
// the simulate build tag, package shim reports each atomic operation, lock, timer
// and go statement here, and the model charges for it. Other code takes no time,
// except what the program declares with [Work].
//
// docs/scaling.md says what the model leaves out.
package simulate

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
	"unsafe"
)

// The model's costs.
const (
	loadCost  = 1 * time.Nanosecond  // of a line that the core holds
	writeCost = 5 * time.Nanosecond  // of a line that the core alone holds
	fetchCost = 80 * time.Nanosecond // of either, from another core; a write holds the line as long
	readHold  = 10 * time.Nanosecond // how long a fetch for reading holds the line

	goCost       = 300 * time.Nanosecond // to the caller
	wakeDelay    = 5 * time.Microsecond  // until a new or woken goroutine can run
	handoverCost = 80 * time.Nanosecond  // from an unlock to the first waiter
	clockCost    = 20 * time.Nanosecond
	runtimeCost  = 100 * time.Nanosecond // of a yield, and of setting or stopping a timer

	// These matter only while there are more goroutines than cores.
	timeSlice    = 10 * time.Millisecond
	lockPatience = 100 * time.Microsecond // how long a lock's waiter keeps its core
)

// MaxCores is the size of the largest machine.
const MaxCores = 256

// timeLimit tells a livelock from a long run.
const timeLimit = 10 * time.Second

// A machine is the state of one run. One thread runs at a time, so nothing is locked.
type machine struct {
	cores   []core
	idle    []int     // cores with no thread, the last freed last
	queued  []*thread // threads that wait for a core, oldest first
	agenda  agenda
	current *thread
	alive   int // threads that have started and not ended

	memory    memory
	waiters   map[unsafe.Pointer][]*thread // of each lock, Cond and WaitGroup, oldest first
	kept      map[*Pool][][]any            // by core
	procsLock Mutex
	random    *rand.Rand

	work   time.Duration
	stalls stalls
}

type core struct {
	taken     bool
	worked    bool
	firstWork time.Duration
}

var (
	active *machine
	// epoch moves on between runs, so that a time kept in a global stays in the past.
	epoch time.Duration
)

// Run runs program on a machine with that many cores, and then lets the goroutines
// and timers that it left behind end. A panic in any of them passes through.
//
// Only goroutines started through the shim may use the shim meanwhile, and they
// may wait for each other only through it.
func Run(cores int, program func()) (Report, error) {
	if cores < 1 || cores > MaxCores {
		return Report{}, fmt.Errorf("simulate: %d cores: want 1 to %d", cores, MaxCores)
	}
	m := newMachine(cores)
	active, epoch = m, epoch+time.Hour
	defer func() { active = nil }()

	var report *Report
	m.agenda.add(&thread{body: func() {
		program()
		m.sync()
		report = m.report()
	}})
	for m.agenda.next() < timeLimit {
		m.resume(m.agenda.pop())
	}
	switch {
	case report != nil && m.alive == 0:
		return *report, nil
	case !m.agenda.empty():
		return Report{}, fmt.Errorf("simulate: still running after %v of virtual time", timeLimit)
	}
	return Report{}, errors.New("simulate: deadlock: a goroutine waits, and none can run")
}

func newMachine(cores int) *machine {
	m := &machine{
		cores:   make([]core, cores),
		memory:  newMemory(),
		waiters: map[unsafe.Pointer][]*thread{},
		kept:    map[*Pool][][]any{},
		random:  rand.New(rand.NewPCG(1, 1)),
		stalls:  stalls{byStack: map[stack]time.Duration{}},
	}
	for i := range cores {
		m.idle = append(m.idle, cores-1-i)
	}
	return m
}

// Work declares that the caller computes for d. Outside a run it really does, so
// that one program can be both simulated and timed.
func Work(d time.Duration) {
	m := active
	if m == nil {
		compute(d)
		return
	}
	t := m.current
	if c := &m.cores[t.core]; !c.worked {
		c.worked, c.firstWork = true, t.now
	}
	t.now += d
	m.work += d
}

// Now reads the caller's clock.
func Now() time.Duration {
	if active == nil {
		return epoch
	}
	active.current.now += clockCost
	return epoch + active.current.now
}

// IntN returns a number from 0 to n-1, from a sequence that every run repeats.
func IntN(n int) int {
	if active == nil {
		return 0
	}
	return active.random.IntN(n)
}

// GOMAXPROCS returns the number of cores. As in Go's runtime, it takes a global lock.
func GOMAXPROCS() int {
	m := active
	if m == nil {
		return 1
	}
	m.procsLock.Lock()
	defer m.procsLock.Unlock()
	return len(m.cores)
}
