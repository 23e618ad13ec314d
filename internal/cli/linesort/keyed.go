package linesort

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/cli/sortkey"
)

// keyedRows are lines that are sorted by keys found in them.
type keyedRows struct {
	*sorter
	lines []string
}

func parseKeyed(s *sorter) (*keyedRows, error) {
	s.lineCost = keyedLineCost
	if err := s.afford(s.lastFile(), 0); err != nil {
		return nil, err
	}
	// Measuring the keys means finding them twice, which is worth it only near the limit.
	if s.afford("", s.Order.MaxSize(int64(s.progress.Lines), s.progress.Bytes)) != nil {
		size, err := s.measureKeys()
		if err := cmp.Or(err, s.afford(s.lastFile(), size)); err != nil {
			return nil, err
		}
	}
	lines := parseBlocks(s, func(text string, lines []string) []string {
		for text != "" {
			var line string
			if line, text = s.framing.cut(text); !s.Order.Drops(line) {
				lines = append(lines, line)
			}
		}
		return lines
	})
	return &keyedRows{s, lines}, nil
}

// measureKeys returns the size of all keys, or the error of the first line whose keys cannot be read.
func (s *sorter) measureKeys() (int64, error) {
	var total atomic.Int64
	errs := make([]error, len(s.blocks))
	s.each(len(errs), func(i int) {
		var sum int64
		errs[i] = s.visit(s.blocks[i], func(line string) error {
			size, err := s.Order.Size(line)
			sum += int64(size)
			return err
		})
		total.Add(sum)
	})
	return total.Load(), cmp.Or(errs...)
}

// firstBadKey finds a failure again, since a line alone does not know where it stood.
func (s *sorter) firstBadKey() error {
	_, err := s.measureKeys()
	return err
}

// visit calls f for the lines of b that the order does not drop. It stops at an error, and adds the file and line to it.
func (s *sorter) visit(b block, f func(line string) error) error {
	for text := b.text; text != ""; {
		line, rest := s.framing.cut(text)
		if !s.Order.Drops(line) {
			if err := f(line); err != nil {
				number := b.line + strings.Count(b.text[:len(b.text)-len(text)], string(s.framing.end))
				if numberErr, ok := errors.AsType[*sortkey.NumberError](err); ok {
					numberErr.FirstLine = number == 1
				}
				return fmt.Errorf("%s:%d: %w", b.file, number, err)
			}
		}
		text = rest
	}
	return nil
}

func (r *keyedRows) len() int { return len(r.lines) }

func (r *keyedRows) sort() error {
	var failed atomic.Bool
	forkjoin.SortByKeys(r.lines, func(k *forkjoin.Key, line string) {
		if !failed.Load() && r.Order.Add(k, line) != nil {
			failed.Store(true)
		}
	}, r.Options...)
	if failed.Load() {
		return r.firstBadKey()
	}
	return nil
}

func (r *keyedRows) format(dst []byte, lo, hi int) ([]byte, string, int) {
	written := r.Order.NewSequence()
	if r.Unique && lo > 0 {
		_, _ = written.Next(r.lines[lo-1]) // every line was read before
	}
	for i := lo; i < hi; i++ {
		prefetch(r.lines[min(i+lookAhead, hi-1)])
		line := r.lines[i]
		if r.Unique {
			if c, _ := written.Next(line); c == 0 {
				continue
			}
		}
		var ok bool
		if dst, ok = r.framing.appendLine(dst, line); !ok {
			return dst, line, i + 1
		}
	}
	return dst, "", hi
}
