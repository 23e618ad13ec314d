package linesort

import (
	"strings"
	"sync/atomic"

	"github.com/magpie/magpie/internal/cli/decimal"
)

// integerRows are lines that their values alone spell, so that the text need not move with them.
type integerRows[T decimal.Integer] struct{ ascending[T] }

// parseIntegers fails, quickly, unless every line is blank or a plain integer that fits T.
func parseIntegers[T decimal.Integer](s *sorter) (*integerRows[T], bool) {
	var failed atomic.Bool
	values := parseBlocks(s, func(text string, values []T) []T {
		for text != "" && !failed.Load() {
			var line string
			line, text = s.framing.cut(text)
			if value, ok := decimal.ParsePlain[T](line); ok {
				values = append(values, value)
			} else if strings.TrimSpace(line) != "" {
				failed.Store(true)
			}
		}
		return values
	})
	return &integerRows[T]{ascending[T]{s, values}}, !failed.Load()
}

func (r *integerRows[T]) format(dst []byte, lo, hi int) ([]byte, string, int) {
	for i := lo; i < hi; i++ {
		if value, ok := r.at(i); ok {
			dst = append(decimal.AppendPlain(dst, value), r.framing.end)
		}
	}
	return dst, "", hi
}
