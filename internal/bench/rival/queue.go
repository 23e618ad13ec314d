package rival

import (
	"slices"
	"sync"
)

// A queue is the one list of waiting tasks that all workers share.
type queue struct {
	mu      sync.Mutex // guards waiting and every task's done
	changed sync.Cond
	waiting []*task
}

type task struct {
	run  func()
	done bool
}

// sharedQueue puts every fork on one locked queue.
func sharedQueue(workers int, recursion func(*Worker) int64) int64 {
	q := new(queue)
	q.changed.L = &q.mu
	root := new(task)
	var helpers sync.WaitGroup
	for range workers - 1 {
		helpers.Go(func() { q.workUntil(root) })
	}
	answer := recursion(&Worker{fork: q.fork, admit: func(w *Worker) (_, _ *Worker) { return w, w }})
	q.mu.Lock()
	root.done = true
	q.mu.Unlock()
	q.changed.Broadcast()
	helpers.Wait()
	return answer
}

func (q *queue) fork(here, there func()) {
	t := &task{run: there}
	q.mu.Lock()
	q.waiting = append(q.waiting, t)
	q.mu.Unlock()
	q.changed.Signal()
	here()
	if q.takeBack(t) {
		there()
	} else {
		q.workUntil(t)
	}
}

func (q *queue) takeBack(t *task) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	for i, other := range slices.Backward(q.waiting) {
		if other == t {
			q.waiting = slices.Delete(q.waiting, i, i+1)
			return true
		}
	}
	return false
}

// workUntil runs the oldest tasks, which are the largest, until awaited is done.
func (q *queue) workUntil(awaited *task) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for !awaited.done {
		if len(q.waiting) == 0 {
			q.changed.Wait()
			continue
		}
		t := q.waiting[0]
		q.waiting = q.waiting[1:]
		q.mu.Unlock()
		t.run()
		q.mu.Lock()
		t.done = true
		q.changed.Broadcast()
	}
}
