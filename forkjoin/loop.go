package forkjoin

import (
	"bytes"
	"context"
	"unsafe"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

type none = struct{}

// For calls body on ranges [lo, hi) that cover 0 to n once, in parallel. The ranges
// adapt to the cost of the items, and to any fixed cost of a call of body, such as
// making a buffer. If n is not positive, body is not called.
func For(n int, body func(lo, hi int), opts ...Option) {
	l := newLoop[none](n, opts)
	l.Body = func(_ *sched.Worker, _ none, lo, hi int) (_ none) {
		body(lo, hi)
		return
	}
	runLoop(opts, func(w *sched.Worker) { l.Run(w) })
}

// Range is [For] inside a job, for a body that forks, blocks or asks
// [Worker.Err]. Of the options, it heeds only [Grain] and [Limit]. It takes some
// hundreds of nanoseconds to start, so for the children of a node use [Each].
func Range(w *Worker, n int, body func(w *Worker, lo, hi int), opts ...Option) {
	cfg := configOf(opts)
	cfg.In = w.core()
	sched.Enter(context.Background(), &cfg, func(w *sched.Worker) {
		sched.For(w, n, cfg.Grain, *(*func(*sched.Worker, int, int))(unsafe.Pointer(&body))) // see Join
	})
}

// Map returns f of each element, in order.
func Map[T, U any](xs []T, f func(T) U, opts ...Option) []U {
	out := sortkit.Uncleared[U](len(xs))
	l := newLoop[none](len(xs), opts)
	l.Items = func(w *sched.Worker, _ none, lo, hi int) (none, int) {
		return none{}, lo + mapInto(public(w), out[lo:hi], xs[lo:hi], f)
	}
	runLoop(opts, func(w *sched.Worker) { l.Run(w) })
	return out
}

// mapInto and search return how many items they did. They stop after any item
// if another worker asks for work. Inlined, each would reload all of its caller's
// variables after every call.
//
//go:noinline
func mapInto[T, U any](w *Worker, out []U, xs []T, f func(T) U) int {
	out = out[:len(xs)]
	for i := range xs {
		if out[i] = f(xs[i]); w.roused() {
			return i + 1
		}
	}
	return len(xs)
}

// Filter returns a new slice of the elements that keep accepts, in order. It
// calls keep once for each, and needs a byte for each while it runs.
func Filter[S ~[]E, E any](xs S, keep func(E) bool, opts ...Option) (kept S) {
	answers := sortkit.Uncleared[bool](len(xs))
	marks := asBytes(answers)
	runLoop(opts, func(w *sched.Worker) {
		l := newLoop[[]marked](len(xs), opts)
		l.Merge = func(left, right []marked) []marked { return append(left, right...) }
		l.Items = func(w *sched.Worker, blocks []marked, lo, hi int) ([]marked, int) {
			hi = lo + mapInto(public(w), answers[lo:hi], xs[lo:hi], keep)
			if len(blocks) == 0 || lo-blocks[len(blocks)-1].lo >= filterBlock {
				blocks = append(blocks, marked{lo: lo})
			}
			blocks[len(blocks)-1].count += bytes.Count(marks[lo:hi], []byte{1})
			return blocks, hi
		}
		blocks, total := l.Run(w), 0
		for i := range blocks {
			blocks[i].before, total = total, total+blocks[i].count
		}
		out := sortkit.Uncleared[E](total)
		sched.Blocks{N: len(blocks), Size: 1}.Each(w, func(i, _, _ int) {
			b := blocks[i]
			gather(out[b.before:][:b.count], xs[b.lo:], marks[b.lo:])
		})
		kept = out
	})
	return kept
}

// A marked is a block of Filter's input that starts at lo, and how many elements are
// kept in it and before it.
type marked struct{ lo, count, before int }

// asBytes returns the same memory as ones and zeros, which can be added up.
func asBytes(answers []bool) []byte { return *(*[]byte)(unsafe.Pointer(&answers)) }

// gather fills out with the marked elements. It copies every element and moves
// on only after a marked one, because a branch on the mark would mispredict.
func gather[E any](out, xs []E, marks []byte) {
	for i, n := 0, 0; n < len(out); i++ {
		out[n] = xs[i]
		n += int(marks[i])
	}
}

// IndexFunc returns the index of the first element that match accepts, or -1.
// It works from the front and skips what lies beyond a match, though match may
// already have seen some of that.
func IndexFunc[S ~[]E, E any](xs S, match func(E) bool, opts ...Option) int {
	l := newLoop[none](len(xs), opts)
	l.InOrder = true
	l.Items = func(w *sched.Worker, _ none, lo, hi int) (_ none, next int) {
		done, found := search(public(w), xs[lo:hi], match)
		if found {
			l.StopAt(lo + done - 1)
		}
		return none{}, lo + done
	}
	runLoop(opts, func(w *sched.Worker) { l.Run(w) })
	if first := l.End(); first < len(xs) {
		return first
	}
	return -1
}

//go:noinline
func search[E any](w *Worker, xs []E, match func(E) bool) (done int, found bool) {
	for i := range xs {
		if match(xs[i]) {
			return i + 1, true
		}
		if w.roused() {
			return i + 1, false
		}
	}
	return len(xs), false
}

func (w *Worker) roused() bool { return sched.Roused(w.core()) }

// newLoop returns a loop for a body that is given no Worker.
func newLoop[S any](n int, opts []Option) *sched.Loop[S] {
	return &sched.Loop[S]{N: n, Grain: sched.Merged(opts).Grain, NeverBlocks: true}
}
