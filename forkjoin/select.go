package forkjoin

import (
	"cmp"
	"fmt"
	"strings"
	"unsafe"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/cmpsort"
	"github.com/magpie/magpie/internal/sort/numsort"
)

// Select returns the element that [Sort] would put at xs[k], and puts it there,
// with none greater before it and none less after it. The order on either side is
// arbitrary, and may differ between runs. The median is Select(xs, len(xs)/2).
//
// It works in place, in time linear in the length on any input. It panics if k is
// not an index of xs.
func Select[S ~[]E, E cmp.Ordered](xs S, k int, opts ...Option) E {
	mustBeIndex("Select", k, len(xs))
	switch {
	case isString[E]():
		SelectFunc(unsafe.Slice((*string)(unsafe.Pointer(&xs[0])), len(xs)), k, strings.Compare, opts...)
	case len(xs) < numsort.SelectParallelMin:
		numsort.Select(nil, xs, k)
	default:
		runLoop(opts, func(w *sched.Worker) { numsort.Select(w, xs, k) })
	}
	return xs[k]
}

// SelectFunc is [Select] in the order that cmp defines, as for [SortFunc]. It makes
// about 1.5 calls to cmp an element for a median, and a bounded number on any input.
//
// If cmp is not a strict weak ordering, or panics, the call still ends and xs holds
// its original elements in some order. A panic is raised as a [*PanicError].
func SelectFunc[S ~[]E, E any](xs S, k int, cmp func(a, b E) int, opts ...Option) E {
	mustBeIndex("SelectFunc", k, len(xs))
	runLoop(opts, func(w *sched.Worker) { cmpsort.Select(w, xs, k, cmp, cmpsort.Costly(xs, cmp)) })
	return xs[k]
}

func mustBeIndex(call string, k, length int) {
	if k < 0 || k >= length {
		panic(fmt.Sprintf("forkjoin: %s: k = %d is out of range for %d elements", call, k, length))
	}
}
