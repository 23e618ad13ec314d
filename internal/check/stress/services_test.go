package stress

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/check/pooltest"
	"github.com/magpie/magpie/internal/check/seeded"
	"github.com/magpie/magpie/internal/sched/race"
	"github.com/magpie/magpie/runtime/blocking"
	"github.com/magpie/magpie/runtime/compute"
	"github.com/magpie/magpie/runtime/future"
)

// A service is a random program of another kind than the trees: a few small pools
// under several long-running loads at once. It runs on a fake clock, where a hang
// is a panic, and must stay within bounds on goroutines, memory and tasks at work.
type service struct {
	ctx     context.Context
	pools   []*servicePool
	cpu     *compute.Pool
	pending sync.WaitGroup // of the tasks that nobody waits for
	errs    pooltest.Reports

	mostGoroutines, mostHeap atomic.Int64
}

type servicePool struct {
	*blocking.Pool
	places int
	atWork pooltest.Gauge
}

// A load is one of the shapes, with the choices that vary it.
type load struct {
	Shape   string
	Size    int
	Route   []int // the pools that its tasks visit in turn; -1 is the compute pool
	Variant int
}

// shapes start a load, and return how many goroutines it may need.
var shapes = map[string]func(*service, load) int{
	"pollers": (*service).poll, "chain": (*service).chain, "crawl": (*service).crawl,
	"blocked jobs": (*service).meet, "round trips": (*service).travel,
}

var loads = rapid.Custom(func(t *rapid.T) load {
	return load{
		rapid.SampledFrom([]string{"pollers", "chain", "crawl", "blocked jobs", "round trips", "round trips"}).Draw(t, "shape"),
		rapid.IntRange(1, 10).Draw(t, "size"),
		rapid.SliceOfN(rapid.IntRange(-1, 2), 1, 5).Draw(t, "route"),
		rapid.IntRange(0, 5).Draw(t, "variant"),
	}
})

func TestRandomServicesFinishWithinBounds(t *testing.T) {
	cases := 100
	if race.Enabled {
		cases = 25
	}
	seeded.CheckFew(t, cases, func(t *rapid.T) {
		limits := rapid.SliceOfN(rapid.IntRange(0, 3), 8, 8).Draw(t, "limits")
		mix := rapid.SliceOfN(loads, 1, 4).Draw(t, "loads")
		rapid.SyncTest(t, func(t *rapid.T) { runService(t, limits, mix) })
	})
}

func runService(t *rapid.T, limits []int, mix []load) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	s := &service{ctx: ctx}
	s.cpu, _ = compute.New(compute.Workers(1+limits[0]), compute.Queue(limits[1]), compute.ErrorHandler(s.errs.Add))
	for i := 2; i < len(limits); i += 2 {
		p, _ := blocking.New(1+limits[i], limits[i+1]*limits[i+1], blocking.ErrorHandler(s.errs.Add))
		s.pools = append(s.pools, &servicePool{Pool: p, places: 1 + limits[i]})
	}
	goroutines, heap := runtime.NumGoroutine()+30, pooltest.LiveHeap()
	for _, l := range mix {
		goroutines += shapes[l.Shape](s, l)
	}
	s.pending.Wait()
	synctest.Wait()
	for _, p := range s.pools {
		require.NoError(t, p.Shutdown(ctx))
		require.True(t, pooltest.AddsUp(p.Stats()))
		require.LessOrEqual(t, p.atWork.Peak(), p.places, "tasks at work")
	}
	require.Empty(t, s.errs.All())
	require.LessOrEqual(t, s.mostGoroutines.Load(), int64(goroutines), "goroutines")
	require.LessOrEqual(t, s.mostHeap.Load(), heap+1<<18+4<<10*int64(goroutines), "live bytes at the end of a chain")
}

func raise(most *atomic.Int64, n int64) {
	for old := most.Load(); n > old && !most.CompareAndSwap(old, n); old = most.Load() {
	}
}

func (s *service) check(err error) {
	if err != nil {
		s.errs.Add(err)
	}
}

// pool returns nil for the compute pool.
func (s *service) pool(l load, step int) *servicePool {
	if i := l.Route[step%len(l.Route)]; i >= 0 {
		return s.pools[i]
	}
	return nil
}

func (s *service) blockingPool(l load) *servicePool { return s.pools[max(l.Route[0], 0)] }

func (s *service) work(p *servicePool) {
	raise(&s.mostGoroutines, int64(runtime.NumGoroutine()))
	if p != nil {
		p.atWork.Sleep(time.Millisecond)
	}
}

// options gives tasks priorities, and keys too if nobody waits for them.
func (l load) options(i int, awaited bool) []blocking.TaskOption {
	switch {
	case l.Variant == 1:
		return []blocking.TaskOption{blocking.Priority(i%3 - 1)}
	case l.Variant == 2 && !awaited:
		return []blocking.TaskOption{blocking.Key(fmt.Sprint(i % 3))}
	}
	return nil
}

