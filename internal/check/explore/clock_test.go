package explore

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestADueTimerRacesWithStop(t *testing.T) {
	for worked, want := range map[time.Duration]int{time.Second - 1: 1, time.Second: 2} {
		outcomes := map[bool]bool{}
		_, failure := Exhaust(1, func() {
			fired := false
			timer := AfterFunc(time.Second, func() { fired = true })
			Advance(worked)
			stopped := timer.Stop()
			outcomes[stopped] = true
			AtRest(func() { require.NotEqual(T, stopped, fired) })
		})
		require.Nil(t, failure)
		require.Len(t, outcomes, want)
	}
}

func TestTheClockJumpsToEachTimerInTurnWhenNoThreadCanRun(t *testing.T) {
	_, failure := Exhaust(1, func() {
		var fired []time.Duration
		note := func() { fired = append(fired, Now()) }
		require.True(T, AfterFunc(1, note).Reset(7))
		AfterFunc(3, note)
		for range 2 * idleJumpLimit {
			Sleep(10)
		}
		require.Equal(T, []time.Duration{3, 7}, fired)
		require.Equal(T, time.Duration(20*idleJumpLimit), Now())
	})
	require.Nil(t, failure)
}

func TestATimerThatRearmsForEverHidesNeitherTheEndNorADeadlock(t *testing.T) {
	tick := func() {
		var timer *Timer
		timer = AfterFunc(time.Millisecond, func() {
			Go(Yield)
			timer.Reset(time.Millisecond)
		})
	}
	_, failure := Exhaust(1, tick)
	require.Nil(t, failure)
	_, failure = Exhaust(0, func() {
		tick()
		Await(func() bool { return false })
	})
	require.ErrorContains(t, failure.Cause, "deadlock")
}

func TestThreadsThatSpinWithPassLetTheOthersRun(t *testing.T) {
	_, failure := Exhaust(2, func() {
		done := false
		for range 2 {
			Go(func() {
				for !done {
					Pass()
				}
			})
		}
		Go(func() { done = true })
	})
	require.Nil(t, failure)
}
