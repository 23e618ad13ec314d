package forkjoin_test

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/magpie/magpie/forkjoin"
)

// A construct runs body once for each index below n, through one entry point.
type construct func(n int, body func(i int), opts ...forkjoin.Option)

var constructs = map[string]construct{
	"Both": inJob(func(w *forkjoin.Worker, n int, body func(int)) {
		var split func(w *forkjoin.Worker, indexes []int)
		split = func(w *forkjoin.Worker, is []int) {
			if len(is) == 1 {
				body(is[0])
			} else {
				forkjoin.Both(w, split, is[:len(is)/2], is[len(is)/2:])
			}
		}
		split(w, slices.Collect(upTo(n)))
	}),
	"Each": inJob(func(w *forkjoin.Worker, n int, body func(int)) {
		forkjoin.Each(w, func(_ *forkjoin.Worker, i int) { body(i) }, slices.Collect(upTo(n)))
	}),
	"JoinAll": inJob(func(w *forkjoin.Worker, n int, body func(int)) {
		forkjoin.JoinAll(w, func(_ *forkjoin.Worker, i int) int { body(i); return i }, slices.Collect(upTo(n)), plus)
	}),
	"Do": inJob(func(w *forkjoin.Worker, n int, body func(int)) {
		var fs []func(*forkjoin.Worker)
		for i := range n {
			fs = append(fs, func(*forkjoin.Worker) { body(i) })
		}
		forkjoin.Do(w, fs...)
	}),
	"Scope": inJob(func(w *forkjoin.Worker, n int, body func(int)) {
		_ = forkjoin.Scope(w, func(w *forkjoin.Worker, g *forkjoin.Group) error {
			for i := range n {
				g.Go(w, func(*forkjoin.Worker) error { body(i); return nil })
			}
			return nil
		})
	}),
	"Range": inJob(func(w *forkjoin.Worker, n int, body func(int)) {
		forkjoin.Range(w, n, func(_ *forkjoin.Worker, lo, hi int) { eachOf(body)(lo, hi) })
	}),
	"For": func(n int, body func(int), opts ...forkjoin.Option) { forkjoin.For(n, eachOf(body), opts...) },
	"Map": func(n int, body func(int), opts ...forkjoin.Option) {
		forkjoin.Map(slices.Collect(upTo(n)), func(i int) int { body(i); return i }, opts...)
	},
	"Filter": func(n int, body func(int), opts ...forkjoin.Option) {
		forkjoin.Filter(slices.Collect(upTo(n)), func(i int) bool { body(i); return true }, opts...)
	},
	"IndexFunc": func(n int, body func(int), opts ...forkjoin.Option) {
		forkjoin.IndexFunc(slices.Collect(upTo(n)), func(i int) bool { body(i); return false }, opts...)
	},
	"Reduce": func(n int, body func(int), opts ...forkjoin.Option) {
		forkjoin.Reduce(n, func(lo, hi int) int { eachOf(body)(lo, hi); return 0 }, plus, opts...)
	},
	"Fold": func(n int, body func(int), opts ...forkjoin.Option) {
		forkjoin.Fold(n, func() int { return 0 }, func(_, lo, hi int) int { eachOf(body)(lo, hi); return 0 }, plus, opts...)
	},
	"FoldStream": func(n int, body func(int), opts ...forkjoin.Option) {
		_, _ = forkjoin.FoldStream(context.Background(), readsUpTo(n, nil), func() int { return 0 }, func(_, i int) int { body(i); return 0 }, plus, opts...)
	},
	"ForEach": func(n int, body func(int), opts ...forkjoin.Option) {
		_ = forkjoin.ForEach(context.Background(), make([]int, n), func(_ context.Context, i, _ int) error { body(i); return nil }, opts...)
	},
	"MapErr": func(n int, body func(int), opts ...forkjoin.Option) {
		_, _ = forkjoin.MapErr(context.Background(), slices.Collect(upTo(n)), func(_ context.Context, i int) (int, error) { body(i); return i, nil }, opts...)
	},
	"Stream": func(n int, body func(int), opts ...forkjoin.Option) {
		forkjoin.Stream(context.Background(), upTo(n), func(_ context.Context, i int) (int, error) { body(i); return i, nil }, opts...)(
			func(int, error) bool { return true })
	},
}

func inJob(f func(*forkjoin.Worker, int, func(int))) construct {
	return func(n int, body func(int), opts ...forkjoin.Option) {
		_ = forkjoin.Run(context.Background(), func(w *forkjoin.Worker) error { f(w, n, body); return nil }, opts...)
	}
}

func eachOf(body func(int)) func(lo, hi int) {
	return func(lo, hi int) {
		for i := lo; i < hi; i++ {
			body(i)
		}
	}
}

func plus(a, b int) int { return a + b }

// eachConstruct runs test for every construct, in a synctest bubble.
func eachConstruct(t *testing.T, test func(t *testing.T, run construct)) {
	for name, construct := range constructs {
		t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, construct) }) })
	}
}
