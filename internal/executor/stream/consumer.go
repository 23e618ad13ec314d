package stream

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/magpie/magpie/internal/executor"
	"github.com/magpie/magpie/internal/sched/shim"
)

// put takes an item from the source, and reports whether to read another.
func (s *Stream[T, U]) put(item T) bool {
	b := s.open
	if len(b.in) == cap(b.in) {
		b.in = slices.Grow(b.in, max(1, s.size))
	}
	b.in = append(b.in, item)
	if len(b.in) < s.size && !s.late.Load() {
		return true
	}
	return s.makeRoom()
}

// makeRoom posts the open batch, and yields results until there is room for another.
// After a slow read it waits a little for all of them, since the next may be slow too.
func (s *Stream[T, U]) makeRoom() bool {
	if s.attend() && s.patience > 0 && !s.attentive {
		var expired shim.Bool
		timer := shim.AfterFunc(s.patience, func() {
			expired.Store(true)
			s.wake()
		})
		defer timer.Stop()
		for s.wantsMore() && s.held > 0 && !expired.Load() {
			s.await()
			s.attend()
		}
	}
	for s.wantsMore() && s.held >= s.window {
		s.await()
		s.attend()
	}
	return s.wantsMore()
}

func (s *Stream[T, U]) wantsMore() bool { return !s.ended && !s.doomed }

// attend does all that the consumer can without waiting: it gives the open batch to the
// workers, and yields the runs that are ready. It reports whether the stream wants more items.
func (s *Stream[T, U]) attend() bool {
	var r run[T, U]
	var took time.Duration
	if len(s.open.in) > 0 && s.wantsMore() {
		r, took = s.closeBatch()
	}
	width := s.config.Crew.Width()

	s.mu.Lock()
	if s.patience = 0; took >= slowRead && s.busy+len(s.waiting) == 0 && s.mapping.of(r.hi) < took/patienceShare {
		s.patience = took / patienceShare
	}
	if r.hi > 0 {
		s.offer(r)
	}
	s.news.Store(false)
	s.late.Store(false)
	s.collected, s.ready = s.ready, s.collected[:0]
	s.doomed, s.ended = s.failedAt < math.MaxInt64, s.ended || s.aborted
	s.width, s.resting = width, false
	if s.resize(); s.size > 1 {
		s.startTimer()
	}
	s.unlock(s.config.Consumer)
	return s.deliver()
}

// closeBatch returns the open batch as a run, with the time that it took to read, and opens another.
func (s *Stream[T, U]) closeBatch() (_ run[T, U], took time.Duration) {
	b, n, now := s.open, len(s.open.in), shim.Now()
	b.out, b.first, b.unyielded = slices.Grow(b.out, n)[:n], s.read, n
	s.read += int64(n)
	s.held += n
	took, s.openedAt = now-s.openedAt, now
	s.reading.add(n, took)
	if s.spare == nil {
		s.spare = new(batch[T, U])
	}
	s.open, s.spare = s.spare, s.spare.next
	return run[T, U]{batch: b, hi: n}, took
}

// deliver yields the runs collected, and reports whether the stream wants more items.
func (s *Stream[T, U]) deliver() bool {
	for i := 0; i < len(s.collected) && !s.ended; i++ {
		s.ended = !s.yieldRun(&s.collected[i])
	}
	clear(s.collected)
	s.collected = s.collected[:0]
	if s.cancelled() {
		s.ended = true
	}
	if s.size = min(s.size, s.window-s.held); !s.wantsMore() {
		s.size = 0
	}
	return s.wantsMore()
}

func (s *Stream[T, U]) cancelled() bool {
	if s.ctx.Err() == nil {
		return false
	}
	if s.err == nil {
		s.err = executor.ContextError(s.ctx)
	}
	return true
}

// yieldAll reports whether the stream goes on.
func (s *Stream[T, U]) yieldAll(results []U) bool {
	for _, result := range results {
		if s.canEnd && s.cancelled() {
			return false
		}
		if !s.yield(result, nil) {
			s.unwanted = true
			return false
		}
	}
	return true
}

// yieldEarly yields results of a run that the consumer is mapping, up to that position.
func (s *Stream[T, U]) yieldEarly(results []U, end int64) bool {
	s.inYield = true
	s.ended = !s.yieldAll(results)
	s.inYield, s.yielded = false, end
	return !s.ended
}

// yieldRun reports whether the stream goes on.
func (s *Stream[T, U]) yieldRun(r *run[T, U]) bool {
	results := r.out[r.lo:r.hi]
	if r.err != nil {
		results = results[:len(results)-1]
	}
	if early := max(0, s.yielded-r.position()); !s.yieldAll(results[min(early, int64(len(results))):]) {
		return false
	}
	if r.err != nil {
		if s.cancelled() {
			return false
		}
		if r.fatal {
			s.err = r.err
			return false
		}
		if s.unwanted = !s.yieldError(r.err, false); s.unwanted {
			return false
		}
	}
	s.retire(r)
	return true
}

// retire frees the window and the memory of a run that has been yielded.
func (s *Stream[T, U]) retire(r *run[T, U]) {
	items := r.in[r.lo:r.hi]
	if s.recycle != nil {
		for _, item := range items {
			s.recycle(item)
		}
	}
	clear(items)
	clear(r.out[r.lo:r.hi])
	s.held -= len(items)
	if r.unyielded -= len(items); r.unyielded == 0 {
		r.in, r.out = r.in[:0], r.out[:0]
		r.next, s.spare = s.spare, r.batch
	}
}

// await returns when there may be something to collect.
func (s *Stream[T, U]) await() {
	for i := 0; s.soon && i < polls; i++ {
		if s.news.Load() {
			return
		}
	}
	start := shim.Now()
	s.idle(nil)
	s.openedAt += shim.Now() - start
}

func (s *Stream[T, U]) rest(wait func()) {
	if s.unwatch == nil {
		s.unwatch = context.AfterFunc(s.config.Calls, s.wake)
	}
	s.config.Crew.Rest(wait)
}

func (s *Stream[T, U]) help() bool     { return s.config.Help != nil && s.config.Help() }
func (s *Stream[T, U]) abandon()       { s.ended, s.unwanted = true, true }
func (s *Stream[T, U]) batching() bool { return len(s.open.in) > 0 }
