package stress

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/runtime/blocking"
	"github.com/magpie/magpie/runtime/future"
	"github.com/magpie/magpie/runtime/schedule"
)

var poolBranches = []*construct{
	gatherAll, gatherAll,
	{"Any", pooled | lenient | racy, func(s step) ([]result, error) {
		futures := s.submitAll()
		_, err := await(s, future.Any(futures...))
		for _, f := range futures {
			f.Cancel()
		}
		s.awaitAll(futures)
		return nil, err
	}},
	{"Combine", pooled | twoKids, func(s step) ([]result, error) {
		futures := s.submitAll()
		defer s.awaitAll(futures)
		return await(s, future.Combine(s.ctx, futures[0], futures[1], func(_ context.Context, a, b result) ([]result, error) {
			s.countCall()
			return []result{a, b}, nil
		}, s.where()))
	}},
	{"Then", pooled, func(s step) ([]result, error) {
		chain := future.Completed([]result(nil), nil)
		for i := range s.items() {
			chain = future.Then(s.ctx, chain, func(ctx context.Context, row []result) ([]result, error) {
				r, err := s.task(ctx, i)
				return append(row, r), err
			}, s.where())
			defer await(s, chain) //nolint:errcheck // a step whose context ends does not wait for the one before
		}
		return await(s, future.Timeout(chain, time.Hour))
	}},
	{"Compose", pooled, func(s step) ([]result, error) {
		row, chain := s.row(), future.Completed(result{}, nil)
		var steps []*future.Future[result]
		for i := range row {
			chain = future.Compose(s.ctx, chain, func(ctx context.Context, before result) (*future.Future[result], error) {
				s.countCall()
				row[max(0, i-1)] = before
				return s.under(ctx).submit(i), nil
			}, s.where())
			steps = append(steps, chain)
		}
		s.awaitAll(steps) // a step whose context ends does not wait for the one before
		last, err := await(s, chain)
		row[len(row)-1] = last
		return row, err
	}},
	{"Get that may give up", pooled | oneKid | detached, func(s step) ([]result, error) {
		only, err := s.submit(0).Get(s.ctx)
		return []result{only}, err
	}},
	{"blocking.MapErr", pooled | blockingOnly | long | ranksErrors, func(s step) ([]result, error) {
		return blocking.MapErr(s.ctx, s.blocking, s.indexes(), s.task, blocking.Limit(1+s.variant*s.variant))
	}},
	{"Pool.Go", pooled | blockingOnly | long | detached | lenient, func(s step) ([]result, error) {
		var opts []blocking.TaskOption
		if s.variant == 0 {
			opts = append(opts, blocking.Timeout(time.Hour), blocking.Label("timed"))
		}
		for i := range s.items() {
			if err := s.blocking.Go(s.ctx, func(ctx context.Context) { _, _ = s.task(ctx, i) }, opts...); err != nil {
				return nil, err
			}
			s.promised.Add(s.kids[i/s.stride])
		}
		return nil, nil
	}},
	{"Scheduler.After", pooled | blockingOnly | oneKid | detached | lenient, func(s step) ([]result, error) {
		_, err := s.owner.Scheduler().After(s.ctx, time.Duration(s.variant)*time.Microsecond, func(ctx context.Context) error {
			_, err := s.task(ctx, 0)
			return err
		})
		if errors.Is(err, schedule.ErrClosed) { // a detached task can be this late
			return nil, nil
		}
		return nil, err
	}},
}

var gatherAll = &construct{"All", pooled, func(s step) ([]result, error) {
	futures := s.submitAll()
	defer s.awaitAll(futures)
	return await(s, future.All(futures...))
}}

func (s step) where() future.Option {
	if s.pool == blockingPool {
		return future.On(s.blocking)
	}
	return future.On(s.computePool())
}

func (s step) countCall() {
	if s.pool == blockingPool {
		s.blockingCalls.Add(1)
	}
}

func (s step) task(ctx context.Context, i int) (result, error) { return s.under(ctx).asTask(i) }

func (s step) asTask(i int) (result, error) {
	s.countCall()
	s.poolCrashes.Add(1)
	r := s.item(i)
	s.poolCrashes.Add(-1)
	return r, r.err
}

// submit starts an item on the node's pool. A refusal becomes the future's error.
func (s step) submit(i int) (f *future.Future[result]) {
	var err error
	if s.pool == blockingPool {
		f, err = blocking.Submit(s.ctx, s.blocking, func(ctx context.Context) (result, error) { return s.task(ctx, i) })
	} else {
		f, err = forkjoin.Async(s.ctx, func(w *forkjoin.Worker) (result, error) { return s.inside(w).asTask(i) },
			forkjoin.On(s.computePool()), forkjoin.Trace(s.recorder))
	}
	if err != nil {
		return future.Completed(result{}, err)
	}
	return f
}

func (s step) submitAll() (futures []*future.Future[result]) {
	// A task that runs on its submitter may end it with Goexit.
	defer func() {
		if len(futures) < s.items() {
			s.awaitAll(futures)
		}
	}()
	for i := range s.items() {
		futures = append(futures, s.submit(i))
	}
	return futures
}

func (s step) awaitAll(futures []*future.Future[result]) {
	for _, f := range slices.Backward(futures) {
		_, _ = await(s, f)
	}
}

// await outlasts cancellation, but lends the waiting task's place like any Get.
func await[R any](s step, f *future.Future[R]) (value R, err error) {
	get := func() { value, err = f.Get(context.WithoutCancel(s.ctx)) }
	if s.w != nil && s.inJob {
		s.w.Block(get)
	} else {
		get()
	}
	return value, err
}
