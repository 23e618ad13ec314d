package linesort

import (
	"cmp"
	"context"
	"errors"
	"fmt"
)

// ErrDisorder marks the first line that [Check] finds out of order.
var ErrDisorder = errors.New("disorder")

// Check returns nil if the input is in order, and under Unique has no equal lines.
// It keeps only the last lines that it has read, so the input may be of any size.
func Check(ctx context.Context, config Config) error {
	s := newSorter(config)
	s.checking = true
	s.enter(Reading)
	return s.readAll(ctx)
}

// checkBlocks checks the blocks that have been read since its last call, and lets go of them.
func (s *sorter) checkBlocks() error {
	// Each block is checked by itself, in parallel, and then against the line before it.
	lasts, errs := make([]*string, len(s.blocks)), make([]error, len(s.blocks))
	s.each(len(s.blocks), func(i int) {
		var last string
		errs[i] = s.visit(s.blocks[i], func(line string) error {
			err := s.checkLine(lasts[i], line)
			last, lasts[i] = line, &last
			return err
		})
	})
	errEnough := errors.New("the first line is in order")
	for i, b := range s.blocks {
		err := s.visit(b, func(first string) error { return cmp.Or(s.checkLine(s.lastChecked, first), errEnough) })
		if err == nil || errors.Is(err, errEnough) {
			err = errs[i]
		}
		if err != nil {
			return err
		}
		s.lastChecked = cmp.Or(lasts[i], s.lastChecked)
	}
	s.blocks = nil
	return nil
}

// checkLine checks that line may follow the previous one, which is nil at the start.
func (s *sorter) checkLine(previous *string, line string) error {
	if _, err := s.Order.Size(line); err != nil || previous == nil {
		return err
	}
	if c := s.Order.Compare(*previous, line); c > 0 || c == 0 && s.Unique {
		const shown = 1000
		return fmt.Errorf("%w: %.*s", ErrDisorder, shown, line)
	}
	return nil
}
