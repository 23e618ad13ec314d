package linesort

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/magpie/magpie/internal/cli/sortkey"
)

// ErrDisorder marks the first line that [Check] finds out of order.
var ErrDisorder = errors.New("disorder")

// Check returns nil if the input is in order, and under Unique has no equal lines.
// It keeps only the last lines that it has read, so the input may be of any size.
func Check(ctx context.Context, config Config) error {
	s := newSorter(config)
	s.checking, s.checked = true, s.Order.NewSequence()
	s.enter(Reading)
	return s.readAll(ctx)
}

// checkBlocks checks the blocks that have been read since its last call, and lets go of them.
func (s *sorter) checkBlocks() error {
	// Each block is checked by itself, in parallel, and then its first line against the last before it.
	sequences, errs := make([]*sortkey.Sequence, len(s.blocks)), make([]error, len(s.blocks))
	s.each(len(s.blocks), func(i int) {
		sequence := s.Order.NewSequence()
		errs[i] = s.visit(s.blocks[i], func(line string) error { return s.checkNext(sequence, line) })
		sequences[i] = sequence
	})
	errInOrder := errors.New("the first line is in order")
	for i, b := range s.blocks {
		err := s.visit(b, func(first string) error { return cmp.Or(s.checkNext(s.checked, first), errInOrder) })
		if errors.Is(err, errInOrder) {
			s.checked, err = sequences[i], errs[i]
		}
		if err != nil {
			return err
		}
	}
	s.checked.Detach()
	s.blocks = nil
	return nil
}

func (s *sorter) checkNext(sequence *sortkey.Sequence, line string) error {
	c, err := sequence.Next(line)
	if err == nil && (c < 0 || c == 0 && s.Unique) {
		const shown = 1000
		return fmt.Errorf("%w: %.*s", ErrDisorder, shown, line)
	}
	return err
}