// spawn starts f and does not wait for it.
func (s *service) spawn(ctx context.Context, p *servicePool, opts []blocking.TaskOption, f func(context.Context)) {
	s.pending.Add(1)
	s.check(p.Go(ctx, func(ctx context.Context) { defer s.pending.Done(); s.work(p); f(ctx) }, opts...))
}

// submit starts f on p, or as an Async job, which outlives one that starts it.
func (s *service) submit(ctx context.Context, p *servicePool, block bool, opts []blocking.TaskOption, f func(context.Context)) (result *future.Future[int]) {
	var err error
	if p != nil {
		result, err = blocking.Submit(ctx, p.Pool, func(ctx context.Context) (int, error) { s.work(p); f(ctx); return 0, nil }, opts...)
	} else {
		result, err = forkjoin.Async(ctx, func(w *forkjoin.Worker) (int, error) {
			if s.work(nil); block {
				w.Block(func() { f(w.Context()) })
			} else {
				f(w.Context())
			}
			return 0, nil
		}, forkjoin.On(s.cpu))
	}
	if err != nil {
		return future.Completed(0, err)
	}
	return result
}

// loanRoom is what the loans to subtasks may hold on the largest pool.
const loanRoom = 4 * 33

// poll runs tasks that resubmit themselves.
func (s *service) poll(l load) int {
	p, pollers := s.blockingPool(l), l.Size*l.Size
	var round func(i, left int) func(context.Context)
	round = func(i, left int) func(context.Context) {
		return func(ctx context.Context) {
			if left > 0 {
				s.spawn(ctx, p, l.options(i, false), round(i, left-1))
			}
			if l.Variant > 3 {
				s.spawn(ctx, p, nil, func(context.Context) {})
			}
		}
	}
	s.pending.Go(func() {
		for i := range pollers {
			s.spawn(s.ctx, p, nil, round(i, 500/pollers))
		}
	})
	return loanRoom
}

// crawl runs a tree of tasks, none of which waits for its children.
func (s *service) crawl(l load) int {
	p := s.blockingPool(l)
	var visit func(nodes int) func(context.Context)
	visit = func(nodes int) func(context.Context) {
		return func(ctx context.Context) {
			for i := 0; i <= l.Size && nodes > l.Size; i++ {
				s.spawn(ctx, p, l.options(i, false), visit(nodes/(l.Size+1)))
			}
		}
	}
	s.pending.Go(func() { s.spawn(s.ctx, p, nil, visit(500)) })
	return loanRoom
}

// chain passes a context on from task to task, along the route.
func (s *service) chain(l load) int {
	var step func(ctx context.Context, n int)
	step = func(ctx context.Context, n int) {
		if n == 300*l.Size {
			raise(&s.mostHeap, pooltest.LiveHeap())
			s.check(ctx.Err())
			s.pending.Done()
			return
		}
		next := func(ctx context.Context) { step(ctx, n+1) }
		if p := s.pool(l, n); p == nil {
			future.Then(ctx, future.Completed(0, nil), func(ctx context.Context, _ int) (int, error) { next(ctx); return 0, nil }, future.On(s.cpu))
		} else {
			s.submit(ctx, p, false, l.options(n, false), next)
		}
	}
	// The parent cannot end, so what is measured does not wait for cleanups to run.
	s.pending.Add(1)
	s.pending.Go(func() { step(context.WithoutCancel(s.ctx), 0) })
	return 20
}

// meet has hundreds of jobs blocked at once.
func (s *service) meet(l load) int {
	jobs := 50 * l.Size
	var arrivals sync.WaitGroup
	arrivals.Add(jobs)
	s.pending.Go(func() {
		var all []*future.Future[int]
		for range jobs {
			all = append(all, s.submit(s.ctx, nil, true, nil, func(context.Context) { arrivals.Done(); arrivals.Wait() }))
		}
		_, err := future.All(all...).Get(s.ctx)
		s.check(err)
	})
	return 2 * jobs
}

// travel has callers follow the route from different starts, each task waiting for
// the next. So the pools wait for each other in cycles.
func (s *service) travel(l load) int {
	const hops = 4
	var visit func(ctx context.Context, at, left int)
	visit = func(ctx context.Context, at, left int) {
		p := s.pool(l, at)
		next := func(ctx context.Context) {
			if left > 0 {
				visit(ctx, at+1, left-1)
				s.work(p)
			}
		}
		var err error
		switch {
		case p != nil && l.Variant == 3:
			err = blocking.ForEach(ctx, p.Pool, make([]int, 2), func(ctx context.Context, i, _ int) error {
				if s.work(p); i == left%2 {
					next(ctx)
				}
				return nil
			})
		case p != nil && l.Variant == 4 && left == 0:
			var release func()
			if release, err = p.Acquire(ctx); err == nil {
				s.work(p)
				release()
			}
		default:
			_, err = s.submit(ctx, p, l.Variant%2 == 0, l.options(at, true), next).Get(ctx)
		}
		s.check(err)
	}
	for i := range 3 * l.Size {
		s.pending.Go(func() { visit(s.ctx, i, hops) })
	}
	return 3 * l.Size * 3 * (hops + 2)
}
