package forkjoin

import (
	"unsafe"

	"github.com/magpie/magpie/internal/sched"
)

// JoinAll is [Join] for a node with any number of children. It computes f of each
// of xs, and combines the results one by one from the left, on the calling
// goroutine, so the total does not depend on timing. With no xs it returns the zero
// value. The calls start in order, so a search should put its best branches first.
//
// xs may be part of a local array, and stays off the heap. JoinAll may work from
// a copy of it, so f must not change xs, and a long slice is better given to [Range].
func JoinAll[A, R any](w *Worker, f func(*Worker, A) R, xs []A, combine func(R, R) R) (total R) {
	inline(func() {
		for i, x := range xs {
			if !w.calm() && i+1 < len(xs) {
				total = publishAll(w, f, xs[i:], combine, total, i > 0)
				break
			}
			if result := f(w, x); i > 0 {
				total = combine(total, result)
			} else {
				total = result
			}
		}
	})
	return total
}

// Each is [JoinAll] for a function with no result.
func Each[A any](w *Worker, f func(*Worker, A), xs []A) {
	inline(func() {
		for i, x := range xs {
			if !w.calm() && i+1 < len(xs) {
				f := f // see Both
				sched.JoinAll(w.core(), *(*func(*sched.Worker, A) none)(unsafe.Pointer(&f)), xs[i:], func(none) {})
				break
			}
			f(w, x)
		}
	})
}

// publishAll carries on a JoinAll, from total if that has begun.
func publishAll[A, R any](w *Worker, f func(*Worker, A) R, xs []A, combine func(R, R) R, total R, begun bool) R {
	sched.JoinAll(w.core(), *(*func(*sched.Worker, A) R)(unsafe.Pointer(&f)), xs, func(result R) { // see Join
		if begun {
			result = combine(total, result)
		}
		total, begun = result, true
	})
	return total
}
