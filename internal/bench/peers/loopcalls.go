package main

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/bench/peers/contest"
)

// A loop is one caller's data and callbacks. The callbacks are fields so that the
// compiler cannot inline them into the serial forms, as it cannot into Magpie's.
type loop struct {
	xs, out []uint64
	f       func(uint64) uint64
	body    func(lo, hi int)
	leaf    func(lo, hi int) uint64
	add     func(a, b uint64) uint64
	keep    func(uint64) bool
	isLast  func(uint64) bool
	visit   func(context.Context, int, uint64) error
	mapErr  func(context.Context, uint64) (uint64, error)

	result []uint64
	err    error
	_      [64]byte // callers share no cache line
}

func newLoop(xs []uint64, f func(uint64) uint64) *loop {
	out := make([]uint64, max(len(xs), 1))
	return &loop{
		xs: xs, out: out, f: f,
		body: func(lo, hi int) {
			for i := lo; i < hi; i++ {
				out[i] = f(xs[i])
			}
		},
		leaf: func(lo, hi int) (sum uint64) {
			for _, x := range xs[lo:hi] {
				sum += f(x)
			}
			return sum
		},
		add:    func(a, b uint64) uint64 { return a + b },
		keep:   func(x uint64) bool { return x%4 == 0 },
		isLast: func(x uint64) bool { return x == uint64(len(xs)-1) },
		visit:  func(_ context.Context, i int, x uint64) error { out[i] = triple(x); return nil },
		mapErr: func(_ context.Context, x uint64) (uint64, error) { return triple(x), nil },
	}
}

func (l *loop) single(x uint64) { l.out[0], l.result = x, l.out[:1] }

func (l *loop) copyInput() []uint64 {
	l.result = l.out[:copy(l.out, l.xs)]
	return l.result
}

// A loopCall is one of Magpie's loops and its serial equivalent. Both set the loop's result.
type loopCall struct {
	name           string
	magpie, serial func(*loop)
}

func loopCalls() []loopCall {
	ctx := context.Background()
	return []loopCall{
		{
			"For",
			func(l *loop) { forkjoin.For(len(l.xs), l.body); l.result = l.out },
			func(l *loop) { l.body(0, len(l.xs)); l.result = l.out },
		},
		{
			"Reduce",
			func(l *loop) { l.single(forkjoin.Reduce(len(l.xs), l.leaf, l.add)) },
			func(l *loop) { l.single(l.leaf(0, len(l.xs))) },
		},
		{"Map", func(l *loop) { l.result = forkjoin.Map(l.xs, l.f) }, serialMap},
		{"Filter", func(l *loop) { l.result = forkjoin.Filter(l.xs, l.keep) }, serialFilter},
		{
			"IndexFunc",
			func(l *loop) { l.single(uint64(forkjoin.IndexFunc(l.xs, l.isLast))) },
			func(l *loop) { l.single(uint64(slices.IndexFunc(l.xs, l.isLast))) },
		},
		{"Scan", func(l *loop) { forkjoin.Scan(l.copyInput(), l.add) }, serialScan},
		{
			"ForEach",
			func(l *loop) { l.result, l.err = l.out, forkjoin.ForEach(ctx, l.xs, l.visit) },
			func(l *loop) { l.result, l.err = l.out, serialForEach(ctx, l) },
		},
		{
			"MapErr",
			func(l *loop) { l.result, l.err = forkjoin.MapErr(ctx, l.xs, l.mapErr) },
			func(l *loop) { l.result, l.err = serialMapErr(ctx, l) },
		},
	}
}

func serialMap(l *loop) {
	out, f := make([]uint64, len(l.xs)), l.f
	for i, x := range l.xs {
		out[i] = f(x)
	}
	l.result = out
}

func serialFilter(l *loop) {
	var kept []uint64
	for _, x := range l.xs {
		if l.keep(x) {
			kept = append(kept, x)
		}
	}
	l.result = kept
}

// serialScan does what a fixed tree must: it totals each block, and then scans it from the total before it.
func serialScan(l *loop) {
	var before uint64
	add := l.add
	for block := range slices.Chunk(l.copyInput(), 1024) {
		total := block[0]
		for _, x := range block[1:] {
			total = add(total, x)
		}
		running := before
		for i, x := range block {
			running = add(running, x)
			block[i] = running
		}
		before = add(before, total)
	}
}

func serialForEach(ctx context.Context, l *loop) error {
	for i, x := range l.xs {
		if err := l.visit(ctx, i, x); err != nil {
			return err
		}
	}
	return nil
}

func serialMapErr(ctx context.Context, l *loop) (out []uint64, err error) {
	out = make([]uint64, len(l.xs))
	for i, x := range l.xs {
		if out[i], err = l.mapErr(ctx, x); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// contestants enters both forms: callers goroutines at once make repeats calls each.
// For, Reduce and Map apply f; the other calls have tiny bodies of their own.
func (call loopCall) contestants(xs []uint64, f func(uint64) uint64, callers, repeats int) (magpie, serial contest.Contestant) {
	want := newLoop(xs, f)
	call.serial(want)
	enter := func(name string, form func(*loop)) contest.Contestant {
		loops := make([]*loop, callers)
		for i := range loops {
			loops[i] = newLoop(xs, f)
		}
		return contest.Contestant{
			Name: name,
			Ops:  callers * repeats,
			Setup: func() {
				for _, l := range loops {
					clear(l.result)
				}
			},
			Run: func() {
				var done sync.WaitGroup
				for _, l := range loops {
					done.Go(func() {
						for range repeats {
							form(l)
						}
					})
				}
				done.Wait()
			},
			Check: func() error {
				for _, l := range loops {
					if l.err != nil || !slices.Equal(l.result, want.result) {
						return errors.Join(l.err, errors.New("the result differs from the serial loop's"))
					}
				}
				return nil
			},
		}
	}
	return enter(contest.Magpie, call.magpie), enter("serial", call.serial)
}
