package executor

import (
	"container/heap"
	"slices"
)

// The queue discipline. Every task without a place is in a lane, whether it is
// queued or in line, and a lane's tasks start in order. There is a lane for each
// key, for each batch, and for the remaining tasks of each priority.
//
// A lane whose first task could start is enlisted at that task's priority. The
// lanes of the highest priority take turns, one task each. So that none starves,
// one start in oldestTurn goes to the lane that has waited longest.
//
// While the plain lane is the only one, none of this is done.
type queue struct {
	plain  Lane // tasks with no key, batch or priority
	byAge  chain[Lane]
	keys   keyTable // those with a task waiting or running
	perKey int

	levels table[int, *level]
	heap   levelHeap

	unusedLanes  stock[Lane]
	unusedLevels stock[level]

	// Only tasks that come once others are being passed over count as overtaking
	// them, so tasks that were queued together start strictly by priority.
	contested      bool
	contestedAfter uint32 // the number of the last task to come before that
	overtaken      int
}

// Lane is a sequence of tasks that start in order, and take turns with other
// lanes. The zero value is ready for use, with one executor.
type Lane struct {
	tasks          list
	level          *level // nil unless it is enlisted
	inLevel, byAge link[Lane]

	// Of a key's lane.
	keyed    bool
	hash     uint32
	key      string
	inBucket *Lane // the next one
	running  int
	waiters  []*sharer // running tasks that have waited
}

// level is the enlisted lanes of one priority.
type level struct {
	priority int
	index    int // in the heap
	lanes    chain[Lane]
	own      Lane // tasks with this priority and no key or batch
}

func (q *queue) atLimit(l *Lane) bool { return l.keyed && l.running >= q.perKey }

// keyIsFree reports whether t, which is new, could start as far as its key goes.
// It looks up the key's lane, and so must precede push and holdKey.
func (q *queue) keyIsFree(t *Task) bool {
	if !t.keyed() {
		return true
	}
	l := q.keys.find(t.details.options.key, t.details.options.hash)
	t.details.lane = l
	return l == nil || l.tasks.head == nil && !q.atLimit(l)
}

// laneOf returns t's lane, which it makes if need be.
func (q *queue) laneOf(t *Task) *Lane {
	d := t.details
	switch {
	case d == nil:
		return &q.plain
	case d.lane != nil:
	case d.options.keyed: // and keyIsFree found no lane
		d.lane = q.unusedLanes.take()
		d.lane.keyed, d.lane.key, d.lane.hash = true, d.options.key, d.options.hash
		q.keys.add(d.lane)
	case d.options.Priority != 0:
		d.lane = &q.levelOf(d.options.Priority).own
	default:
		d.lane = &q.plain
	}
	return d.lane
}

func (q *queue) push(t *Task) {
	l := q.laneOf(t)
	l.tasks.push(t)
	if l.tasks.head == t {
		q.update(l)
	}
}

// next returns the task that should start now, or nil. latest is the number of the newest task.
func (q *queue) next(latest uint32) *Task {
	if q.byAge.len == 0 {
		return q.plain.tasks.head
	}
	t := q.heap[0].lanes.first().tasks.head
	switch {
	case len(q.heap) == 1:
		q.contested, q.overtaken = false, 0
	case !q.contested:
		q.contested, q.contestedAfter = true, latest
	case cameAfter(t.number, q.contestedAfter):
		q.contestedAfter = t.number - 1 // keeps the two within reach of each other as numbers wrap
		if q.overtaken++; q.overtaken == oldestTurn {
			q.overtaken = 0
			return q.byAge.first().tasks.head
		}
	}
	return t
}

func cameAfter(a, b uint32) bool { return int32(a-b) > 0 }

// take removes t, which is about to start, and sends its lane to the back.
func (q *queue) take(t *Task) {
	l := q.laneOf(t)
	l.tasks.remove(t)
	if l.keyed {
		l.running++
	}
	if l.level == nil {
		return
	}
	if q.update(l); l.level != nil {
		l.level.lanes.remove(&l.inLevel)
		l.level.lanes.push(&l.inLevel, l)
		q.byAge.remove(&l.byAge)
		q.byAge.push(&l.byAge, l)
	}
}

// remove takes out t, which will not start.
func (q *queue) remove(t *Task) {
	l := q.laneOf(t)
	l.tasks.remove(t)
	q.update(l)
}

// holdKey is take for a task that starts without having waited.
func (q *queue) holdKey(t *Task) {
	if t.keyed() {
		q.laneOf(t).running++
	}
}

// freeKey follows the end of a task that had a place.
func (q *queue) freeKey(t *Task) {
	if t.keyed() {
		t.details.lane.running--
		q.update(t.details.lane)
		t.details.lane = nil // it may be reused
	}
}

// update enlists l where it belongs, if anywhere.
func (q *queue) update(l *Lane) {
	head := l.tasks.head
	belongs := head != nil && !q.atLimit(l)
	if l == &q.plain && (q.byAge.len == 0 || q.byAge.len == 1 && l.level != nil) {
		belongs = false
	}
	if l.level != nil && (!belongs || l.level.priority != head.priority()) {
		q.delist(l)
	}
	switch {
	case belongs && l.level == nil:
		if q.plain.level == nil && q.plain.tasks.head != nil && l != &q.plain {
			q.enlist(&q.plain)
		}
		q.enlist(l)
	case l.keyed && head == nil && l.running == 0:
		q.keys.remove(l)
		q.unusedLanes.keep(l)
	}
}

func (q *queue) enlist(l *Lane) {
	l.level = q.levelOf(l.tasks.head.priority())
	l.level.lanes.push(&l.inLevel, l)
	q.byAge.push(&l.byAge, l)
}

func (q *queue) delist(l *Lane) {
	v := l.level
	l.level = nil
	v.lanes.remove(&l.inLevel)
	q.byAge.remove(&l.byAge)
	if v.lanes.len == 0 && len(q.heap) > 1 { // the last level stays, as it is the likeliest to be needed next
		q.dropLevel(v)
	}
}

func (q *queue) dropLevel(v *level) {
	heap.Remove(&q.heap, v.index)
	q.levels.remove(v.priority)
	q.unusedLevels.keep(v)
}

func (q *queue) levelOf(priority int) *level {
	if len(q.heap) > 0 && q.heap[0].priority == priority {
		return q.heap[0]
	}
	if len(q.heap) == 1 && q.heap[0].lanes.len == 0 && q.heap[0].own.tasks.head == nil {
		q.dropLevel(q.heap[0])
	}
	v := q.levels.m[priority]
	if v == nil {
		v = q.unusedLevels.take()
		v.priority = priority
		q.levels.put(priority, v)
		heap.Push(&q.heap, v)
	}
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
	if cap(*h) > smallTable && last < cap(*h)/8 {
		*h = slices.Clone(*h)
	}
	return v
}
