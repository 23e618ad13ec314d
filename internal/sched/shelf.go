package sched

// A shelf is a worker's stack of reusable values of one type. They are taken
// and put back in the order of the worker's own calls.
type shelf[T any] struct {
	items []*T
	taken int
}

type shelved interface{ trim() }

func shelfOf[T any](w *Worker) *shelf[T] {
	for _, candidate := range w.shelves {
		if s, ok := candidate.(*shelf[T]); ok {
			return s
		}
	}
	s := new(shelf[T])
	w.shelves = append(w.shelves, s)
	return s
}

func (s *shelf[T]) empty() bool { return uint(s.taken) >= uint(len(s.items)) }

// next is take for a shelf that is not empty.
func (s *shelf[T]) next() *T {
	item := s.items[s.taken]
	s.taken++
	return item
}

func (s *shelf[T]) take() *T {
	if s.empty() {
		s.items = append(s.items, new(T))
	}
	return s.next()
}

func (s *shelf[T]) putBack() { s.taken-- }

func (s *shelf[T]) trim() {
	if len(s.items) > keptItems {
		s.items = nil
	}
}

func (w *Worker) trimShelves() {
	for _, s := range w.shelves {
		s.trim()
	}
}

// Local returns w's own variable of type T, which outlasts the job. Generic code
// keeps func values there, because making one from a generic function allocates.
func Local[T any](w *Worker) *T {
	s := shelfOf[T](w)
	if len(s.items) == 0 {
		s.items = []*T{new(T)}
	}
	return s.items[0]
}
