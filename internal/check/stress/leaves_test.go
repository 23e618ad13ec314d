package stress

import (
	"cmp"
	"context"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/sort/numsort"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// The leaves whose effects reach beyond the nodes above them.
const (
	goexit  = "Goexit"
	failJob = "Worker.Fail"
	cancel  = "cancel"
)

func leaf(name string, traits trait, do func(s step)) *construct {
	return &construct{name, traits, func(s step) ([]result, error) { do(s); return nil, nil }}
}

var harmless = slices.Concat(
	slices.Repeat([]*construct{
		leaf("nothing", 0, func(step) {}),
		leaf("Gosched", 0, func(step) { runtime.Gosched() }),
		leaf("spin", 0, func(s step) {
			for start := time.Now(); time.Since(start) < time.Microsecond<<s.variant; {
			}
		}),
		leaf("meet in Block", 0, meet),
	}, 3),
	[]*construct{
		leaf("sleep", 0, func(step) { time.Sleep(time.Microsecond) }),
		leaf("quick joins", 0, func(s step) {
			n, want := []int{5, 12, 19}[s.variant%3], []int{5, 144, 4181}[s.variant%3]
			s.withWorker(func(w *forkjoin.Worker) { s.expect(fib(w, n) == want) })
		}),
		leaf("Scan", 0, func(s step) {
			sums := slices.Repeat([]int{1}, 1<<(2*s.variant))
			forkjoin.Scan(sums, func(a, b int) int { return a + b }, s.options()...)
			s.expect(isRun(sums, 1))
		}),
		leaf("sort", 0, sortShuffled),
	})

var errorLeaves = []*construct{
	{"error", faulty, func(s step) ([]result, error) { return nil, fault(s.id) }},
	leaf(cancel, racy, func(s step) { s.cancel() }),
	leaf(failJob, racy, func(s step) {
		if s.w != nil {
			s.w.Fail(fault(s.id))
		}
	}),
}

var crashLeaves = []*construct{
	leaf("panic", faulty, func(s step) { panic(fault(s.id)) }),
	leaf("panic", faulty, func(s step) { panic(fault(s.id)) }),
	leaf(goexit, faulty|racy, func(step) { runtime.Goexit() }),
}

var poolLeaves = []*construct{
	leaf("Resize", 0, func(s step) { s.expect(s.blocking.Resize(1+s.variant%3, s.grain) == nil) }),
	leaf("GOMAXPROCS", 0, func(s step) { runtime.GOMAXPROCS(1 + s.variant) }),
	leaf("shut down", racy, shutDown),
}

func (s step) withWorker(f func(*forkjoin.Worker)) {
	if s.w != nil {
		f(s.w)
		return
	}
	s.expect(forkjoin.Run(context.Background(), func(w *forkjoin.Worker) error { f(w); return nil }, s.options()...) == nil)
}

func fib(w *forkjoin.Worker, n int) int {
	if n < 2 {
		return n
	}
	a, b := forkjoin.Join(w, fib, n-1, n-2)
	return a + b
}

// meet hangs unless every one of its tasks is given a worker.
func meet(s step) {
	tasks := 2 + s.variant%3
	var all sync.WaitGroup
	all.Add(tasks)
	s.withWorker(func(w *forkjoin.Worker) {
		forkjoin.Do(w, slices.Repeat([]func(*forkjoin.Worker){func(w *forkjoin.Worker) {
			all.Done()
			w.Block(all.Wait)
		}}, tasks)...)
	})
}

func sortShuffled(s step) {
	shuffled := rand.New(rand.NewPCG(uint64(s.id), 0)).Perm
	var xs []int
	switch s.variant {
	case 1:
		xs = shuffled(numsort.ParallelMin)
		forkjoin.Sort(xs, s.options()...)
	case 2:
		xs = shuffled(sortkit.ParallelMin)
		forkjoin.SortStableFunc(xs, cmp.Compare[int], s.options()...)
	case 3:
		xs = shuffled(sortkit.ParallelMin)
		if err := forkjoin.SortFuncContext(s.ctx, xs, cmp.Compare[int], s.options()...); err != nil {
			s.expect(s.ctx.Err() != nil || s.w != nil && s.w.Err() != nil)
			slices.Sort(xs)
		}
	default:
		xs = shuffled(100)
		forkjoin.SortFunc(xs, cmp.Compare[int], s.options()...)
	}
	s.expect(isRun(xs, 0))
}

func isRun(xs []int, from int) bool {
	for i, x := range xs {
		if x != from+i {
			return false
		}
	}
	return true
}

func shutDown(s step) {
	s.closing.Store(true)
	mayWait := s.pool <= blockingPool
	switch {
	case s.variant == 0:
		s.blocking.ShutdownNow()
	case s.variant == 1 && mayWait:
		_ = s.blocking.Shutdown(s.ctx)
	case s.variant == 2 && mayWait:
		_ = s.owner.Shutdown(s.ctx)
	case s.variant == 3:
		s.blocking.Close()
	default:
		s.expect(s.computePool().Close() == nil)
	}
}
