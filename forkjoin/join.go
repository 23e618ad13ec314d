package forkjoin

import "github.com/magpie/magpie/internal/sched"

// Join returns f(w, a) and f(w, b), computed in parallel if a worker is free.
// Both always run, also in a job that has failed, unless the first panics. Once
// warm, Join allocates nothing.
//
// Amid thousands of quick forks that nobody has stolen, Join just makes the two
// calls. Halves that must run at the same time belong in [Do].
func Join[A, R any](w *Worker, f func(*Worker, A) R, a, b A) (R, R) {
	if w.calm() {
		return f(w, a), f(w, b)
	}
	return sched.Join(w.core(), funcHalf[A, R]{f, a}, funcHalf[A, R]{f, b})
}

// Both is [Join] for a function with no result.
func Both[A any](w *Worker, f func(*Worker, A), a, b A) {
	if w.calm() {
		f(w, a)
		f(w, b)
		return
	}
	sched.Join(w.core(), procHalf[A]{f, a}, procHalf[A]{f, b})
}

// Task is a half of [JoinTasks].
type Task[R any] interface{ Compute(*Worker) R }

// JoinTasks is [Join] for values that compute themselves. Use it in generic code
// and in methods, where making a func value would allocate at every fork.
func JoinTasks[R any, T Task[R]](w *Worker, a, b T) (R, R) {
	if w.calm() {
		return a.Compute(w), b.Compute(w)
	}
	return sched.Join(w.core(), taskHalf[R, T]{a}, taskHalf[R, T]{b})
}

// Do runs the functions in parallel and waits for them all. Its closures
// allocate, so it suits work of a microsecond or more.
func Do(w *Worker, fs ...func(*Worker)) {
	sched.For(w.core(), len(fs), 1, func(w *sched.Worker, i, _ int) { fs[i]((*Worker)(w)) })
}

// calm is a method here because Join is compiled in the user's package, which
// can inline a function of sched only by way of a plain function of forkjoin.
func (w *Worker) calm() bool { return sched.Calm(w.core()) }

type funcHalf[A, R any] struct {
	f   func(*Worker, A) R
	arg A
}

func (h funcHalf[A, R]) Compute(w *sched.Worker) R { return h.f((*Worker)(w), h.arg) }

type procHalf[A any] struct {
	f   func(*Worker, A)
	arg A
}

func (h procHalf[A]) Compute(w *sched.Worker) (none struct{}) {
	h.f((*Worker)(w), h.arg)
	return none
}

type taskHalf[R any, T Task[R]] struct{ task T }

func (h taskHalf[R, T]) Compute(w *sched.Worker) R { return h.task.Compute((*Worker)(w)) }
