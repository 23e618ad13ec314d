package forkjoin

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sched/shim"
)

const (
	batchesPerWorker = 4
	largestBatch     = 256
	clockEvery       = 8 // items read into a batch
	slowSourceFactor = 16
)

// Stream returns f of each item of seq, computed in parallel and yielded in
// order. It holds a bounded number of items at a time; see [Window].
//
// An error from f is yielded in its item's place and ends the stream, as does
// ctx's error when ctx ends. However the loop over the stream ends, by a break, an
// error or a panic, the context that f was given is cancelled and the calls under
// way are waited for.
//
// seq is read on the goroutine that ranges over the stream, so nothing is yielded
// while seq waits, and seq must not wait for a result.
func Stream[T, U any](ctx context.Context, seq iter.Seq[T], f func(context.Context, T) (U, error), opts ...Option) iter.Seq2[U, error] {
	all := configOf(opts)
	return func(yield func(U, error) bool) {
		cfg := all
		sched.Enter(ctx, &cfg, func(w *sched.Worker) {
			s := &stream[T, U]{f: f, outer: ctx, yield: yield, w: w, size: 1}
			s.window = cmp.Or(all.Window, batchesPerWorker*largestBatch*w.Width())
			s.ctx, s.cancel = context.WithCancel(ctx)
			if cfg.In != nil {
				defer context.AfterFunc(w.Context(), s.cancel)()
			}
			err := sched.Scope(w, func(g *sched.Group) error {
				defer s.cancel()
				defer g.Stop()
				s.group = g
				return s.pump(seq)
			})
			if err != nil && !s.brokeOff {
				var zero U
				yield(zero, err)
			}
		})
	}
}

// Stream2 is [Stream] for a sequence of pairs. If the second of each pair is an
// error, have f return it.
func Stream2[K, V, U any](ctx context.Context, seq iter.Seq2[K, V], f func(context.Context, K, V) (U, error), opts ...Option) iter.Seq2[U, error] {
	type pair struct {
		k K
		v V
	}
	pairs := func(yield func(pair) bool) {
		seq(func(k K, v V) bool { return yield(pair{k, v}) })
	}
	return Stream(ctx, pairs, func(ctx context.Context, p pair) (U, error) { return f(ctx, p.k, p.v) }, opts...)
}

// A stream is one pass over a sequence.
type stream[T, U any] struct {
	f      func(context.Context, T) (U, error)
	ctx    context.Context // f's
	cancel context.CancelFunc

	mu         sync.Mutex
	unfinished []*batch[T, U] // from the oldest batch that is still being mapped

	// The rest is the consumer's alone.
	outer    context.Context
	yield    func(U, error) bool
	w        *sched.Worker
	group    *sched.Group
	window   int
	size     int            // items that the next batch should hold
	held     int            // items in flight
	flight   []*batch[T, U] // oldest first
	spare    *batch[T, U]
	lastMap  time.Duration // how long the last batch yielded took to map
	brokeOff bool          // the consumer must not be called again
}

// A batch is a run of items that one task maps.
type batch[T, U any] struct {
	stream           *stream[T, U]
	in               []T
	out              []U // shorter than in if the task ended early
	err              error
	reading, mapping time.Duration
	finished         bool        // under the stream's lock
	ready            atomic.Bool // the fields above are the consumer's again
	wait             sync.WaitGroup
}

// pump reads, dispatches and yields until the input or the stream ends.
func (s *stream[T, U]) pump(seq iter.Seq[T]) error {
	if err := s.outer.Err(); err != nil {
		return err
	}
	b, start := s.newBatch(), shim.Now()
	for item := range seq {
		b.in = append(b.in, item)
		// A source that slows down must not be waited on for a whole batch.
		if n := len(b.in); n < s.size && (n%clockEvery != 0 || shim.Now()-start < sched.ChunkTime) {
			continue
		}
		reading := shim.Now() - start
		b.reading = reading
		s.dispatch(b)
		// When the source is far slower than f, reading ahead only delays results.
		slowSource := s.lastMap > 0 && reading > slowSourceFactor*max(s.lastMap, sched.ChunkTime)
		if slowSource {
			s.size = 1
		}
		for len(s.flight) > 0 && (slowSource || s.full() || s.flight[0].ready.Load()) {
			if more, err := s.yieldOldest(); !more {
				return err
			}
		}
		if err := s.outer.Err(); err != nil {
			return err
		}
		b, start = s.newBatch(), shim.Now()
	}
	if len(b.in) > 0 {
		s.dispatch(b)
	}
	for len(s.flight) > 0 {
		if more, err := s.yieldOldest(); !more {
			return err
		}
	}
	// A sequence that watches the context may have ended early because of it.
	return s.outer.Err()
}

