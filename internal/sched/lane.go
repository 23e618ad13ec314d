package sched

import (
	"golang.org/x/sys/cpu"

	"github.com/magpie/magpie/internal/sched/shim"
)

// A lane holds tasks of one scope. Its holder pushes and pops at the tail with no
// lock, and a thief takes up to half from the head at once, under the lock. This is
// the protocol of Cilk-5. A Chase-Lev deque gives a thief one task at a time, which
// held one spawner's 10,000 tasks to 3.5 of 64 simulated cores.
//
// Each side moves its own index and then reads the other's, so if they cross, at
// least one sees it. A thief then tries for less, and the holder takes the lock.
type lane struct {
	mu   shim.Mutex
	head shim.Int64 // written under mu
	_    cpu.CacheLinePad

	tail  shim.Int64 // written by the holder
	ring  []Spawned  // a power of two in length; replaced by the holder, under mu
	limit int64      // the holder's alone: slots are free up to this index
	_     cpu.CacheLinePad
}

func (l *lane) len() int { return int(max(0, l.tail.Load()-l.head.Load())) }

func (l *lane) slot(i int64) *Spawned { return &l.ring[i&int64(len(l.ring)-1)] }

func (l *lane) remove(i int64) (task Spawned) {
	task, *l.slot(i) = *l.slot(i), nil
	return task
}

func (l *lane) push(task Spawned) {
	tail := l.tail.Load()
	if tail >= l.limit {
		l.fit(1)
	}
	*l.slot(tail) = task
	l.tail.Store(tail + 1)
}

// fit makes room for more tasks, in a ring that is neither nearly full nor nearly empty.
func (l *lane) fit(more int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	head, tail := l.head.Load(), l.tail.Load()
	if needed := int(tail-head) + more; 4*needed > 3*len(l.ring) || l.tooLargeFor(needed) {
		size := smallestLane
		for 2*size < 3*needed {
			size *= 2
		}
		ring := make([]Spawned, size)
		for i := head; i < tail; i++ {
			ring[i&int64(size-1)] = *l.slot(i)
		}
		l.ring = ring
	}
	l.limit = head + int64(len(l.ring))
}

func (l *lane) tooLargeFor(tasks int) bool { return len(l.ring) > keptLane && tasks < len(l.ring)/8 }

// pop returns the newest task, or nil.
func (l *lane) pop() Spawned {
	waiting := l.len()
	if l.tooLargeFor(waiting) {
		l.fit(0)
	}
	if waiting == 0 {
		return nil
	}
	last := l.tail.Add(-1)
	if l.head.Load() > last {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.head.Load() > last {
			l.tail.Store(last + 1)
			return nil
		}
	}
	return l.remove(last)
}

// steal takes the older half of victim's tasks. It returns the oldest, or nil, and
// puts the others in l so that they too will be popped oldest first.
func (l *lane) steal(victim *lane) Spawned {
	wanted, tail := (victim.len()+1)/2, l.tail.Load()
	if wanted == 0 {
		return nil
	}
	if tail+int64(wanted) > l.limit+1 {
		l.fit(wanted)
	}
	victim.mu.Lock()
	defer victim.mu.Unlock()
	head, n := victim.head.Load(), int64(0)
	for {
		if n = int64(min((victim.len()+1)/2, wanted)); n == 0 {
			return nil
		}
		if victim.head.Store(head + n); head+n <= victim.tail.Load() {
			break
		}
		victim.head.Store(head)
	}
	if n > 1 {
		for i := int64(1); i < n; i++ {
			*l.slot(tail + i - 1) = victim.remove(head + n - i)
		}
		l.tail.Store(tail + n - 1)
	}
	return victim.remove(head)
}
