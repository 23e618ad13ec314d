package stream

import (
	"cmp"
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

// makeRoom posts the open buffer, and yields results until there is room for another.
// After a slow read it waits a little for all of them, since the next may be slow too.
func (s *Stream[T, U]) makeRoom() bool {
	if s.catchUp() && s.resultWait > 0 && !s.sourceCatchesUp {
		var expired shim.Bool
		timer := shim.AfterFunc(s.resultWait, func() {
			expired.Store(true)
			s.wake()
		})
		defer timer.Stop()
		for s.phase == active && s.held > 0 && !expired.Load() {
			s.await()
			s.catchUp()
		}
	}
	for s.phase == active && s.held >= s.window {
		s.await()
		s.catchUp()
	}
	return s.phase == active
}

func (s *Stream[T, U]) reach(p phase) { s.phase = max(s.phase, p) }

// catchUp does all that the consumer can without waiting: it posts the open buffer, and
// yields the runs that are ready. It reports whether the stream wants more items.
func (s *Stream[T, U]) catchUp() bool {
	s.exchange()
	for i := 0; i < len(s.collected) && s.phase < ended; i++ {
		s.yieldRun(&s.collected[i])
	}
	clear(s.collected)
	s.noticeCancellation()
	if s.size = min(s.size, s.window-s.held); s.phase != active {
		s.size = 0
	}
	return s.phase == active
}

// exchange is the consumer's turn at the lock: it posts the open buffer, and collects the ready runs.
func (s *Stream[T, U]) exchange() {
	var r run[T, U]
	var took time.Duration
	if s.hasUnposted() && s.phase == active {
		r, took = s.closeBuffer()
	}
	width := s.config.Crew.Width()

	s.mu.Lock()
	defer s.unlock(s.config.Consumer)
	s.resultWait = 0
	if took >= slowRead && s.busy+len(s.waiting) == 0 && s.mapping.of(r.hi) < took/waitDivisor {
		s.resultWait = took / waitDivisor
	}
	if r.hi > 0 {
		s.enqueue(r)
	}
	s.news.Store(false)
	s.late.Store(false)
	s.collected, s.ready = s.ready, s.collected[:0]
	if s.aborted {
		s.reach(ended)
	} else if s.failedAt < math.MaxInt64 {
		s.reach(draining)
	}
	s.width, s.resting = width, false
	if s.resize(); s.size > 1 {
		s.startTimer()
	}
}

// closeBuffer returns the open buffer as a run, with the time that it took to read, and opens another.
func (s *Stream[T, U]) closeBuffer() (_ run[T, U], took time.Duration) {
	b, n, now := s.open, len(s.open.in), shim.Now()
	b.out, b.first, b.unyielded = slices.Grow(b.out, n)[:n], s.posted, n
	s.posted += int64(n)
	s.held += n
	took, s.openedAt = now-s.openedAt, now
	s.reading.add(n, took)
	if s.spare == nil {
		s.spare = new(buffer[T, U])
	}
	s.open, s.spare = s.spare, s.spare.next
	return run[T, U]{buffer: b, hi: n}, took
}

// noticeCancellation ends the stream if its context has ended, and reports whether it has.
func (s *Stream[T, U]) noticeCancellation() bool {
	if s.ctx.Err() == nil {
		return false
	}
	s.reach(ended)
	s.err = cmp.Or(s.err, executor.ContextError(s.ctx))
	return true
}

// yieldAll reports whether the stream goes on.
func (s *Stream[T, U]) yieldAll(results []U) bool {
	for _, result := range results {
		if s.canEnd && s.noticeCancellation() {
			return false
		}
		if !s.yield(result, nil) {
			s.reach(unwanted)
			return false
		}
	}
	return true
}

// yieldEarly is yieldAll for results of a run that the consumer is mapping, up to that position.
func (s *Stream[T, U]) yieldEarly(results []U, end int64) bool {
	s.inYield = true
	goesOn := s.yieldAll(results)
	s.inYield, s.yieldedEarly = false, end
	return goesOn
}

func (s *Stream[T, U]) yieldRun(r *run[T, U]) {
	results := r.out[r.lo:r.hi]
	if r.err != nil {
		results = results[:len(results)-1]
	}
	yielded := min(max(0, s.yieldedEarly-r.position()), int64(len(results)))
	switch {
	case !s.yieldAll(results[yielded:]):
	case r.err != nil && s.noticeCancellation():
	case r.fatal:
		s.phase, s.err = ended, r.err
	case r.err != nil && !s.yieldError(r.err, false):
		s.reach(unwanted)
	default:
		s.retire(r)
	}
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
		r.next, s.spare = s.spare, r.buffer
	}
}

// await returns when there may be something to collect.
func (s *Stream[T, U]) await() {
	start := shim.Now()
	s.idle(s.sleep)
	s.openedAt += shim.Now() - start
}

func (s *Stream[T, U]) rest(wait func()) {
	if s.unwatch == nil {
		s.unwatch = context.AfterFunc(s.config.Calls, s.wake)
	}
	s.config.Crew.Rest(wait)
}

func (s *Stream[T, U]) mapOne() bool      { return s.config.MapOne != nil && s.config.MapOne() }
func (s *Stream[T, U]) abandon()          { s.reach(unwanted) }
func (s *Stream[T, U]) hasUnposted() bool { return len(s.open.in) > 0 }
