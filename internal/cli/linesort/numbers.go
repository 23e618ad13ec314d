package linesort

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/cli/decimal"
)

// numberRows are numbers in any spelling. They are sorted by a key of one word,
// and by their whole value only where that key cannot tell them apart.
type numberRows struct {
	*job
	rows []numberRow
}

type numberRow struct {
	key  uint64
	line string
}

// parseBlocks returns, in order, what parse appends for each block: at most one element for each line.
func parseBlocks[T any](j *job, parse func(block int, dst []T) []T) []T {
	all := allocate[T](j.progress.Lines)
	parts := make([][]T, len(j.blocks))
	j.each(len(parts), func(i int) { parts[i] = parse(i, all[j.blocks[i].row:][:0]) })
	n := 0
	for i, part := range parts {
		if n < j.blocks[i].row {
			copy(all[n:], part)
		}
		n += len(part)
	}
	return all[:n]
}

func parseNumbers(j *job) (*numberRows, error) {
	r := &numberRows{job: j}
	errs := make([]error, len(j.blocks))
	r.rows = parseBlocks(j, func(i int, rows []numberRow) []numberRow {
		b := j.blocks[i]
		for offset := range b.count {
			var line string
			line, b.text = cutLine(b.text)
			if number, err := r.value(line); err == nil {
				rows = append(rows, numberRow{number.Key(), line})
			} else if strings.TrimSpace(line) != "" {
				errs[i] = badNumber(b.file, b.line+offset, line, err)
				break
			}
		}
		return rows
	})
	return r, cmp.Or(errs...)
}

// value returns the number that line sorts as. Negating it reverses the order and keeps equals as they came.
func (r *numberRows) value(line string) (decimal.Number, error) {
	number, err := decimal.Parse(strings.TrimSpace(line))
	if r.Reverse {
		number = number.Neg()
	}
	return number, err
}

func (r *numberRows) fullKey(row numberRow) string {
	number, _ := r.value(row.line) // it parsed before
	return number.FullKey()
}

func badNumber(file string, number int, line string, err error) error {
	const shown = 60
	text := fmt.Sprintf("%.*q", shown, line)
	if len([]rune(line[:min(len(line), 4*shown+1)])) > shown {
		text += "..."
	}
	advice := "drop -n to sort as text"
	switch {
	case !errors.Is(err, decimal.ErrSyntax):
	case strings.Contains(line, "\x00"):
		advice = "UTF-16 needs a byte order mark"
	case strings.Contains(line, ",") && strings.Trim(line, "0123456789+-., \t") == "":
		advice = "write one number a line, with a point for decimals and no commas"
	case number == 1:
		advice = "keep a title on top with --header 1, or " + advice
	}
	return fmt.Errorf("%s:%d: %s %w (%s)", file, number, text, err, advice)
}

func (r *numberRows) len() int { return len(r.rows) }

func (r *numberRows) sort() {
	forkjoin.SortByKey(r.rows, func(row numberRow) uint64 { return row.key }, r.Options...)

	// Each task takes the runs of equal keys that start in its range. All bounds are found first,
	// because sorting a run moves the keys that a neighbour would read.
	bounds := make([]int, (len(r.rows)+rowsPerTask-1)/rowsPerTask+1)
	for i := 1; i < len(bounds); i++ {
		bounds[i] = max(bounds[i-1], min(i*rowsPerTask, len(r.rows)))
		for at := &bounds[i]; *at < len(r.rows) && r.rows[*at].key == r.rows[*at-1].key; {
			*at++
		}
	}
	r.each(len(bounds)-1, func(i int) { r.breakTies(r.rows[bounds[i]:bounds[i+1]]) })
}

// breakTies orders each run of rows whose key does not say that they are equal.
func (r *numberRows) breakTies(rows []numberRow) {
	for len(rows) > 1 {
		first, n := rows[0], 1
		for n < len(rows) && rows[n].key == first.key {
			n++
		}
		if n > 1 && !decimal.Exact(first.key) &&
			slices.ContainsFunc(rows[1:n], func(row numberRow) bool { return row.line != first.line }) {
			forkjoin.SortByKey(rows[:n], r.fullKey, r.Options...)
		}
		rows = rows[n:]
	}
}

func (r *numberRows) equal(a, b numberRow) bool {
	return a.key == b.key && (decimal.Exact(a.key) || a.line == b.line || r.fullKey(a) == r.fullKey(b))
}

func (r *numberRows) format(dst []byte, lo, hi int) ([]byte, string, int) {
	prefetch(r.rows[lo:hi], func(row numberRow) string { return row.line })
	for i := lo; i < hi; i++ {
		if r.Unique && i > 0 && r.equal(r.rows[i-1], r.rows[i]) {
			continue
		}
		var ok bool
		if dst, ok = appendLine(dst, r.rows[i].line); !ok {
			return dst, r.rows[i].line, i + 1
		}
	}
	return dst, "", hi
}
