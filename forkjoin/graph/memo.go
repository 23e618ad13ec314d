package graph

import (
	"context"
	"errors"
	"hash/maphash"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/sched"
)

var errGoexit = errors.New("graph: a Memo's function called runtime.Goexit")

// Memo remembers the results of a function that may itself call [Memo.Get], and
// fork. It is safe for concurrent use, by any number of jobs, and keeps every result
// for as long as it is kept itself.
type Memo[K comparable, V any] struct {
	f     func(*forkjoin.Worker, K) (V, error)
	table table[K, V]
}

// A failure is how a computation ended, if not in success.
type failure struct {
	err       error
	panicked  bool // with err
	forgotten bool // err was only the end of its job, so the next Get computes the key anew
}

// NewMemo returns a Memo of f. Keys are equal as in a map.
func NewMemo[K comparable, V any](f func(*forkjoin.Worker, K) (V, error)) *Memo[K, V] {
	return &Memo[K, V]{f: f, table: table[K, V]{seed: maphash.MakeSeed()}}
}

// Get returns the result of the Memo's function for key. The first Get of a key
// calls the function, with its own w. Others wait for it meanwhile, as in
// [forkjoin.Worker.Block], so they cost the pool no core. All of them, and all
// later ones, return the same value and error, or panic with the same
// [*forkjoin.PanicError].
//
// A Get whose wait could never end, because key needs the key that is asking,
// returns a [*CycleError]. That holds across workers, jobs and Memos. It cannot
// see that the function waits for a plain goroutine or a future, so a cycle through
// one of those lasts until the waiting Get's job ends. Pass them w.Context().
//
// Once w's job has failed or been cancelled, Get neither computes nor waits, and
// returns the job's error for any key that is not done. If the function passes that
// error on, it is not remembered, so one job's end does not spoil a key for others.
func (m *Memo[K, V]) Get(w *forkjoin.Worker, key K) (value V, err error) {
	core := sched.Core(w)
	s, hash := m.table.shardOf(key)
	for {
		_, e := s.find(key, hash)
		if e != nil {
			other := e.computation.Load()
			if other == nil {
				return e.value, nil
			}
			if err := other.await(core); err != nil {
				return value, err
			}
			if other.failure == nil || !other.failure.forgotten {
				return e.value, other.failure.raise()
			}
		}
		if err := sched.ErrNow(core); err != nil {
			return value, err
		}
		own := newComputation(core)
		if e = s.replace(key, hash, e, own); e != nil {
			m.compute(w, e, own)
			return e.value, own.failure.raise()
		}
	}
}

// compute fills in e. It stops a panic, which Get raises again once this part of
// the stack is gone; that keeps a panic through a deep recursion linear in its depth.
func (m *Memo[K, V]) compute(w *forkjoin.Worker, e *entry[K, V], c *computation) {
	core, returned := sched.Core(w), false
	c.begin(core)
	defer func() {
		if !returned {
			c.failure = &failure{err: errGoexit}
			if recovered := recover(); recovered != nil {
				c.failure = &failure{err: sched.NewPanicError(recovered), panicked: true}
			}
		}
		c.finish(core)
	}()
	var err error
	if e.value, err = m.f(w, e.key); err == nil {
		e.computation.Store(nil)
	} else {
		c.failure = &failure{err: err, forgotten: isJobsEnd(err, core)}
	}
	returned = true
}

// isJobsEnd reports whether err only says that w's job has ended.
func isJobsEnd(err error, w *sched.Worker) bool {
	end := sched.ErrNow(w)
	return end != nil && (errors.Is(err, end) || errors.Is(err, context.Canceled))
}

// raise panics as the computation did, or returns its error. f may be nil.
func (f *failure) raise() error {
	switch {
	case f == nil:
		return nil
	case f.panicked:
		panic(f.err)
	}
	return f.err
}
