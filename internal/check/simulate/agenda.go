package simulate

import (
	"container/heap"
	"time"
)

// An agenda holds the threads that will go on by themselves, earliest first.
type agenda struct {
	threads byTime
	added   uint64
}

func (a *agenda) empty() bool { return len(a.threads) == 0 }

// next returns the earliest thread's time. With none it returns timeLimit, so that
// a lone thread stops there too.
func (a *agenda) next() time.Duration {
	if a.empty() {
		return timeLimit
	}
	return a.threads[0].now
}

func (a *agenda) add(t *thread) {
	a.added++
	t.order, t.scheduled = a.added, true
	heap.Push(&a.threads, t)
}

func (a *agenda) remove(t *thread) {
	t.scheduled = false
	heap.Remove(&a.threads, t.index)
}

func (a *agenda) pop() *thread {
	t := a.threads[0]
	a.remove(t)
	return t
}

type byTime []*thread

func (h byTime) Len() int { return len(h) }

func (h byTime) Less(i, j int) bool {
	a, b := h[i], h[j]
	return a.now < b.now || a.now == b.now && a.order < b.order
}

func (h byTime) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *byTime) Push(t any) {
	t.(*thread).index = len(*h)
	*h = append(*h, t.(*thread))
}

func (h *byTime) Pop() any {
	t := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return t
}
