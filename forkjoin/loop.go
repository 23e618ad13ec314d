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
	l.Chunk = func(_ *sched.Worker, _ none, lo, hi int) (_ none) {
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
	runLoop(opts, func(w *sched.Worker) {
		eachItem(w, len(xs), opts, func(w *Worker, lo, hi int) int { return mapInto(w, out[lo:hi], xs[lo:hi], f) })
	})
	return out
}

// mapInto, mark and search return how many items they did. They stop after any item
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

// filterBlock is the number of elements that Filter counts and copies at a time.
const filterBlock = 1 << 14

// Filter returns a new slice of the elements that keep accepts, in order. It
// calls keep once for each, and needs a byte for each while it runs.
func Filter[S ~[]E, E any](xs S, keep func(E) bool, opts ...Option) (kept S) {
	marks := sortkit.Uncleared[byte](len(xs))
	runLoop(opts, func(w *sched.Worker) {
		eachItem(w, len(xs), opts, func(w *Worker, lo, hi int) int { return mark(w, marks[lo:hi], xs[lo:hi], keep) })

		parts := sched.Blocks{N: len(xs), Size: filterBlock}
		starts := make([]int, parts.Count()+1)
		parts.Each(w, func(b, lo, hi int) { starts[b+1] = bytes.Count(marks[lo:hi], []byte{1}) })
		for b := range parts.Count() {
			starts[b+1] += starts[b]
		}
		out := sortkit.Uncleared[E](starts[parts.Count()])
		parts.Each(w, func(b, lo, hi int) { gather(out[starts[b]:starts[b+1]], xs[lo:hi], marks[lo:hi]) })
		kept = out
	})
	return kept
}

//go:noinline
func mark[E any](w *Worker, marks []byte, xs []E, keep func(E) bool) int {
	marks = marks[:len(xs)]
	for i := range xs {
		var m byte
		if keep(xs[i]) {
			m = 1
		}
		if marks[i] = m; w.roused() {
			return i + 1
		}
	}
	return len(xs)
}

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

// eachItem runs a body such as mapInto over the indexes below n.
func eachItem(w *sched.Worker, n int, opts []Option, body func(w *Worker, lo, hi int) (done int)) {
	l := newLoop[none](n, opts)
	l.Items = func(w *sched.Worker, _ none, lo, hi int) (none, int) { return none{}, lo + body(public(w), lo, hi) }
	l.Run(w)
}
