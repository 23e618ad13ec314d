package stress

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/magpie/magpie/forkjoin"
)

const (
	fork = needsWorker | givesWorker | runsAll
	loop = long | runsAll | wrapsPanics
)

var forks = []*construct{
	job, job, cancellable,
	{"Join", fork | twoKids, func(s step) ([]result, error) {
		a, b := forkjoin.Join(s.w, func(w *forkjoin.Worker, i int) result { return s.on(w).item(i) }, 0, 1)
		return []result{a, b}, nil
	}},
	{"Both", fork | twoKids, func(s step) ([]result, error) {
		row := s.row()
		forkjoin.Both(s.w, func(w *forkjoin.Worker, i int) { row[i] = s.on(w).item(i) }, 0, 1)
		return row, nil
	}},
	{"JoinTasks", fork | twoKids, func(s step) ([]result, error) {
		a, b := forkjoin.JoinTasks(s.w, half{s, 0}, half{s, 1})
		return []result{a, b}, nil
	}},
	{"JoinAll", fork | long, func(s step) ([]result, error) {
		alone := func(w *forkjoin.Worker, i int) []result { return []result{s.on(w).item(i)} }
		return forkjoin.JoinAll(s.w, alone, s.indexes(), func(a, b []result) []result { return append(a, b...) }), nil
	}},
	{"Each", fork | long, func(s step) ([]result, error) {
		row := s.row()
		forkjoin.Each(s.w, func(w *forkjoin.Worker, i int) { row[i] = s.on(w).item(i) }, s.indexes())
		return row, nil
	}},
	{"Do", fork | long, func(s step) ([]result, error) {
		row := s.row()
		var fs []func(*forkjoin.Worker)
		for i := range row {
			fs = append(fs, func(w *forkjoin.Worker) { row[i] = s.on(w).item(i) })
		}
		forkjoin.Do(s.w, fs...)
		return row, nil
	}},
	{"Range", fork | long, func(s step) ([]result, error) {
		row := s.row()
		forkjoin.Range(s.w, len(row), func(w *forkjoin.Worker, lo, hi int) { s.on(w).fill(row, lo, hi) }, s.options()...)
		return row, nil
	}},
	{"Block", fork | oneKid, func(s step) ([]result, error) {
		row := s.row()
		s.w.Block(func() { row[0] = s.item(0) })
		return row, nil
	}},
	{"Scope", needsWorker | givesWorker | long | ranksErrors, func(s step) ([]result, error) { return scope(s, false) }},
	{"Scope", needsWorker | givesWorker | long | ranksErrors, func(s step) ([]result, error) { return scope(s, false) }},
	{"Scope that stops", needsWorker | givesWorker | long | lenient | racy, func(s step) ([]result, error) {
		_, err := scope(s, true)
		return nil, err
	}},

	{"For", loop, func(s step) ([]result, error) {
		row := s.row()
		forkjoin.For(len(row), func(lo, hi int) { s.on(nil).fill(row, lo, hi) }, s.options()...)
		return row, nil
	}},
	{"Map", loop, func(s step) ([]result, error) {
		return forkjoin.Map(s.indexes(), s.on(nil).item, s.options()...), nil
	}},
	{"Filter", loop, func(s step) ([]result, error) {
		row, odd := s.row(), func(i int) bool { return i%2 == 1 }
		even := forkjoin.Filter(s.indexes(), func(i int) bool { row[i] = s.on(nil).item(i); return !odd(i) }, s.options()...)
		s.expect(slices.Equal(even, slices.DeleteFunc(s.indexes(), odd)))
		return row, nil
	}},
	{"IndexFunc", loop, func(s step) ([]result, error) {
		row := s.row()
		last := forkjoin.IndexFunc(s.indexes(), func(i int) bool { row[i] = s.on(nil).item(i); return i == len(row)-1 }, s.options()...)
		s.expect(last == len(row)-1)
		return row, nil
	}},
	{"Reduce", loop, func(s step) ([]result, error) {
		row := s.row()
		leaf := func(lo, hi int) []result { s.on(nil).fill(row, lo, hi); return row[lo:hi:hi] }
		return forkjoin.Reduce(len(row), leaf, func(a, b []result) []result { return append(a, b...) }, s.options()...), nil
	}},
	{"Fold", loop, func(s step) ([]result, error) {
		row := s.row()
		count := forkjoin.Fold(len(row), func() *int { return new(int) },
			func(count *int, lo, hi int) *int { s.on(nil).fill(row, lo, hi); *count += hi - lo; return count },
			func(a, b *int) *int { *a += *b; return a }, s.options()...)
		s.expect(*count == len(row))
		return row, nil
	}},
	{"SortByKey", loop, func(s step) ([]result, error) {
		row, order := s.row(), s.indexes()
		forkjoin.SortByKey(order, func(i int) int { row[i] = s.on(nil).item(i); return -i }, s.options()...)
		slices.Reverse(order)
		s.expect(slices.Equal(order, s.indexes()))
		return row, nil
	}},
	{"ForEach", long | ranksErrors | wrapsPanics, func(s step) ([]result, error) {
		row := s.row()
		return row, forkjoin.ForEach(s.ctx, row, func(ctx context.Context, i int, _ result) (err error) {
			row[i], err = s.try(ctx, i)
			return err
		}, s.options()...)
	}},
	{"MapErr", long | ranksErrors | wrapsPanics, func(s step) ([]result, error) {
		return forkjoin.MapErr(s.ctx, s.indexes(), s.try, s.options()...)
	}},
	{"Stream", long | wrapsPanics, func(s step) ([]result, error) { return stream(s, s.items()+1) }},
	{"FoldStream", long | wrapsPanics, func(s step) ([]result, error) {
		row := s.row()
		indexes := func(yield func(int, error) bool) {
			for i := 0; i < len(row) && yield(i, nil); i++ {
			}
		}
		count, err := forkjoin.FoldStream(s.ctx, indexes, func() int { return 0 },
			func(count, i int) int { s.on(nil).fill(row, i, i+1); return count + 1 },
			func(a, b int) int { return a + b }, s.options()...)
		s.expect(err != nil || count == len(row))
		return row, err
	}},
	{"Stream left early", long | wrapsPanics | lenient | racy, func(s step) ([]result, error) {
		_, err := stream(s, min(1+s.variant, s.items()))
		return nil, err
	}},

	{"recover", keepsWorker | oneKid | runsAll | lenient | recovers, func(s step) ([]result, error) {
		defer func() { _ = recover() }()
		s.item(0)
		return nil, nil
	}},
	{"goroutines", runsAll | lenient | recovers, func(s step) ([]result, error) {
		var wg sync.WaitGroup
		for i := range s.items() {
			wg.Go(func() {
				defer func() { _ = recover() }()
				s.on(nil).item(i)
			})
		}
		wg.Wait()
		return nil, nil
	}},
}

