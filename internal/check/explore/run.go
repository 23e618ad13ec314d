// Package explore runs a small concurrent scenario under many schedules.
//
// The scenario's threads are goroutines of which only one runs at a time. Under
// the explore build tag, package shim calls Yield before each atomic operation
// and lock, and there a schedule may switch threads.
package explore

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"
)

// stepLimit tells a livelock from a long run.
const stepLimit = 50_000

// A run is one execution of a scenario.
type run struct {
	choose func(step int, usual int, options []int) int
	log    *strings.Builder // if set, where each step is described

	threads []*thread
	current *thread
	options []int
	step    int
	taken   Schedule
	locals  map[any]any
	atRest  []func()
	over    chan error
	random  rand.PCG

	now       time.Duration
	idleJumps int // jumps of the clock since one of them last let a waiting thread go on
}

type thread struct {
	id      int
	body    func() // nil once the thread has had a turn
	turn    chan struct{}
	waitFor func() bool // nil if the thread can run
	timer   *Timer      // set while the thread is a timer that has not fired
	passing bool        // it has asked for another thread to run
	stuck   bool        // it was waiting when the clock last jumped
	ended   bool
}

// active is the run in progress. Threads take turns, so it needs no lock.
var active *run

func (r *run) execute(scenario func()) error {
	r.over = make(chan error)
	active = r
	Go(scenario)
	r.resume(r.threads[0])
	err := <-r.over
	active = nil
	for _, check := range r.atRest {
		if err == nil {
			err = failureOf(check)
		}
	}
	return err
}

func failureOf(f func()) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%v\n%s", p, debug.Stack())
		}
	}()
	f()
	return nil
}

// Go starts a thread. A panic in it fails the run.
func Go(f func()) { active.add(f) }

func (r *run) add(body func()) *thread {
	t := &thread{id: len(r.threads), body: body, turn: make(chan struct{}, 1)}
	r.threads = append(r.threads, t)
	return t
}

// resume gives t the turn. Its goroutine starts only now, so a timer that never
// fires leaves none behind.
func (r *run) resume(t *thread) {
	r.current = t
	if body := t.body; body != nil {
		t.body, t.timer, t.waitFor = nil, nil, nil
		go r.live(t, body)
		return
	}
	t.turn <- struct{}{}
}

func (r *run) live(t *thread, body func()) {
	if err := failureOf(body); err != nil {
		r.over <- err
		return
	}
	t.ended = true
	r.schedule()
}

// Pass is Yield, but the usual choice is the next thread that can run, so that a
// thread that spins lets the others get on.
func Pass() {
	if r := active; r != nil {
		r.current.passing = true
		Yield()
	}
}

// IntN returns a number from 0 to n-1, from a sequence that every run repeats.
func IntN(n int) int {
	if active == nil {
		return 0
	}
	return rand.New(&active.random).IntN(n)
}

// Yield lets the schedule switch threads. Outside a run it does nothing.
func Yield() { Await(nil) }

// Await is Yield, but the caller goes on only when ready returns true. ready
// must not yield.
func Await(ready func() bool) {
	if r := active; r != nil {
		r.current.waitFor = ready
		r.schedule()
	}
}

// AtRest has check run once every thread has ended.
func AtRest(check func()) { active.atRest = append(active.atRest, check) }

// Local returns this run's value for key, so that globals can start afresh.
func Local[T any](key any) *T {
	if active.locals == nil {
		active.locals = map[any]any{}
	}
	if active.locals[key] == nil {
		active.locals[key] = new(T)
	}
	return active.locals[key].(*T)
}

func (r *run) schedule() {
	self := r.current
	r.listOptions()
	if len(r.options) == 0 && r.jump() {
		r.listOptions()
	}
	if r.step++; len(r.options) == 0 || r.step > stepLimit {
		r.over <- r.verdict()
		if !self.ended {
			select {} // a stuck thread cannot be unwound: its deferred calls would wait too
		}
		return
	}

	usual := r.usual()
	next := r.threads[r.choose(r.step, usual, r.options)]
	if next.id != usual {
		r.taken = append(r.taken, Switch{r.step, next.id})
	}
	self.passing = false
	if next.stuck {
		next.stuck, r.idleJumps = false, 0
	}
	if next != self {
		ended := self.ended
		r.resume(next)
		if ended {
			return
		}
		<-self.turn
	}
	if r.log != nil {
		fmt.Fprintf(r.log, "%5d  thread %d  %s\n", r.step, self.id, site())
	}
}

func (r *run) listOptions() {
	r.options = r.options[:0]
	for _, t := range r.threads {
		if !t.ended && (t.waitFor == nil || t.waitFor()) {
			r.options = append(r.options, t.id)
		}
	}
}

func (r *run) usual() int {
	i, canGoOn := slices.BinarySearch(r.options, r.current.id)
	switch {
	case !canGoOn:
		return r.options[0]
	case r.current.passing:
		return r.options[(i+1)%len(r.options)]
	}
	return r.current.id
}

func (r *run) verdict() error {
	if r.step > stepLimit {
		return fmt.Errorf("livelock: still running after %d steps", stepLimit)
	}
	if i := slices.IndexFunc(r.threads, func(t *thread) bool { return !t.ended && t.timer == nil }); i >= 0 {
		return fmt.Errorf("deadlock: thread %d waits, and no thread can run", i)
	}
	return nil
}

// site returns the place in the code under test that yielded.
func site() string {
	for skip := 2; ; skip++ {
		_, file, line, ok := runtime.Caller(skip)
		dir := filepath.Base(filepath.Dir(file))
		if !ok || dir != "shim" && (dir != "explore" || strings.HasSuffix(file, "_test.go")) {
			return fmt.Sprintf("%s/%s:%d", dir, filepath.Base(file), line)
		}
	}
}
