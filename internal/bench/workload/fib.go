package workload

import (
	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/bench/rival"
)

// Fib computes the nth Fibonacci number with a Join at every call.
func Fib(n int) Instance {
	want, next := int64(0), int64(1)
	for range n {
		want, next = next, want+next
	}
	return instanceOf(want, n, fibSerial, fibParallel, fibRival)
}

// FibTasks is Fib through JoinTasks.
func FibTasks(n int) Instance {
	work := Fib(n)
	work.Parallel = fibTask(n).Compute
	return work
}

func fibSerial(n int) int64 {
	if n < 2 {
		return int64(n)
	}
	return fibSerial(n-1) + fibSerial(n-2)
}

func fibParallel(w *forkjoin.Worker, n int) int64 {
	if n < 2 {
		return int64(n)
	}
	a, b := forkjoin.Join(w, fibParallel, n-1, n-2)
	return a + b
}

func fibRival(w *rival.Worker, n int) int64 {
	if n < 2 {
		return int64(n)
	}
	a, b := rival.Join(w, fibRival, n-1, n-2)
	return a + b
}

type fibTask int

func (n fibTask) Compute(w *forkjoin.Worker) int64 {
	if n < 2 {
		return int64(n)
	}
	a, b := forkjoin.JoinTasks[int64](w, n-1, n-2)
	return a + b
}
