package linesort

import "github.com/magpie/magpie/forkjoin"

// An ascending holds rows that are identical whenever they compare equal. Their sort
// need not be stable, and -r only has to read the result backwards.
type ascending[T string | int64 | uint64] struct {
	*sorter
	values []T
}

func (a *ascending[T]) len() int { return len(a.values) }

func (a *ascending[T]) sort() error {
	forkjoin.Sort(a.values, a.Options...)
	return nil
}

// index returns where the value for row i of the output is.
func (a *ascending[T]) index(i int) int {
	if a.Order.Defaults.Reverse {
		return len(a.values) - 1 - i
	}
	return i
}

// at returns the value in row i of the output, and false if it is a repeat to leave out.
func (a *ascending[T]) at(i int) (T, bool) {
	i = a.index(i)
	return a.values[i], !a.Unique || i == 0 || a.values[i] != a.values[i-1]
}

// textRows are lines in byte order.
type textRows struct{ ascending[string] }

func parseText(s *sorter) *textRows {
	lines := allocate[string](s.progress.Lines)
	s.each(len(s.blocks), func(i int) {
		b := s.blocks[i]
		for row := range b.count {
			lines[b.row+row], b.text = s.framing.cut(b.text)
		}
	})
	return &textRows{ascending[string]{s, lines}}
}

func (t *textRows) format(dst []byte, lo, hi int) ([]byte, string, int) {
	for i := lo; i < hi; i++ {
		prefetch(t.values[t.index(min(i+lookAhead, hi-1))])
		line, ok := t.at(i)
		if !ok {
			continue
		}
		if dst, ok = t.framing.appendLine(dst, line); !ok {
			return dst, line, i + 1
		}
	}
	return dst, "", hi
}
