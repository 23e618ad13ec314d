package executor

import (
	"bytes"
	"fmt"
	"maps"
	"runtime"
	"sync"

	"github.com/magpie/magpie/internal/executor/lifetime"
)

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
