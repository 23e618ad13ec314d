package executor

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"runtime"
	"sync"

	"github.com/magpie/magpie/internal/executor/lifetime"
)

// NewCompute is New for a compute pool, whose continuations have a second executor, and
// so places and a queue of their own.
func NewCompute(c Config) *Executor {
	c.compute = true
	e := New(c)
	e.continuations = New(c)
	return e
}

// parts returns the executors of e's pool.
func (e *Executor) parts() []*Executor {
	if e.continuations == e {
		return []*Executor{e}
	}
	return []*Executor{e, e.continuations}
}

// ForContinuation says where and how to submit, later, a continuation that is being
// added now. One that an outsider adds after the close is new work.
func (e *Executor) ForContinuation(ctx context.Context) (*Executor, Mode) {
	if e = e.continuations; e.closed.Load() && !Behind(ctx, e.isKin) {
		return e.ForTimer(), Timer
	}
	return e, Continuation
}

// ForTimer returns the executor for new work that has no caller to run on. While a family
// shuts down, a compute pool takes that in its annex, so that steady traffic cannot hold
// the shutdown up.
func (e *Executor) ForTimer() *Executor {
	if e.annex != nil && e.closed.Load() {
		return e.annex
	}
	return e
}

// A worker runs the tasks of many submitters, but a goroutine must stay within its
// testing/synctest bubble. A test makes its own pools inside its bubble. The one
// pool that all tests share has an executor for each bubble instead.
type bubbles struct {
	mu        sync.Mutex
	executors map[uint64]*Executor
}

// forCaller returns the executor for the caller's bubble, or e outside any.
func (e *Executor) forCaller() *Executor {
	if !lifetime.InBubble() {
		return e
	}
	// The runtime names a bubble only in the first line of a stack trace.
	var trace [128]byte
	var id uint64
	_, rest, _ := bytes.Cut(trace[:runtime.Stack(trace[:], false)], []byte("synctest bubble "))
	_, _ = fmt.Sscan(string(rest), &id)

	b := e.bubbles
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.executors[id] == nil {
		maps.DeleteFunc(b.executors, func(old uint64, e *Executor) bool { return old+keptBubbles < id && e.Stats().Workers == 0 })
		b.executors[id] = NewCompute(e.config)
	}
	return b.executors[id]
}

// ShareAmongBubbles is for the executor of the default pool, before its first task.
func (e *Executor) ShareAmongBubbles() { e.bubbles = &bubbles{executors: map[uint64]*Executor{}} }
