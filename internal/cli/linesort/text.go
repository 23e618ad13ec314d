package linesort

import "github.com/magpie/magpie/forkjoin"

// An ascending holds values whose equals are written alike. Nobody can tell how a sort ordered
// those, so it need not be stable, and reading the result backwards reverses it.
type ascending[T string | int64 | uint64] struct {
	*job
	values []T
}

func (a *ascending[T]) len() int { return len(a.values) }

func (a *ascending[T]) sort() { forkjoin.Sort(a.values, a.Options...) }

// at returns the value in row i of the output, and false if it is a repeat to leave out.
func (a *ascending[T]) at(i int) (T, bool) {
	if a.Reverse {
		i = len(a.values) - 1 - i
	}
	return a.values[i], !a.Unique || i == 0 || a.values[i] != a.values[i-1]
}

// textRows are lines in byte order.
type textRows struct{ ascending[string] }

func parseText(j *job) *textRows {
	lines := allocate[string](j.progress.Lines)
	j.each(len(j.blocks), func(i int) {
		b := j.blocks[i]
		for row := range b.count {
			lines[b.row+row], b.text = cutLine(b.text)
		}
	})
	return &textRows{ascending[string]{j, lines}}
}

func (t *textRows) format(dst []byte, lo, hi int) ([]byte, string, int) {
	lines := t.values[lo:hi]
	if t.Reverse {
		lines = t.values[len(t.values)-hi : len(t.values)-lo]
	}
	prefetch(lines, func(line string) string { return line })
	for i := lo; i < hi; i++ {
		line, ok := t.at(i)
		if !ok {
			continue
		}
		if dst, ok = appendLine(dst, line); !ok {
			return dst, line, i + 1
		}
	}
	return dst, "", hi
}
