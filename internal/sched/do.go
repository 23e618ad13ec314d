package sched

// Do runs the functions in parallel and waits for them.
func Do(w *Worker, fs ...func(*Worker)) {
	switch len(fs) {
	case 0:
	case 1:
		fs[0](w)
	case 2:
		Join(w, runFunc, fs[0], fs[1])
	default:
		JoinAll(w, runFunc, fs, func(struct{}) {})
	}
}

func runFunc(w *Worker, f func(*Worker)) (none struct{}) {
	f(w)
	return none
}
