package executor

import "slices"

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
