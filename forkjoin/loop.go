package forkjoin

import (
	"bytes"
	"slices"
	"sync/atomic"

	"github.com/magpie/magpie/internal/sched"
)

type none = struct{}

// For calls body on ranges [lo, hi) that cover 0 to n once, in parallel. The
// ranges adapt to the cost of the items. If n is not positive, body is not called.
func For(n int, body func(lo, hi int), opts ...Option) {
	runLoop(opts, func(w *sched.Worker) { chunks(w, n, opts, body) })
}

// Range is [For] inside a job, for a body that forks, blocks or asks
// [Worker.Err]. Of the options, it heeds only [Grain]. It takes some hundreds of
// nanoseconds to start, so for the children of a node use [Each].
func Range(w *Worker, n int, body func(w *Worker, lo, hi int), opts ...Option) {
	sched.For(w.core(), n, sched.Merged(opts).Grain, func(w *sched.Worker, lo, hi int) { body(public(w), lo, hi) })
}

// Map returns f of each element, in order.
func Map[T, U any](xs []T, f func(T) U, opts ...Option) []U {
	out := make([]U, len(xs))
	For(len(xs), func(lo, hi int) { mapInto(out[lo:hi], xs[lo:hi], f) }, opts...)
	return out
}

func mapInto[T, U any](out []U, xs []T, f func(T) U) {
	out = out[:len(xs)]
	for i := range xs {
		out[i] = f(xs[i])
	}
}

// filterBlock is the number of elements that Filter counts and copies at a time.
const filterBlock = 1 << 14

// Filter returns a new slice of the elements that keep accepts, in order. It
// calls keep once for each, and needs a byte for each while it runs.
func Filter[S ~[]E, E any](xs S, keep func(E) bool, opts ...Option) (kept S) {
	marks := make([]byte, len(xs))
	runLoop(opts, func(w *sched.Worker) {
		chunks(w, len(xs), opts, func(lo, hi int) { mark(marks[lo:hi], xs[lo:hi], keep) })

		parts := sched.Blocks{N: len(xs), Size: filterBlock}
		starts := make([]int, parts.Count()+1)
		parts.Each(w, func(b, lo, hi int) { starts[b+1] = bytes.Count(marks[lo:hi], []byte{1}) })
		for b := range parts.Count() {
			starts[b+1] += starts[b]
		}
		out := make(S, starts[parts.Count()])
		parts.Each(w, func(b, lo, hi int) { gather(out[starts[b]:starts[b+1]], xs[lo:hi], marks[lo:hi]) })
		kept = out
	})
	return kept
}

func mark[E any](marks []byte, xs []E, keep func(E) bool) {
	marks = marks[:len(xs)]
	for i := range xs {
		var m byte
		if keep(xs[i]) {
			m = 1
		}
		marks[i] = m
	}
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
	var first atomic.Int64
	first.Store(int64(len(xs)))
	l := sched.Loop[none]{N: len(xs), Grain: sched.Merged(opts).Grain, InOrder: true, NeverBlocks: true}
	l.Chunk = func(_ *sched.Worker, _ none, lo, hi int) (_ none) {
		if i := int64(lo + indexBefore(xs[lo:hi], match, lo, &first)); i >= int64(lo) {
			for seen := first.Load(); i < seen && !first.CompareAndSwap(seen, i); {
				seen = first.Load()
			}
			l.Stop()
		}
		return
	}
	runLoop(opts, func(w *sched.Worker) { l.Run(w) })
	if i := int(first.Load()); i < len(xs) {
		return i
	}
	return -1
}

// indexBefore searches xs, which starts at offset, until it passes a known match.
func indexBefore[E any](xs []E, match func(E) bool, offset int, first *atomic.Int64) int {
	const stride = 256
	for at := 0; at < len(xs) && first.Load() > int64(offset); at += stride {
		if i := indexOutOfLine(xs[at:min(at+stride, len(xs))], match); i >= 0 {
			return at + i
		}
	}
	return -1
}

// Inlined, the loop would reload all of its caller's variables after each call.
//
//go:noinline
func indexOutOfLine[E any](xs []E, match func(E) bool) int { return slices.IndexFunc(xs, match) }

func chunks(w *sched.Worker, n int, opts []Option, body func(lo, hi int)) {
	l := sched.Loop[none]{N: n, Grain: sched.Merged(opts).Grain, NeverBlocks: true}
	l.Chunk = func(_ *sched.Worker, _ none, lo, hi int) (_ none) {
		body(lo, hi)
		return
	}
	l.Run(w)
}