var job = &construct{"Run", givesWorker | oneKid | ranksErrors | wrapsPanics, func(s step) ([]result, error) {
	only, err := forkjoin.Invoke(s.ctx, func(w *forkjoin.Worker, i int) result {
		r := s.inside(w).item(i)
		w.Fail(r.err)
		return r
	}, 0, s.options()...)
	return []result{only}, err
}}

var cancellable = &construct{"WithCancel", keepsWorker | oneKid | runsAll, func(s step) ([]result, error) {
	s.ctx, s.cancel = context.WithCancel(s.ctx)
	defer s.cancel()
	return []result{s.item(0)}, nil
}}

type half struct {
	step
	index int
}

func (h half) Compute(w *forkjoin.Worker) result { return h.on(w).item(h.index) }

func (s step) fill(row []result, lo, hi int) {
	for i := lo; i < hi; i++ {
		// An item that runs twice shows, though it is only a constant.
		r := s.item(i)
		row[i] = result{row[i].value + r.value, r.err}
	}
}

func (s step) try(ctx context.Context, i int) (result, error) {
	r := s.under(ctx).item(i)
	return r, r.err
}

func (s step) expect(ok bool) {
	if !ok {
		s.complain("gave a wrong answer")
	}
}

// scope spawns the items from each kind of place that may call Go.
func scope(s step, stops bool) ([]result, error) {
	row := s.row()
	return row, forkjoin.Scope(s.w, func(w *forkjoin.Worker, g *forkjoin.Group) error {
		var spawn func(w *forkjoin.Worker, lo, hi int)
		spawn = func(w *forkjoin.Worker, lo, hi int) {
			for i := lo; i < min(hi, len(row)); i++ {
				g.Go(w, func(w *forkjoin.Worker) error {
					if s.variant == 0 {
						spawn(w, 2*i+1, 2*i+3)
					}
					if s.on(w).fill(row, i, i+1); stops && i == len(row)/2 {
						g.Stop()
					}
					return row[i].err
				})
			}
		}
		switch s.variant {
		case 0: // tasks find the rest
			spawn(w, 0, 1)
		case 1: // stolen halves
			forkjoin.Range(w, len(row), spawn, forkjoin.Grain(1))
		case 2: // another job
			return forkjoin.Run(context.Background(), func(w *forkjoin.Worker) error {
				forkjoin.Range(w, len(row), spawn, forkjoin.Grain(1))
				return nil
			}, forkjoin.On(s.computePool()), forkjoin.Trace(s.recorder))
		case 3: // an inner scope's task
			return forkjoin.Scope(w, func(w *forkjoin.Worker, inner *forkjoin.Group) error {
				inner.Go(w, func(w *forkjoin.Worker) error { spawn(w, 0, len(row)); return nil })
				return nil
			})
		case 4: // a blocked task
			w.Block(func() { spawn(w, 0, len(row)) })
		default: // the body, which takes an item too
			spawn(w, 1, len(row))
			s.fill(row, 0, 1)
			return row[0].err
		}
		return nil
	})
}

func stream(s step, most int) (row []result, failure error) {
	opts := append(s.options(), forkjoin.Window(s.grain))
	for r, err := range forkjoin.Stream(s.ctx, slices.Values(s.indexes()), s.try, opts...) {
		s.expect(failure == nil)
		failure = cmp.Or(failure, err)
		if row = append(row, r); len(row) == most {
			break
		}
	}
	return row, failure
}