func (s *stream[T, U]) full() bool {
	return len(s.flight) >= batchesPerWorker*s.w.Width() || s.held+s.size > s.window
}

func (s *stream[T, U]) newBatch() *batch[T, U] {
	b := s.spare
	if s.spare = nil; b == nil {
		b = &batch[T, U]{stream: s}
	}
	return b
}

func (s *stream[T, U]) dispatch(b *batch[T, U]) {
	b.wait.Add(1)
	s.held += len(b.in)
	s.flight = append(s.flight, b)
	s.mu.Lock()
	b.finished = false
	s.unfinished = append(s.unfinished, b)
	s.mu.Unlock()
	s.group.Go(s.w, b)
}

// yieldOldest yields the oldest batch's results, mapping batches itself until
// those are ready. It reports whether the stream goes on.
func (s *stream[T, U]) yieldOldest() (more bool, err error) {
	b := s.flight[0]
	for !b.ready.Load() {
		if s.group.Stopped() {
			return false, nil // Scope reports why
		}
		if !s.group.RunOldest(s.w) && !sched.Spin(s.w, b.ready.Load) {
			break
		}
	}
	b.wait.Wait()

	for _, result := range b.out {
		if err := s.outer.Err(); err != nil {
			return false, err
		}
		if s.brokeOff = !s.yield(result, nil); s.brokeOff {
			return false, nil
		}
	}
	if len(b.out) < len(b.in) {
		return false, b.cause()
	}
	s.retire(b)
	return true, nil
}

// retire sizes the batches to come by the oldest one, and keeps that for reuse.
func (s *stream[T, U]) retire(b *batch[T, U]) {
	s.flight[0] = nil
	s.flight = s.flight[1:]
	s.held -= len(b.in)
	s.lastMap = max(1, b.mapping)
	largest := max(1, min(largestBatch, s.window/(batchesPerWorker*s.w.Width())))
	s.size = min(sched.Allowance(len(b.in), b.reading+b.mapping), largest)
	clear(b.in)
	clear(b.out)
	b.in, b.out = b.in[:0], b.out[:0]
	b.ready.Store(false)
	s.spare = b
}

// Run maps the batch. An error waits its turn in the batch; a panic ends the
// stream at once.
func (b *batch[T, U]) Run(*sched.Worker) error {
	s, start, returned := b.stream, shim.Now(), false
	defer func() {
		if !returned {
			s.cancel()
		}
		b.mapping = shim.Now() - start
		s.finish(b)
		b.ready.Store(true)
		b.wait.Done()
	}()
	defer sched.WrapPanic()
	out, err := b.out, error(nil)
	for i := 0; i < len(b.in) && err == nil && s.ctx.Err() == nil; i++ {
		var result U
		if result, err = s.f(s.ctx, b.in[i]); err == nil {
			out = append(out, result)
		}
	}
	b.out, b.err, returned = out, err, true
	return nil
}

// finish cancels the later calls of f once an error is the next thing to yield.
// The consumer cannot, because it may be inside one of them.
func (s *stream[T, U]) finish(b *batch[T, U]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	b.finished = true
	for len(s.unfinished) > 0 && s.unfinished[0].finished {
		if s.unfinished[0].err != nil {
			s.cancel()
		}
		s.unfinished = slices.Delete(s.unfinished, 0, 1)
	}
}

func (b *batch[T, U]) cause() error {
	if b.err != nil {
		return b.err
	}
	return b.stream.ctx.Err()
}
