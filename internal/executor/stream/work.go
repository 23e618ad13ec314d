package stream

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"golang.org/x/sys/cpu"

	"github.com/magpie/magpie/internal/executor"
	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sched/shim"
)

// shared is what the consumer, the workers and the timer share, under the stream's lock.
type shared[T, U any] struct {
	waiting []run[T, U]         // by position
	claims  []*claim[T, U]      // the runs of several items that are being mapped
	early   map[int64]run[T, U] // mapped before their turn, by position
	ready   []run[T, U]         // in the order of yielding
	turn    int64               // the position of the next run to be ready
	mapping cost                // of an item

	width   int
	hired   int  // workers that the crew has been asked for, and that have not left
	busy    int  // workers that hold a run
	resting bool // the consumer is asleep or about to be, so one more worker may be hired

	failedAt int64 // the position of the earliest error that ends the stream
	realErr  error // the first such error that is not a context's
	aborted  bool  // by Abort, with abortErr
	abortErr error

	over           bool // nothing more becomes ready
	callsCancelled bool // as follows from that

	timer   *shim.Timer
	ticking bool // the timer is set
}

// A claim is a worker's hold on a run. The worker adds to started before each
// item, so the timer can take back the rest even while that item runs.
type claim[T, U any] struct {
	run[T, U] // under the lock
	since     time.Duration
	started   shim.Int32 // the index after the item under way, or negative once the rest is taken back
	_         cpu.CacheLinePad
}

// unlock releases the lock, and then acts on the state that it leaves: it cancels the calls
// of a stream that is over, hires workers for the waiting runs, and wakes the consumer.
func (s *Stream[T, U]) unlock(by *sched.Worker) {
	// A consumer that maps is busy without being hired. There are never more hires than
	// waiting runs, so there are none once the stream is over, when its crew may be gone.
	idle := max(0, s.hired-s.busy)
	hires := max(0, min(s.mostHired()-s.hired, len(s.waiting)-idle))
	s.hired += hires
	mustCancel, cause := s.over && !s.callsCancelled, cmp.Or(s.abortErr, s.realErr)
	s.callsCancelled = s.over
	coresTaken := by != nil && s.busy >= s.width
	s.mu.Unlock()

	if mustCancel {
		s.config.Cancel(cause)
	}
	for range hires {
		s.config.Crew.Hire(by)
	}
	if s.news.Load() && s.bell.ring() && coresTaken {
		// Otherwise the consumer waits for a core until the workers run out of items,
		// which makes a stream of 1 µs items 10% to 20% slower.
		shim.Gosched()
	}
}

// mostHired leaves a place for a consumer that maps.
func (s *Stream[T, U]) mostHired() int {
	if s.config.MapOne != nil && !s.resting {
		return s.width - 1
	}
	return s.width
}

// enqueue adds consecutive runs to those waiting, unless their results can never be yielded.
func (s *Stream[T, U]) enqueue(runs ...run[T, U]) {
	if len(runs) == 0 || s.over || runs[0].position() > s.failedAt {
		return
	}
	s.waiting = slices.Insert(s.waiting, s.waitingBefore(runs[0].position()), runs...)
}

func (b *shared[T, U]) waitingBefore(position int64) int {
	n, _ := slices.BinarySearchFunc(b.waiting, position, func(r run[T, U], p int64) int { return cmp.Compare(r.position(), p) })
	return n
}

func (b *shared[T, U]) takeOldest() run[T, U] {
	r := b.waiting[0]
	b.waiting[0] = run[T, U]{}
	if len(b.waiting) == 1 {
		b.waiting = b.waiting[:0] // keeps the array, which saves 6% with a window of one item
	} else {
		b.waiting = b.waiting[1:]
	}
	return r
}

// Work maps waiting runs with f, oldest first, until none is left or it has been
// at work for longer than atMost. With 0 it maps one run at most. It returns
// whether it mapped any, and the error of the last item. If f does not return,
// the stream is aborted.
func (s *Stream[T, U]) Work(ctx context.Context, by *sched.Worker, f func(context.Context, T) (U, error), atMost time.Duration) (mapped bool, err error) {
	byConsumer, returned := s.config.MapOne != nil && by == s.config.Consumer, false
	defer func() {
		if returned {
			return
		}
		// The scheduler wraps the panics of other workers, and nobody those of the loop's body.
		if s.Abort(nil); byConsumer && !s.inYield {
			if recovered := recover(); recovered != nil {
				panic(sched.NewPanicError(recovered))
			}
		}
	}()
	now := shim.Now()
	deadline := now + atMost
	s.mu.Lock()
	allowed, yielding := true, byConsumer && !s.config.KeepsPlace
	if yielding {
		allowed = s.consumerMayMap()
		s.resting = !allowed
	}
	for allowed && len(s.waiting) > 0 {
		r, start := s.takeOldest(), now
		c := s.claim(r, start)
		s.busy++
		s.unlock(by)
		var end int
		end, err = s.mapRun(ctx, c, r, f, yielding)
		mapped, now = true, shim.Now()
		s.mu.Lock()
		if s.busy--; c != nil {
			r = c.run
			s.claims = slices.DeleteFunc(s.claims, func(other *claim[T, U]) bool { return other == c })
		}
		if end == cancelled {
			s.stop()
		} else {
			s.mapping.add(end-r.lo, now-start)
			s.settle(r, end, err, !s.config.KeepGoing)
		}
		allowed = now < deadline
	}
	s.unlock(by)
	returned = true
	return mapped, err
}

