package executor

import (
	"container/heap"
	"maps"
	"slices"

	"github.com/magpie/magpie/internal/sched/chain"
)

// The queue discipline. Every task without a place is in a flow, whether it is
// queued or in line, and a flow's tasks start in order. There is a flow for each
// key, for each batch, and for the remaining tasks of each priority.
//
// A flow whose first task could start is enlisted at that task's priority. The
// flows of the highest priority take turns, one task each. So that none starves,
// one start in oldestTurn goes to the flow that has waited longest.
//
// While the plain flow is the only one, it is not enlisted and none of this is done.
type queue struct {
	plain  Flow // tasks with no key, batch or priority
	byAge  chain.List[Flow]
	keys   keyTable // those with a task waiting or running
	perKey int

	levels map[int]*level
	heap   levelHeap

	unusedFlows stock[Flow]

	// A backlog cannot starve anything, so it starts strictly by priority. Only the tasks that
	// keep coming after several priorities have begun to compete count towards oldestTurn.
	contested      bool   // several priorities compete
	contestedAfter uint32 // the number of the last task to come before they did
	overtaken      int    // starts of later tasks, since the oldest flow last had a turn
}

// Flow is a sequence of tasks that start in order, and take turns with other
// flows. The zero value is ready for use, with one executor.
type Flow struct {
	tasks          chain.List[Task]
	level          *level // nil unless it is enlisted
	inLevel, byAge chain.Link[Flow]

	// Of a key's flow.
	keyed    bool
	hash     uint32
	key      string
	inBucket *Flow // the next one
	running  int
	holders  []*Task // running tasks that have waited, among some that have ended
}

// level is the enlisted flows of one priority.
type level struct {
	priority int
	index    int // in the heap
	flows    chain.List[Flow]
	own      Flow // tasks with this priority and no key or batch
}

func (q *queue) atLimit(f *Flow) bool { return f.keyed && f.running >= q.perKey }

// keyIsFree reports whether t, which is new, could start as far as its key goes.
// It looks up the key's flow, and so must precede push and holdKey.
func (q *queue) keyIsFree(t *Task) bool {
	if !t.keyed() {
		return true
	}
	f := q.keys.find(t.options.key, t.options.hash)
	t.flow = f
	return f == nil || f.tasks.First() == nil && !q.atLimit(f)
}

// flowOf returns t's flow, which it makes if need be.
func (q *queue) flowOf(t *Task) *Flow {
	switch {
	case t.flow != nil:
	case t.options.keyed: // and keyIsFree found no flow
		if t.flow = q.unusedFlows.take(); t.flow == nil {
			t.flow = &Flow{keyed: true}
		}
		t.flow.key, t.flow.hash = t.options.key, t.options.hash
		q.keys.add(t.flow)
	case t.options.Flow != nil:
		return t.options.Flow
	case t.options.Priority != 0:
		t.flow = &q.levelOf(t.options.Priority).own
	default:
		return &q.plain
	}
	return t.flow
}

func (q *queue) push(t *Task) {
	f := q.flowOf(t)
	f.tasks.Push(&t.inFlow, t)
	if f.tasks.First() == t {
		q.update(f)
	}
}

// next returns the task that should start now, or nil. latest is the number of the newest task.
func (q *queue) next(latest uint32) *Task {
	if q.byAge.Len() == 0 {
		return q.plain.tasks.First()
	}
	t := q.heap[0].flows.First().tasks.First()
	switch {
	case len(q.heap) == 1:
		q.contested, q.overtaken = false, 0
	case !q.contested:
		q.contested, q.contestedAfter = true, latest
	case cameAfter(t.number, q.contestedAfter):
		q.contestedAfter = t.number - 1 // keeps the two within reach of each other as numbers wrap
		if q.overtaken++; q.overtaken == oldestTurn {
			q.overtaken = 0
			return q.byAge.First().tasks.First()
		}
	}
	return t
}

func cameAfter(a, b uint32) bool { return int32(a-b) > 0 }

