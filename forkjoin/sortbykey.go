package forkjoin

import (
	"cmp"
	"unsafe"

	"github.com/magpie/magpie/internal/numsort"
	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/strsort"
)

// SortByKey sorts xs in ascending order of key, in parallel. It is stable: items
// whose keys are equal under [cmp.Compare] keep their order. Where an order can
// be put as a key, it is much quicker than [SortStableFunc].
//
// It calls key exactly once for each item, from several goroutines at once and
// before it moves any. If key panics, xs is left as it was.
//
// Its extra memory is one copy of xs plus the keys, each with its index: 8 bytes
// for a number, and a string header and 8 bytes for a string. A 64-bit number
// may take 8 more until the copy is made. Nothing is kept after the call.
func SortByKey[S ~[]E, E any, K cmp.Ordered](xs S, key func(E) K, opts ...Option) {
	if len(xs) < parallelSortMin[K]() {
		defer sched.WrapPanic()
		sortByKey(nil, xs, key)
		return
	}
	run(opts, func(w *sched.Worker) { sortByKey(w, xs, key) })
}

func sortByKey[E any, K cmp.Ordered](w *sched.Worker, xs []E, key func(E) K) {
	if !isString[K]() {
		numsort.SortByKey(w, xs, key)
		return
	}
	strsort.SortByKey(w, xs, func(x E) string {
		k := key(x)
		return *(*string)(unsafe.Pointer(&k))
	})
}
