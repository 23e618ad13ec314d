package schedule

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/magpie/magpie/internal/sched"
)

// Calendar says when a task is due. A Schedule of github.com/robfig/cron/v3 is one.
type Calendar interface {
	// Next returns the first start after t, or the zero time if there is none.
	Next(t time.Time) time.Time
}

// ByCalendar runs f at the times that c gives, until it has no more, ctx ends or
// the entry is cancelled. A start that falls during the previous run is skipped.
//
// It follows the wall clock. If that jumps past some starts, or the machine sleeps
// through them, f runs once for them all, within a minute. If the clock is set back,
// no start is repeated, unless that is by more than three hours: the clock is then
// taken to have been wrong, and the calendar is followed from the new time.
//
// If Next panics or returns a time that is not later, the entry ends with an error,
// which also goes to the pool's error handler.
func (s *Scheduler) ByCalendar(ctx context.Context, c Calendar, f func(context.Context) error, opts ...Option) (*Entry, error) {
	return s.byCalendar(ctx, c, time.Now, f, opts)
}

func (s *Scheduler) byCalendar(ctx context.Context, c Calendar, clock func() time.Time, f func(context.Context) error, opts []Option) (*Entry, error) {
	if c == nil {
		return nil, errors.New("schedule: calendar is nil")
	}
	// The calendar is user code, which must not run under the lock, so the timer fires at once to ask it.
	atOnce := func() time.Duration { return 0 }
	return s.add(ctx, &Entry{f: f, untilNext: atOnce, calendar: &calendar{Calendar: c, clock: clock}}, opts)
}

// These are part of the contract of ByCalendar.
const (
	// Timers follow a clock that is never set, and that stops while the machine
	// sleeps, so a long one says little about the wall clock.
	longestSleep = time.Minute
	// A clock that goes back further than this was wrong before.
	largestSetback = 3 * time.Hour
)

// calendar is the state of an entry that runs by one. Only the entry's timer uses it.
type calendar struct {
	Calendar
	clock  func() time.Time
	latest time.Time // the latest time seen
	due    time.Time // zero until Next has been asked for the coming start
}

// untilDue returns how long to sleep before the next look at the clock, or 0 to
// run now. It reports whether the calendar has any start left.
func (c *calendar) untilDue() (sleep time.Duration, more bool, err error) {
	defer func() {
		if recovered := recover(); recovered != nil {
			err = sched.NewPanicError(recovered)
		}
	}()
	now := c.clock().Round(0) // without its monotonic reading
	if c.latest.Sub(now) > largestSetback {
		c.latest, c.due = now, time.Time{}
	} else if now.After(c.latest) {
		c.latest = now
	}
	if c.due.IsZero() {
		if c.due = c.Next(c.latest); c.due.IsZero() {
			return 0, false, nil
		} else if !c.due.After(c.latest) {
			return 0, false, fmt.Errorf("schedule: the calendar's next start after %v is %v, which is not later", c.latest, c.due)
		}
	}
	if now.Before(c.due) {
		return min(c.due.Sub(now), longestSleep), true, nil
	}
	c.due = time.Time{}
	return 0, true, nil
}

// consultCalendar reports whether a run is due. If not, it sets the timer again or ends the entry.
func (e *Entry) consultCalendar() bool {
	sleep, more, err := e.calendar.untilDue()
	if !more {
		defer e.stop(err)
		if err != nil {
			e.exec.Report(e.label, err)
		}
		return false
	}
	e.scheduler.mu.Lock()
	defer e.scheduler.mu.Unlock()
	if sleep > 0 && !e.busy {
		e.timer.Reset(sleep)
	}
	return sleep == 0
}
