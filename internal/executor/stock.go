package executor

import "slices"

// stock keeps a bounded number of objects for reuse.
type stock[T any] []*T

// take returns nil if the stock is empty.
func (s *stock[T]) take() (x *T) {
	if last := len(*s) - 1; last >= 0 {
		x, (*s)[last], *s = (*s)[last], nil, (*s)[:last]
	}
	return x
}

func (s *stock[T]) keep(x *T) {
	if len(*s) < stockSize {
		*s = append(*s, x)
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
