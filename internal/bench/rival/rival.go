// Package rival holds the ways of forking that work stealing is measured against.
// They share forkjoin.Join's shape, so a workload pays the same for calls under each.
package rival

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// A Worker is a task's handle on the strategy that runs it.
type Worker struct {
	// admit returns the workers for the two halves of a fork, or nil to run both in place.
	admit func(*Worker) (here, there *Worker)
	// fork runs both functions, perhaps at once.
	fork func(here, there func())
}

// Join returns f(a) and f(b), computed in parallel if w's strategy says so.
func Join[A any](w *Worker, f func(*Worker, A) int64, a, b A) (int64, int64) {
	if here, there := w.admit(w); here != nil {
		return joinApart(here, there, f, a, b)
	}
	return f(w, a), f(w, b)
}

// joinApart keeps its closures, which allocate, out of the path that forks nothing.
func joinApart[A any](here, there *Worker, f func(*Worker, A) int64, a, b A) (x, y int64) {
	here.fork(func() { x = f(here, a) }, func() { y = f(there, b) })
	return x, y
}

// A Strategy runs a recursion on a number of workers.
type Strategy struct {
	Name string
	Run  func(workers int, recursion func(*Worker) int64) int64
}

// GoPerFork names the one strategy that cannot limit how many tasks sleep at once.
const GoPerFork = "go-per-fork"

// Strategies lists them all.
func Strategies() []Strategy {
	return []Strategy{
		{GoPerFork, goPerFork},
		{"go-when-free", goWhenFree},
		{"static-split", staticSplit},
		{"shared-queue", sharedQueue},
	}
}

// CountForks runs the recursion serially and returns how many times it forks.
func CountForks(recursion func(*Worker) int64) (forks int64) {
	recursion(&Worker{admit: func(*Worker) (_, _ *Worker) {
		forks++
		return nil, nil
	}})
	return forks
}

// MaxGoroutines caps the goroutines that go-per-fork keeps alive. Go does not run
// them depth first, so without a cap their stacks would grow in number with the forks.
const MaxGoroutines = 100_000

// goPerFork leaves all scheduling to Go, whose worker count is GOMAXPROCS.
func goPerFork(workers int, recursion func(*Worker) int64) int64 {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(min(workers, runtime.GOMAXPROCS(0))))
	return recursion(&Worker{fork: onGoroutine, admit: func(w *Worker) (_, _ *Worker) {
		if runtime.NumGoroutine() >= MaxGoroutines {
			return nil, nil
		}
		return w, w
	}})
}

// goWhenFree starts a goroutine only while fewer than workers are computing.
func goWhenFree(workers int, recursion func(*Worker) int64) int64 {
	var free atomic.Int64
	free.Store(int64(workers - 1))
	return recursion(&Worker{
		admit: func(w *Worker) (_, _ *Worker) {
			if n := free.Load(); n > 0 && free.CompareAndSwap(n, n-1) {
				return w, w
			}
			return nil, nil
		},
		fork: func(here, there func()) {
			// The half that ends first frees a core; the other passes its core to the parent.
			var oneEnded atomic.Bool
			end := func() {
				if !oneEnded.Swap(true) {
					free.Add(1)
				}
			}
			onGoroutine(func() { here(); end() }, func() { there(); end() })
		},
	})
}

// staticSplit gives each half of a fork half of the workers, until each has one.
func staticSplit(workers int, recursion func(*Worker) int64) int64 { return recursion(team(workers)) }

func team(size int) *Worker {
	var here, there *Worker
	if size > 1 {
		here, there = team(size-size/2), team(size/2)
	}
	return &Worker{fork: onGoroutine, admit: func(*Worker) (_, _ *Worker) { return here, there }}
}

func onGoroutine(here, there func()) {
	var done sync.WaitGroup
	done.Go(there)
	here()
	done.Wait()
}
