package forkjoin_test

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
)

// forkers run body for each index below n, through each call whose tasks get a Worker.
var forkers = map[string]func(w *forkjoin.Worker, n int, body func(*forkjoin.Worker)){
	"Do": func(w *forkjoin.Worker, n int, body func(*forkjoin.Worker)) {
		fs := make([]func(*forkjoin.Worker), n)
		for i := range fs {
			fs[i] = body
		}
		forkjoin.Do(w, fs...)
	},
	"Scope": func(w *forkjoin.Worker, n int, body func(*forkjoin.Worker)) {
		_ = forkjoin.Scope(w, func(w *forkjoin.Worker, g *forkjoin.Group) error {
			for range n {
				g.Go(w, func(w *forkjoin.Worker) error { body(w); return nil })
			}
			return nil
		})
	},
	"Range": func(w *forkjoin.Worker, n int, body func(*forkjoin.Worker)) {
		forkjoin.Range(w, n, func(w *forkjoin.Worker, lo, hi int) { eachOf(func(int) { body(w) })(lo, hi) })
	},
	"nested Do": func(w *forkjoin.Worker, n int, body func(*forkjoin.Worker)) {
		var split func(n int) func(*forkjoin.Worker)
		split = func(n int) func(*forkjoin.Worker) {
			if n == 1 {
				return body
			}
			return func(w *forkjoin.Worker) { forkjoin.Do(w, split(n/2), split(n-n/2)) }
		}
		split(n)(w)
	},
}

func TestEveryJobFinishesHoweverManyTasksAreBlocked(t *testing.T) {
	for name, fork := range forkers {
		for _, c := range []struct{ jobs, tasks int }{{1, 600}, {300, 2}} {
			t.Run(name, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					on, meet, start := onPool(t, 2), rendezvous(c.jobs*c.tasks), time.Now()
					var jobs sync.WaitGroup
					for range c.jobs {
						jobs.Go(func() {
							mustRun(t, func(w *forkjoin.Worker) { fork(w, c.tasks, func(w *forkjoin.Worker) { w.Block(meet) }) }, on)
						})
					}
					jobs.Wait()
					require.Less(t, time.Since(start), time.Second)
				})
			})
		}
	}
}

func TestOtherJobsBlockedTasksDoNotSlowAJobsHelpers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		on := onPool(t, 16)
		var others sync.WaitGroup
		defer others.Wait()
		for range 300 {
			others.Go(func() { mustRun(t, func(w *forkjoin.Worker) { w.Block(func() { time.Sleep(time.Second) }) }, on) })
		}
		synctest.Wait()
		mustRun(t, func(w *forkjoin.Worker) {
			w.Block(func() { require.Equal(t, ms, elapsed(func() { constructs["For"](16, nap(ms), forkjoin.In(w)) })) })
		}, on)
	})
}

func TestManyBlockingItemsStartFewGoroutines(t *testing.T) {
	for name, fork := range forkers {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var blocked, running highWater
				mustRun(t, func(w *forkjoin.Worker) {
					fork(w, 5000, func(w *forkjoin.Worker) {
						w.Block(func() { w.Block(func() { sleepCounted(&blocked)(0) }) })
					})
					require.Panics(t, func() { w.Block(explode) })
					synctest.Wait()
					forkjoin.For(20, eachOf(sleepCounted(&running)), forkjoin.In(w))
				}, onPool(t, 2))
				require.Greater(t, blocked.most, 256)
				require.Less(t, blocked.most, 300)
				require.Equal(t, 2, running.most, "the spares are gone once nothing blocks")
			})
		})
	}
}
