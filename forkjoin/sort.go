package forkjoin

import (
	"cmp"
	"context"
	"reflect"
	"unsafe"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/numsort"
	"github.com/magpie/magpie/internal/sort/sortkit"
	"github.com/magpie/magpie/internal/sort/strsort"
)

// Sort sorts xs in ascending order, in parallel. The result is that of
// [slices.Sort]: NaNs come first, and -0 and +0 may come in either order.
//
// No input makes it slower than O(n log n), and input that is nearly sorted or
// nearly reversed is quicker. A short slice is sorted by the caller alone.
//
// Numbers are sorted in place, but for cases that take up to one copy of xs:
// merging the few misplaced items of a nearly sorted slice, and counting the values
// of a narrow range. Strings take one copy of the slice, not of the text, and the
// working memory that [SortFunc] describes. Nothing is kept after the call.
func Sort[S ~[]E, E cmp.Ordered](xs S, opts ...Option) {
	if len(xs) < parallelSortMin[E]() {
		sortOrdered(nil, xs)
		return
	}
	run(opts, func(w *sched.Worker) { sortOrdered(w, xs) })
}

// SortContext is [Sort] for a caller that may give up. If ctx ends first, it
// stops within about one pass over xs and returns the context's error; xs then
// holds the same items in no particular order.
func SortContext[S ~[]E, E cmp.Ordered](ctx context.Context, xs S, opts ...Option) error {
	if len(xs) < parallelSortMin[E]() && ctx.Err() == nil {
		sortOrdered(nil, xs)
		return nil
	}
	return runContext(ctx, opts, func(w *sched.Worker) error {
		sortOrdered(w, xs)
		return w.Err()
	})
}

// isString asks for the size first, which the compiler can answer.
func isString[E cmp.Ordered]() bool {
	return unsafe.Sizeof(*new(E)) == unsafe.Sizeof("") && reflect.TypeFor[E]().Kind() == reflect.String
}

// parallelSortMin returns the length from which a sort by E repays starting a job.
func parallelSortMin[E cmp.Ordered]() int {
	if isString[E]() {
		return sortkit.ParallelMin
	}
	return numsort.ParallelMin
}

// sortOrdered picks the kernel by kind, so that named types get it too. w may be nil.
func sortOrdered[E cmp.Ordered](w *sched.Worker, xs []E) {
	if isString[E]() {
		strsort.Sort(w, unsafe.Slice((*string)(unsafe.Pointer(unsafe.SliceData(xs))), len(xs)))
	} else {
		numsort.Sort(w, xs)
	}
}
