package linesort

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/cli/decimal"
)

// numberRows are lines whose only key is a number. They are sorted by one word, and by their compound key only
// where that word cannot tell them apart. On 2 million decimals this takes half the time of keyedRows.
type numberRows struct {
	*sorter
	rows      []numberRow
	tieMemory atomic.Int64 // what the runs being sorted by compound key may take
}

type numberRow struct {
	word uint64
	line string
}

func parseNumbers(s *sorter) (*numberRows, error) {
	s.lineCost = numberLineCost
	if err := s.afford(s.lastFile(), 0); err != nil {
		return nil, err
	}
	var failed atomic.Bool
	rows := parseBlocks(s, func(text string, rows []numberRow) []numberRow {
		for text != "" && !failed.Load() {
			var line string
			line, text = s.framing.cut(text)
			if word, err := s.Order.Word(line); err == nil {
				rows = append(rows, numberRow{word, line})
			} else if !s.Order.Drops(line) {
				failed.Store(true)
			}
		}
		return rows
	})
	if failed.Load() {
		return nil, s.firstBadKey()
	}
	return &numberRows{sorter: s, rows: rows}, nil
}

func (r *numberRows) len() int { return len(r.rows) }

func (r *numberRows) sort() error {
	forkjoin.SortByKey(r.rows, func(row numberRow) uint64 { return row.word }, r.Options...)

	// Each task takes the runs of equal words that start in its range. All bounds are found first,
	// because sorting a run moves the words that a neighbour would read.
	bounds := make([]int, (len(r.rows)+rowsPerTask-1)/rowsPerTask+1)
	for i := 1; i < len(bounds); i++ {
		bounds[i] = max(bounds[i-1], min(i*rowsPerTask, len(r.rows)))
		for at := &bounds[i]; *at < len(r.rows) && r.rows[*at].word == r.rows[*at-1].word; {
			*at++
		}
	}
	errs := make([]error, len(bounds)-1)
	r.each(len(errs), func(i int) { errs[i] = r.breakTies(r.rows[bounds[i]:bounds[i+1]]) })
	return cmp.Or(errs...)
}

// breakTies orders each run of rows whose word does not say that they are equal.
func (r *numberRows) breakTies(rows []numberRow) error {
	for len(rows) > 1 {
		first, n := rows[0], 1
		for n < len(rows) && rows[n].word == first.word {
			n++
		}
		run := rows[:n]
		rows = rows[n:]
		if decimal.Exact(first.word) || !slices.ContainsFunc(run[1:], func(row numberRow) bool { return row.line != first.line }) {
			continue
		}
		var bytes int64
		for _, row := range run {
			bytes += int64(len(row.line))
		}
		size := r.Order.MaxSize(int64(n), bytes) + keyedLineCost*int64(n)
		if err := r.afford(r.lastFile(), r.tieMemory.Add(size)); err != nil {
			return err
		}
		forkjoin.SortByKeys(run, func(k *forkjoin.Key, row numberRow) { _ = r.Order.Add(k, row.line) }, r.Options...) // it was read before
		r.tieMemory.Add(-size)
	}
	return nil
}

func (r *numberRows) equal(a, b numberRow) bool {
	return a.word == b.word && (decimal.Exact(a.word) || a.line == b.line || r.Order.Equal(a.line, b.line))
}

func (r *numberRows) format(dst []byte, lo, hi int) ([]byte, string, int) {
	for i := lo; i < hi; i++ {
		prefetch(r.rows[min(i+lookAhead, hi-1)].line)
		if r.Unique && i > 0 && r.equal(r.rows[i-1], r.rows[i]) {
			continue
		}
		var ok bool
		if dst, ok = r.framing.appendLine(dst, r.rows[i].line); !ok {
			return dst, r.rows[i].line, i + 1
		}
	}
	return dst, "", hi
}
