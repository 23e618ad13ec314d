package benchcmd

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/magpie/magpie/deque"
	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/bench/measure"
	"github.com/magpie/magpie/internal/bench/workload"
	"github.com/magpie/magpie/runtime/compute"
)

// dequeEntries times the deque alone, for one element. The elements are 1…n, and their sum is the answer.
func (c *command) dequeEntries(b benchmark) ([]*entry, error) {
	n := int64(b.size)
	sum := workload.Instance{Want: n * (n + 1) / 2}
	owner, thief := deque.New[int64]()
	entries := []*entry{newEntry("push+pop", 1, b.size, subject{Instance: sum}.trial(1, func() (int64, error) {
		return pushAndPop(owner, n), nil
	}))}
	full := subject{Instance: sum, reset: func() {
		for i := range n {
			owner.Push(i + 1)
		}
	}}
	for _, thieves := range slices.Compact(append([]int{1}, c.workerCounts(b)...)) {
		var lost atomic.Int64
		e := newEntry("steal", thieves, b.size, full.trial(1, func() (int64, error) { return drain(thief, thieves, &lost), nil }))
		e.finishers = append(e.finishers, func() error {
			e.Steals, e.FailedSteals = new(float64(n)), new(float64(lost.Load())/float64(e.Runs+1)) // the warm-up counted too
			return nil
		})
		entries = append(entries, e)
	}
	return entries, nil
}

// pushAndPop works in short bursts, as a recursion does.
func pushAndPop(owner *deque.Owner[int64], n int64) (sum int64) {
	const burst = 16
	for next := int64(1); next <= n; {
		end := min(next+burst, n+1)
		for i := next; i < end; i++ {
			owner.Push(i)
		}
		for ; next < end; next++ {
			value, _ := owner.Pop()
			sum += value
		}
	}
	return sum
}

// drain steals everything, and adds the races that thieves lose to lost.
func drain(thief deque.Thief[int64], thieves int, lost *atomic.Int64) int64 {
	var total atomic.Int64
	var done sync.WaitGroup
	for range thieves {
		done.Go(func() {
			var sum, retries int64
			for {
				switch value, outcome := thief.Steal(); outcome {
				case deque.Stolen:
					sum += value
				case deque.Retry:
					retries++
				case deque.Empty:
					total.Add(sum)
					lost.Add(retries)
					return
				}
			}
		})
	}
	done.Wait()
	return total.Load()
}

// wakeEntries times how long a forked task waits for a thief, when the pool has had time
// to fall asleep. Beside it stands the same wait for a plain goroutine, which is Go's and the kernel's share.
func (c *command) wakeEntries(benchmark) ([]*entry, error) {
	pool, err := compute.New(compute.Workers(2), compute.Name("bench"))
	if err != nil {
		return nil, err
	}
	steal := newEntry("fork→steal", 2, 1, wakeTrial(func(task func()) error {
		return forkjoin.Run(context.Background(), func(w *forkjoin.Worker) error {
			half := func(*forkjoin.Worker) { task() }
			forkjoin.Do(w, half, half)
			return nil
		}, forkjoin.On(pool))
	}))
	steal.finishers = append(steal.finishers, pool.Close)
	return []*entry{steal, newEntry("go→start", 2, 1, wakeTrial(func(task func()) error {
		var done sync.WaitGroup
		done.Go(task)
		task()
		done.Wait()
		return nil
	}))}, nil
}

// wakeTrial times how long runTwice takes to have both of its calls of task under way.
func wakeTrial(runTwice func(task func()) error) measure.Trial {
	const fallAsleep = 5 * time.Millisecond
	oneCore := runtime.GOMAXPROCS(0) == 1
	return func() (delay time.Duration, err error) {
		time.Sleep(fallAsleep)
		var started atomic.Int32
		forked := time.Now()
		// The first to start keeps its core busy, so the second needs another.
		err = runTwice(func() {
			if started.Add(1) == 2 {
				delay = time.Since(forked)
			}
			for started.Load() < 2 {
				if oneCore {
					runtime.Gosched()
				}
			}
		})
		return delay, err
	}
}