// take removes t, which is about to start, and sends its flow to the back.
func (q *queue) take(t *Task) {
	f := q.flowOf(t)
	f.tasks.Remove(&t.inFlow)
	if f.keyed {
		f.running++
	}
	if f.level == nil {
		return
	}
	if q.update(f); f.level != nil {
		f.level.flows.Remove(&f.inLevel)
		f.level.flows.Push(&f.inLevel, f)
		q.byAge.Remove(&f.byAge)
		q.byAge.Push(&f.byAge, f)
	}
}

// remove takes out t, which will not start.
func (q *queue) remove(t *Task) {
	f := q.flowOf(t)
	f.tasks.Remove(&t.inFlow)
	q.update(f)
}

// holdKey is take for a task that starts without having waited.
func (q *queue) holdKey(t *Task) {
	if t.keyed() {
		q.flowOf(t).running++
	}
}

// freeKey follows the end of a task that had a place. It may be called twice.
func (q *queue) freeKey(t *Task) {
	if t.holdsKey() {
		t.flow.running--
		q.update(t.flow)
		t.flow = nil // it may be reused
	}
}

// update enlists f where it belongs, if anywhere. It lets go of a key that is no longer in use.
func (q *queue) update(f *Flow) {
	head := f.tasks.First()
	belongs := head != nil && !q.atLimit(f)
	if f == &q.plain && (q.byAge.Len() == 0 || q.byAge.Len() == 1 && f.level != nil) {
		belongs = false // it is the only flow
	}
	if f.level != nil && (!belongs || f.level.priority != head.options.Priority) {
		q.delist(f)
	}
	switch {
	case belongs && f.level == nil:
		if q.plain.level == nil && q.plain.tasks.First() != nil && f != &q.plain {
			q.enlist(&q.plain) // it is the only flow no longer
		}
		q.enlist(f)
	case f.keyed && head == nil && f.running == 0:
		q.keys.remove(f)
		*f = Flow{keyed: true}
		q.unusedFlows.keep(f)
	}
}

func (q *queue) enlist(f *Flow) {
	f.level = q.levelOf(f.tasks.First().options.Priority)
	f.level.flows.Push(&f.inLevel, f)
	q.byAge.Push(&f.byAge, f)
}

func (q *queue) delist(f *Flow) {
	v := f.level
	f.level = nil
	v.flows.Remove(&f.inLevel)
	q.byAge.Remove(&f.byAge)
	if v.flows.Len() == 0 && len(q.heap) > 1 { // the last level stays, as it is the likeliest to be needed next
		q.dropLevel(v)
	}
}

func (q *queue) dropLevel(v *level) {
	heap.Remove(&q.heap, v.index)
	delete(q.levels, v.priority)
	if cap(q.heap) > smallTable && len(q.heap) < cap(q.heap)/sparseTable { // a map never gives memory back by itself
		q.heap, q.levels = slices.Clone(q.heap), maps.Collect(maps.All(q.levels))
	}
}

// levelOf returns the level of a priority, which it makes if need be. A new level replaces an empty one.
func (q *queue) levelOf(priority int) *level {
	if v := q.levels[priority]; v != nil {
		return v
	}
	if len(q.heap) == 1 && q.heap[0].flows.Len() == 0 && q.heap[0].own.tasks.First() == nil {
		q.dropLevel(q.heap[0])
	}
	v := &level{priority: priority}
	q.levels[priority] = v
	heap.Push(&q.heap, v)
	return v
}

// levelHeap has the highest priority first.
type levelHeap []*level

func (h levelHeap) Len() int           { return len(h) }
func (h levelHeap) Less(i, j int) bool { return h[i].priority > h[j].priority }

func (h levelHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *levelHeap) Push(x any) {
	v := x.(*level)
	v.index, *h = len(*h), append(*h, v)
}

func (h *levelHeap) Pop() any {
	last := len(*h) - 1
	v := (*h)[last]
	(*h)[last], *h = nil, (*h)[:last]
	return v
}
