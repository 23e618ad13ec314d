//go:build !explore

package sched

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

// afterShortJobs runs f as a job on two workers, the first of which has seen only short
// jobs. The pool of workers may drop that one, so it tries until it gets it back.
func afterShortJobs(f func(*Worker)) {
	for primed := false; !primed; {
		seasoned := takeWorker()
		seasoned.forecast.shortJobs, seasoned.forecast.savings = shortInARow, trustedSavings
		restingWorkers.Put(seasoned)
		Enter(context.Background(), &Config{Options: Options{Pool: NewPool("", 2)}}, func(w *Worker) {
			if primed = w == seasoned; primed {
				f(w)
			}
		})
	}
}

func TestAHelperThatWasPutOffComesUnasked(t *testing.T) {
	for range 20 {
		afterShortJobs(func(w *Worker) {
			w.credit.left = fullCredit // so that the fork does not look at the clock
			started := make(chan struct{})
			Do(w, func(w *Worker) {
				select {
				case <-started:
				case <-time.After(10 * time.Second):
					require.Fail(t, "the second half did not start")
				}
			}, func(*Worker) { close(started) })
		})
	}
}

func TestShortJobsDoNotDelayAHelperInABubble(t *testing.T) {
	afterShortJobs(func(w *Worker) { Do(w, func(*Worker) {}, func(*Worker) {}) })
	synctest.Test(t, func(t *testing.T) {
		afterShortJobs(func(w *Worker) {
			start, nap := time.Now(), func(*Worker) { time.Sleep(time.Second) }
			Do(w, nap, nap)
			require.Equal(t, time.Second, time.Since(start))
		})
	})
}
