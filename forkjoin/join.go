package forkjoin

import (
	// Joins and loops are compiled in the user's package. That can inline their atomic
	// operations only if this package has, which takes a direct import.
	_ "sync/atomic"
	"unsafe"

	"github.com/magpie/magpie/internal/sched"
)

// Join returns f(w, a) and f(w, b), computed in parallel if a worker is free.
// Both always run, also in a job that has failed, unless the first panics. Once
// warm, Join allocates nothing.
//
// After some dozens of quick forks that nobody has stolen, Join may just make the two
// calls. Halves that must run at the same time belong in [Do].
func Join[A, R any](w *Worker, f func(*Worker, A) R, a, b A) (ra, rb R) {
	inline(func() {
		if w.calm() {
			ra, rb = f(w, a), f(w, b)
			return
		}
		// The two Worker types have one layout, so f can be called as either. An
		// adapter would add two calls and two copies of A to each published fork.
		f := f // only this copy has its address taken, and so leaves its register
		ra, rb = sched.Join(w.core(), *(*func(*sched.Worker, A) R)(unsafe.Pointer(&f)), a, b)
	})
	return ra, rb
}

// Both is [Join] for a function with no result.
func Both[A any](w *Worker, f func(*Worker, A), a, b A) {
	inline(func() {
		if w.calm() {
			f(w, a)
			f(w, b)
		} else {
			// As in Join. In Go's calling conventions a result of no size takes no register or stack.
			f := f
			sched.Join(w.core(), *(*func(*sched.Worker, A) none)(unsafe.Pointer(&f)), a, b)
		}
	})
}

// Task is a half of [JoinTasks].
type Task[R any] interface{ Compute(*Worker) R }

// JoinTasks is [Join] for values that compute themselves. Use it in generic code
// and in methods, where making a func value would allocate at every fork.
func JoinTasks[R any, T Task[R]](w *Worker, a, b T) (ra, rb R) {
	inline(func() {
		if w.calm() {
			ra, rb = a.Compute(w), b.Compute(w)
		} else {
			ra, rb = publishTasks[R](w.core(), a, b)
		}
	})
	return ra, rb
}

// inline gets a join compiled into its caller, which saves a third of a calm one's time.
// The compiler counts neither the body of a closure nor much for calling a
// parameter, so it inlines a function that only passes a closure here; and then
// the closure, which is called once. TestJoinsAreInlined watches this.
func inline(body func()) { body() }

// calm is here because a join is compiled in the user's package, which can inline a
// function of sched only by way of a plain function such as this one.
func (w *Worker) calm() bool { return sched.Calm(w.core()) }

// Do runs the functions in parallel and waits for them all. Its closures
// allocate, so it suits work of a microsecond or more.
func Do(w *Worker, fs ...func(*Worker)) {
	sched.Do(w.core(), *(*[]func(*sched.Worker))(unsafe.Pointer(&fs))...) // see Join
}

type computeFunc[R any, T Task[R]] func(*sched.Worker, T) R

func publishTasks[R any, T Task[R]](w *sched.Worker, a, b T) (R, R) {
	f := sched.Local[computeFunc[R, T]](w)
	if *f == nil {
		*f = func(w *sched.Worker, task T) R { return task.Compute(public(w)) }
	}
	return sched.Join(w, *f, a, b)
}
