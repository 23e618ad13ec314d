// Package chain is a doubly linked list whose links are fields of its items, so that
// adding an item allocates nothing, and any item can leave in constant time.
package chain

import "iter"

// List is ready for use as its zero value.
type List[T any] struct {
	head, tail *Link[T]
	len        int
}

// Link is an item's position in one list.
type Link[T any] struct {
	prev, next *Link[T]
	item       *T // nil while the link is in no list
}

// Len returns the number of items.
func (c *List[T]) Len() int { return c.len }

// First returns nil if the list is empty.
func (c *List[T]) First() *T { return c.head.get() }

// Last returns nil if the list is empty.
func (c *List[T]) Last() *T { return c.tail.get() }

func (l *Link[T]) get() *T {
	if l == nil {
		return nil
	}
	return l.item
}

// Push adds item at the end, unless its link l is in the list already.
func (c *List[T]) Push(l *Link[T], item *T) {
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

// Remove does nothing if l is in no list.
func (c *List[T]) Remove(l *Link[T]) {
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
	*l = Link[T]{}
	c.len--
}

// All yields the items in order. The loop may remove the item that it was given.
func (c *List[T]) All() iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for l := c.head; l != nil; {
			item := l.item
			if l = l.next; !yield(item) {
				return
			}
		}
	}
}
