package schedule_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/internal/check/pooltest"
	"github.com/magpie/magpie/runtime/schedule"
)

type calendarFunc func(time.Time) time.Time

func (next calendarFunc) Next(t time.Time) time.Time { return next(t) }

var hourly = calendarFunc(func(t time.Time) time.Time { return t.Truncate(time.Hour).Add(time.Hour) })

func TestACalendarSurvivesChangesOfTheClockWithoutABurst(t *testing.T) {
	for name, c := range map[string]struct {
		jump, run time.Duration // the jump comes at 02:30:30
		want      []string
	}{
		"steady":                 {0, 0, []string{"01:00", "02:00", "03:00", "04:00"}},
		"a long run skips":       {0, 90 * time.Minute, []string{"01:00", "03:00"}},
		"asleep for ten hours":   {10 * time.Hour, 0, []string{"01:00", "02:00", "12:31", "13:00", "14:00"}},
		"forward within an hour": {20 * time.Minute, 0, []string{"01:00", "02:00", "03:00", "04:00"}},
		"set back past a start":  {-time.Hour, 0, []string{"01:00", "02:00", "03:00"}},
		"set back by a year":     {-365 * 24 * time.Hour, 0, []string{"01:00", "02:00", "03:00", "04:00"}},
	} {
		inBubble(t, 2, func(t *testing.T, f *fixture) {
			var offset atomic.Int64
			var starts pooltest.Log[string]
			clock := func() time.Time { return time.Now().UTC().Add(time.Duration(offset.Load())) }
			f.must(schedule.ByCalendarWithClock(f.Scheduler, t.Context(), hourly, clock, func(context.Context) error {
				starts.Add(clock().Format("15:04"))
				time.Sleep(c.run)
				return nil
			}, nil))
			time.Sleep(150*time.Minute + 30*time.Second)
			offset.Store(int64(c.jump))
			time.Sleep(2 * time.Hour)
			require.Equal(t, c.want, starts.All(), name)
		})
	}
}

func TestAnEntryEndsWithItsCalendar(t *testing.T) {
	inBubble(t, 1, func(t *testing.T, f *fixture) {
		end := func(next calendarFunc) error {
			e := f.must(f.ByCalendar(t.Context(), next, f.taking(0)))
			<-e.Done()
			return e.Err()
		}
		require.NoError(t, end(func(t time.Time) time.Time {
			if t.Sub(f.epoch) < 2*time.Second {
				return t.Add(time.Second)
			}
			return time.Time{}
		}))
		require.Equal(t, []int{1000, 2000}, f.starts.All())
		require.Empty(t, f.reports.All())

		require.ErrorContains(t, end(func(t time.Time) time.Time { return t }), "not later")
		require.ErrorIs(t, end(func(time.Time) time.Time { panic(errBoom) }), errBoom)
		require.Len(t, f.reports.All(), 2)
		_, err := f.ByCalendar(t.Context(), nil, f.taking(0))
		require.ErrorContains(t, err, "calendar is nil")
	})
}
