package executor

// list is a first-in-first-out list linked through its tasks. It has no index
// to wrap and no buffer to outgrow, and a task can leave from the middle.
type list struct {
	head, tail *Task
	len        int
}

func (l *list) push(t *Task) {
	if l.tail == nil {
		l.head = t
	} else {
		l.tail.next, t.prev = t, l.tail
	}
	l.tail = t
	l.len++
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
	if t.prev == nil {
		l.head = t.next
	} else {
		t.prev.next = t.next
	}
	if t.next == nil {
		l.tail = t.prev
	} else {
		t.next.prev = t.prev
	}
	t.prev, t.next = nil, nil
	l.len--
}