// consumerMayMap reports whether the oldest waiting run may be as slow as it likes: the
// consumer can read no further, and has nothing to yield before it.
func (s *Stream[T, U]) consumerMayMap() bool {
	if s.config.Unordered || s.next != nil || s.held < s.window && !s.allRead || len(s.ready) > 0 || len(s.waiting) == 0 {
		return false
	}
	return s.waiting[0].position() == s.turn && s.hired < s.width
}

// claim returns nil for a run of one item, of which there is nothing to take back.
func (s *Stream[T, U]) claim(r run[T, U], now time.Duration) *claim[T, U] {
	if r.hi-r.lo == 1 {
		return nil
	}
	c := &claim[T, U]{run: r, since: now}
	c.started.Store(int32(r.lo + 1))
	s.claims = append(s.claims, c)
	s.startTimer()
	return c
}

// cancelled is where a run ends if the stream does first.
const cancelled = -1

// mapRun returns the index after the last item that it gave to f, and that item's error.
// If yielding is set, the consumer is the caller, and yields each result before it starts
// the next item, which may be slow. If it took runs of one item instead, quick ones would
// take twice as long.
func (s *Stream[T, U]) mapRun(ctx context.Context, c *claim[T, U], r run[T, U], f func(context.Context, T) (U, error), yielding bool) (end int, err error) {
	in, out, calls := r.in[:r.hi], r.out[:r.hi], s.config.Calls
	for end = r.lo; calls.Err() == nil; {
		out[end], err = f(ctx, in[end])
		if end++; err != nil || end == len(in) {
			return end, err
		}
		if yielding && !s.yieldEarly(out[end-1:end], r.first+int64(end)) {
			break
		}
		if c.started.Add(1) < 0 {
			return end, nil
		}
	}
	return cancelled, nil
}

// shareOut leaves a worker only the item that it is inside. The results before
// that are ready, and the items after it wait again, one by one.
func (s *Stream[T, U]) shareOut(c *claim[T, U], now time.Duration) {
	next := int(c.started.Swap(math.MinInt32))
	if c.lo < next-1 {
		s.complete(c.part(c.lo, next-1))
	}
	rest := make([]run[T, U], c.hi-next)
	for i := range rest {
		rest[i] = c.part(next+i, next+i+1)
	}
	s.enqueue(rest...)
	c.lo, c.hi = next-1, next
	s.mapping = cost{items: 1, time: float64(now - c.since)}
}

// settle completes r up to end, with err as the last item's, and has the rest wait again.
func (s *Stream[T, U]) settle(r run[T, U], end int, err error, fatal bool) {
	done := r.part(r.lo, end)
	if done.err, done.fatal = err, fatal && err != nil; done.fatal {
		s.failedAt = min(s.failedAt, done.position())
		s.waiting = s.waiting[:s.waitingBefore(s.failedAt)]
		if s.realErr == nil && !executor.IsContextError(err) {
			s.realErr = err
		}
		s.news.Store(true)
	}
	s.complete(done)
	if end < r.hi {
		s.enqueue(r.part(end, r.hi))
	}
}

// complete makes a mapped run ready, once it is its turn.
func (s *Stream[T, U]) complete(r run[T, U]) {
	if !s.config.Unordered && r.position() != s.turn {
		s.early[r.position()] = r
		return
	}
	for found := true; found && !s.over; {
		s.ready = append(s.ready, r)
		if r.fatal {
			s.stop()
		}
		s.turn += int64(r.hi - r.lo)
		if r, found = s.early[s.turn]; found {
			delete(s.early, s.turn)
		}
	}
	s.news.Store(true)
}

// stop drops the waiting runs, and has the calls under way cancelled.
func (s *Stream[T, U]) stop() {
	s.over, s.waiting = true, nil
	s.news.Store(true)
}

// Stay reports whether a hired worker that has come back from Work is still
// needed. If not, it is no longer hired.
func (s *Stream[T, U]) Stay() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	needed := s.hired <= s.width && s.hired-s.busy <= len(s.waiting) && len(s.waiting) > 0
	if !needed {
		s.hired--
	}
	return needed
}

// Fail gives err to the oldest waiting item, for a worker that never got to
// start. If the error is fatal it ends even a stream that keeps going.
func (s *Stream[T, U]) Fail(err error, fatal bool) {
	s.mu.Lock()
	if len(s.waiting) > 0 {
		r := s.takeOldest()
		s.settle(r, r.lo+1, err, fatal || !s.config.KeepGoing)
	}
	s.unlock(nil)
}

// Abort ends the stream without waiting for earlier results. If err is nil, the
// reason is for the crew to report.
func (s *Stream[T, U]) Abort(err error) {
	s.mu.Lock()
	s.aborted, s.abortErr = true, cmp.Or(s.abortErr, err)
	s.stop()
	s.unlock(nil)
}
