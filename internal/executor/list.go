package executor

import (
	"maps"
	"slices"
)

// list is a first-in-first-out list linked through its tasks. Only a task with
// details can leave from the middle, so the others need no link backwards.
type list struct{ head, tail *Task }

func (l *list) push(t *Task) {
	if t.details != nil {
		t.details.prev = l.tail
	}
	if l.tail == nil {
		l.head = t
	} else {
		l.tail.next = t
	}
	l.tail = t
}

// pop returns nil if the list is empty.
func (l *list) pop() *Task {
	t := l.head
	if t != nil {
		l.remove(t)
	}
	return t
}

func (l *list) remove(t *Task) {
	var prev *Task
	if t.details != nil {
		prev, t.details.prev = t.details.prev, nil
	}
	if prev == nil {
		l.head = t.next
	} else {
		prev.next = t.next
	}
	if t.next == nil {
		l.tail = prev
	} else if d := t.next.details; d != nil {
		d.prev = prev
	}
	t.next = nil
}

// chain is a doubly linked list whose links are fields of its items.
type chain[T any] struct {
	head, tail *link[T]
	len        int
}

type link[T any] struct {
	prev, next *link[T]
	item       *T // nil while the link is in no chain
}

// push does nothing if l is in the chain already.
func (c *chain[T]) push(l *link[T], item *T) {
	if l.item != nil {
		return
	}
	if l.item, l.prev = item, c.tail; c.tail == nil {
		c.head = l
	} else {
		c.tail.next = l
	}
	c.tail = l
	c.len++
}

// remove does nothing if l is in no chain.
func (c *chain[T]) remove(l *link[T]) {
	if l.item == nil {
		return
	}
	if l.prev == nil {
		c.head = l.next
	} else {
		l.prev.next = l.next
	}
	if l.next == nil {
		c.tail = l.prev
	} else {
		l.next.prev = l.prev
	}
	*l = link[T]{}
	c.len--
}

// first returns nil if the chain is empty.
func (c *chain[T]) first() *T {
	if c.head == nil {
		return nil
	}
	return c.head.item
}

// items returns a copy, so that the caller may change the chain.
func (c *chain[T]) items() []*T {
	items := make([]*T, 0, c.len)
	for l := c.head; l != nil; l = l.next {
		items = append(items, l.item)
	}
	return items
}

// table is a map that gives memory back as it empties, which Go's own never does.
type table[K comparable, V any] struct {
	m    map[K]V
	most int // entries since m was made
}

func (t *table[K, V]) put(key K, value V) {
	if t.m == nil {
		t.m = map[K]V{}
	}
	t.m[key] = value
	t.most = max(t.most, len(t.m))
}

func (t *table[K, V]) remove(key K) {
	delete(t.m, key)
	if t.most > smallTable && len(t.m) < t.most/8 {
		t.m, t.most = maps.Collect(maps.All(t.m)), len(t.m)
	}
}

// stock keeps a bounded number of objects for reuse.
type stock[T any] []*T

// take returns a zeroed object.
func (s *stock[T]) take() *T {
	if len(*s) == 0 {
		return new(T)
	}
	x := (*s)[len(*s)-1]
	*s = (*s)[:len(*s)-1]
	return x
}

func (s *stock[T]) keep(x *T) {
	if len(*s) < smallTable {
		var zero T
		*x, *s = zero, append(*s, x)
	}
}

// AppendLive appends x to s. Rather than grow s it first drops the elements
// that are dead, so s stays in proportion to the live ones at a constant
// amortised cost.
func AppendLive[T any](s []T, x T, dead func(T) bool) []T {
	if len(s) == cap(s) && len(s) > 0 {
		s = slices.DeleteFunc(s, dead)
		s = slices.Grow(s, len(s))
	}
	return append(s, x)
}
