package stream

import (
	"cmp"
	"slices"
	"time"

	"github.com/magpie/magpie/internal/sched/shim"
)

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

// resize fits the window and the next buffer to what items have cost lately. The
// scheduler's pacing of loops cannot do this, since it needs to know how many items are left.
func (s *Stream[T, U]) resize() {
	runs := runsPerWorker * min(s.width, 1<<24) // so that it cannot overflow
	size := 1
	if !s.config.OneByOne {
		fits := longestRun * runTime / max(1, s.reading.of(longestRun)+s.mapping.of(longestRun))
		size = int(min(fits, longestRun, time.Duration(runGrowth*s.mapping.items)))
		size = max(1, min(size, cmp.Or(s.config.Window, s.config.Widest)/runs))
	}
	s.size, s.window = size, cmp.Or(s.config.Window, size*runs)
}

// startTimer has onTick called within a tick. The caller holds the lock.
func (s *Stream[T, U]) startTimer() {
	switch {
	case s.ticking || s.closed:
	case s.timer == nil:
		s.timer = shim.AfterFunc(tick, s.onTick)
	default:
		s.timer.Reset(tick)
	}
	s.ticking = true
}

// onTick deals with items that have turned slow. It takes back the rest of each run that
// is overdue, and has the consumer post the open buffer after its next read.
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
	s.claims = slices.DeleteFunc(s.claims, func(c *claim[T, U]) bool {
		overdue := now-c.since > runsPerWorker*runTime
		if overdue {
			s.shareOut(c, now)
		}
		return overdue
	})
	if len(s.claims) > 0 {
		s.startTimer()
	}
	s.unlock(nil)
}

func (s *Stream[T, U]) stopTimer() {
	s.timerMu.Lock()
	defer s.timerMu.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	if s.timer != nil {
		s.timer.Stop()
	}
}
