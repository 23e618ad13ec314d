// Package keyed groups, counts and joins the elements of slices by key, in parallel.
//
// A key may be of any comparable type, and keys are equal exactly when they are
// in a map: every NaN is a key of its own, -0 equals +0, and a key that holds an
// interface of a type that is not comparable panics. Keys come out in the order
// of their first appearance, and of equal keys the first stands for all.
//
// The functions that a call is given run on several goroutines at once. Each that
// takes an element is called once for it. The options are those of
// [forkjoin.For], and a panic is raised in the caller as a [*forkjoin.PanicError].
//
// No call changes its input, and none keeps any memory after it returns. Hashes
// are seeded afresh for each call, so no choice of keys can make one slow.
package keyed

import (
	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/sched"
)

// Reduce returns the distinct keys of xs, and for each the combination of the
// values of its elements, in their order. combine must be associative but need not
// commute. It may change and return its first argument.
//
// The order of combining depends only on the keys and [forkjoin.Grain], so sums of
// floats have the same bits on every run and at every worker count.
//
// The input is cut into blocks: one if it is short, 64 at ten million elements,
// and never over 1,024. Grain asks for another size, which can share out a slow
// combine on a short input. With up to 16,000 keys, the extra memory is a key, a
// value and at most 19 bytes for each key in each block. With more, it rises to that
// much for each element. Each worker also needs room for some tens of thousands of keys.
func Reduce[E any, K comparable, V any](xs []E, key func(E) K, value func(E) V, combine func(V, V) V, opts ...forkjoin.Option) ([]K, []V) {
	r := &reducer[E, K, V]{xs, key, value, combine}
	return (&tally[K, V]{n: len(xs), read: r.read, combine: combine, addRows: r.addRows}).runJob(opts)
}

// Count returns the distinct keys of xs, and how many elements have each. Its
// extra memory is that of [Reduce] with an int for a value.
func Count[E any, K comparable](xs []E, key func(E) K, opts ...forkjoin.Option) ([]K, []int) {
	return (&tally[K, int]{
		n:       len(xs),
		read:    func(keys []K, counts []int, lo int) { readKeys(keys, counts, xs[lo:], key, 1) },
		combine: func(a, b int) int { return a + b },
		addRows: func(t *table[K, int], lo, hi int) { countRows(t, xs[lo:hi], key) },
	}).runJob(opts)
}

// Distinct returns a new slice of the elements of xs that equal no earlier one. Its
// extra memory is that of [Reduce] with no values.
func Distinct[S ~[]E, E comparable](xs S, opts ...forkjoin.Option) S {
	distinct, _ := (&tally[E, struct{}]{
		n:       len(xs),
		read:    func(keys []E, _ []struct{}, lo int) { copy(keys, xs[lo:]) },
		addRows: func(t *table[E, struct{}], lo, hi int) { addKeys(t, xs[lo:hi]) },
	}).runJob(opts)
	return distinct
}

// inJob runs f where the options say.
func inJob(opts []forkjoin.Option, f func(w *sched.Worker, grain int)) {
	cfg := sched.Config{Options: sched.Merged(opts)}
	sched.Complete(&cfg, func(w *sched.Worker) { f(w, cfg.Grain) })
}
