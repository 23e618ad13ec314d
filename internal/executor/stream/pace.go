package stream

import (
	"cmp"
	"time"

	"github.com/magpie/magpie/internal/sched/shim"
)

const (
	runsPerWorker = 4   // in the window
	longestRun    = 256 // items

	// A run should take shortestAim, and longer on a pool so wide that its workers
	// would otherwise queue for the lock.
	shortestAim  = 100 * time.Microsecond
	aimPerWorker = 2 * time.Microsecond
	longestAim   = 400 * time.Microsecond

	// After a read this slow, the consumer waits for the results before the next,
	// but for no more than a share of what the read took.
	slowRead      = 500 * time.Microsecond
	patienceShare = 8

	// Waits are polled if they should be over in about the time that waking a
	// goroutine takes. Polls are counted, because a synctest clock stands still.
	briefWait = 10 * time.Microsecond
	polls     = 1 << 12
	pollAfter = 1 << 12 // items; until then a worker is probably on the consumer's own core
)

// Widest is the most items a worker that the window grows to.
const Widest = runsPerWorker * longestRun

// A cost is the mean time of an item, in which each run weighs 7/8 of the next.
type cost struct{ items, time float64 }

func (c *cost) add(items int, took time.Duration) {
	c.items = c.items*7/8 + float64(items)
	c.time = c.time*7/8 + float64(took)
}

// of returns how long n items should take, or 0 if none has been timed.
func (c *cost) of(n int) time.Duration {
	return time.Duration(float64(n) * c.time / max(c.items, 1))
}

func (b *board[T, U]) aim() time.Duration {
	return max(shortestAim, time.Duration(min(b.width, int(longestAim/aimPerWorker)))*aimPerWorker)
}

// resize fits the window and the next batch to what items have cost lately. A
// batch is never larger than the number of items that the cost rests on.
func (s *Stream[T, U]) resize() {
	runs := runsPerWorker * min(s.width, 1<<24) // so that it cannot overflow
	size := 1
	if !s.config.OneByOne {
		fits := longestRun * s.aim() / max(1, s.reading.of(longestRun)+s.mapping.of(longestRun))
		size = int(min(fits, longestRun, time.Duration(s.mapping.items)))
		size = max(1, min(size, cmp.Or(s.config.Window, s.config.Widest)/runs))
	}
	s.size, s.window = size, cmp.Or(s.config.Window, size*runs)
	s.soon = s.busy > 0 && s.read > pollAfter && s.mapping.of(size) < briefWait
}

// poll asks ready for a moment, and returns its last answer.
func poll(ready func() bool) bool {
	for range polls {
		if ready() {
			return true
		}
	}
	return false
}

// tick is how long a run or an open batch can hide its items from idle workers,
// and how long results may pile up before the consumer is woken.
const tick = time.Millisecond

// startTimer has onTick called within a tick. The caller holds the lock.
func (s *Stream[T, U]) startTimer() {
	switch {
	case s.ticking:
	case s.timer == nil:
		s.timer = shim.AfterFunc(tick, s.onTick)
	default:
		s.timer.Reset(tick)
	}
	s.ticking = true
}

// onTick looks after what cannot look after itself: a worker that is inside a
// slow item, and a consumer that is asleep or inside a slow source.
func (s *Stream[T, U]) onTick() {
	s.timerMu.Lock()
	defer s.timerMu.Unlock()
	if s.closed {
		return
	}
	now := shim.Now()
	s.mu.Lock()
	s.ticking = false
	s.late.Store(true)
	for i := len(s.claims) - 1; i >= 0; i-- {
		if c := s.claims[i]; now-c.since > runsPerWorker*s.aim() {
			s.shareOut(c, now)
		}
	}
	if len(s.claims) > 0 {
		s.startTimer()
	}
	s.urgent = len(s.ready) > 0
	s.unlock(nil)
}

func (s *Stream[T, U]) stopTimer() {
	s.timerMu.Lock()
	defer s.timerMu.Unlock()
	s.closed = true
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ticking = true // so that nobody starts it again
	if s.timer != nil {
		s.timer.Stop()
	}
}
