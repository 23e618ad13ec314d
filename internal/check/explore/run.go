// Package explore runs a small concurrent scenario under many schedules.
//
// The scenario's threads are goroutines of which only one runs at a time. Under
// the explore build tag, package shim calls Yield before each atomic operation
// and lock, and there a schedule may switch threads.
package explore

import (
	"fmt"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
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
}

type thread struct {
	id      int
	turn    chan struct{}
	waitFor func() bool // nil if the thread can run
	ended   bool
}

// active is the run in progress. Threads take turns, so it needs no lock.
var active *run

func (r *run) execute(scenario func()) error {
	r.over = make(chan error)
	active = r
	Go(scenario)
	r.current = r.threads[0]
	r.current.turn <- struct{}{}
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
func Go(f func()) {
	r := active
	t := &thread{id: len(r.threads), turn: make(chan struct{}, 1)}
	r.threads = append(r.threads, t)
	go func() {
		<-t.turn
		if err := failureOf(f); err != nil {
			r.over <- err
			return
		}
		t.ended = true
		r.schedule()
	}()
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
	r.options = r.options[:0]
	for _, t := range r.threads {
		if !t.ended && (t.waitFor == nil || t.waitFor()) {
			r.options = append(r.options, t.id)
		}
	}
	if r.step++; len(r.options) == 0 || r.step > stepLimit {
		r.over <- r.verdict()
		if !self.ended {
			select {} // a stuck thread cannot be unwound: its deferred calls would wait too
		}
		return
	}

	usual := r.options[0]
	if slices.Contains(r.options, self.id) {
		usual = self.id
	}
	next := r.threads[r.choose(r.step, usual, r.options)]
	if next.id != usual {
		r.taken = append(r.taken, Switch{r.step, next.id})
	}
	if next != self {
		r.current = next
		ended := self.ended
		next.turn <- struct{}{}
		if ended {
			return
		}
		<-self.turn
	}
	if r.log != nil {
		fmt.Fprintf(r.log, "%5d  thread %d  %s\n", r.step, self.id, site())
	}
}

func (r *run) verdict() error {
	if r.step > stepLimit {
		return fmt.Errorf("livelock: still running after %d steps", stepLimit)
	}
	if i := slices.IndexFunc(r.threads, func(t *thread) bool { return !t.ended }); i >= 0 {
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
