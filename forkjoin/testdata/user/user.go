// Package user stands for a program that imports only forkjoin.
package user

import "github.com/magpie/magpie/forkjoin"

type task int

func (task) Compute(*forkjoin.Worker) int { return 0 }

// Joins calls each kind of join.
func Joins(w *forkjoin.Worker, f func(*forkjoin.Worker, int) int, g func(*forkjoin.Worker, int), xs []int, add func(int, int) int) {
	forkjoin.Join(w, f, 1, 2)
	forkjoin.Both(w, g, 1, 2)
	forkjoin.JoinTasks[int](w, task(1), task(2))
	forkjoin.JoinAll(w, f, xs, add)
	forkjoin.Each(w, g, xs)
}
