package forkjoin

import (
	"cmp"
	"context"
	"unsafe"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/numsort"
	"github.com/magpie/magpie/internal/sort/sortkit"
	"github.com/magpie/magpie/internal/sort/strsort"
)

// SortByKey sorts xs in ascending order of key, in parallel. It is stable: items
// whose keys are equal under [cmp.Compare] keep their order. Where an order can
// be put as a key, it is much quicker than [SortStableFunc]. For a key of several
// fields, use [SortByKeys].
//
// It calls key exactly once for each item, from several goroutines at once and
// before it moves any. If key panics, xs is left as it was.
//
// Its extra memory is one copy of xs plus the keys. A number of any size takes 8
// bytes with its index. Keys that are nearly sorted may take 8 more, and so may
// 64-bit keys if items hold pointers or are smaller than 8 bytes. A string takes
// its header and two 4-byte indexes. String keys and short slices also take the
// working memory that [SortFunc] describes. Nothing is kept after the call.
func SortByKey[S ~[]E, E any, K cmp.Ordered](xs S, key func(E) K, opts ...Option) {
	defer sched.WrapPanic()
	sortByKey(func(job func(*sched.Worker)) { run(opts, job) }, xs, key)
}

// SortByKeyContext is [SortByKey] for a caller that may give up. If ctx ends
// first, it returns the context's error; xs then holds the same items in no
// particular order, and key may not have seen them all.
func SortByKeyContext[S ~[]E, E any, K cmp.Ordered](ctx context.Context, xs S, key func(E) K, opts ...Option) error {
	return runContext(ctx, opts, func(w *sched.Worker) error {
		sortByKey(func(job func(*sched.Worker)) { job(w) }, xs, key)
		return nil
	})
}

func sortByKey[E any, K cmp.Ordered](start sortkit.Starter, xs []E, key func(E) K) {
	switch {
	case !isString[K]():
		numsort.SortByKey(start, xs, key)
	case len(xs) <= strsort.InsertionMax: // borrowing room for so few keys takes as long as sorting them
		var keys [strsort.InsertionMax]string
		loadStrings(keys[:len(xs)], xs, key)
		sortkit.InsertByKeys(xs, keys[:])
	default:
		strsort.SortByKey(start, xs, strsort.Keys{Load: func(keys []string, first int) { loadStrings(keys, xs[first:], key) }})
	}
}

func loadStrings[E any, K cmp.Ordered](keys []string, xs []E, key func(E) K) {
	for i := range keys {
		k := key(xs[i])
		keys[i] = *(*string)(unsafe.Pointer(&k))
	}
}
