//go:build explore

package sched

// half is a function as one half of a join.
type half func(*Worker)

// join forks as forkjoin.Join does.
func join(w *Worker, a, b half) {
	if Calm(w) {
		a(w)
		b(w)
		return
	}
	Do(w, a, b)
}

func (h half) Run(w *Worker) error {
	h(w)
	return nil
}

func runOn(p *Pool, f half) { Complete(&Config{Options: Options{Pool: p}}, f) }

func nothing(*Worker) {}
