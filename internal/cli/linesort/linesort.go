// Package linesort is the engine of magpie sort: it reads files, orders their lines with
// package forkjoin's sorts, and writes them out.
package linesort

import (
	"cmp"
	"context"
	"io"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/cli/sortkey"
)

// Config says what to sort and how.
type Config struct {
	Files []string  // "-" stands for Stdin
	Stdin io.Reader // may be nil if no file is "-"

	Order     *sortkey.Order
	ZeroEnded bool // lines end in NUL
	Unique    bool
	Header    int   // lines at the top of each file that are not sorted
	MaxMemory int64 // in bytes

	Options  []forkjoin.Option // for every parallel call
	Progress func(Progress)    // called by one goroutine at a time; may be nil
}

// Progress is how far a sort has come.
type Progress struct {
	Phase Phase
	Bytes int64 // of text read so far
	Lines int   // read so far, without headers
}

// A Phase is one step of a sort.
type Phase string

// The phases, in order.
const (
	Reading Phase = "read"
	Parsing Phase = "parse"
	Sorting Phase = "sort"
	Writing Phase = "write"
)

// Phases is how many phases there are.
const Phases = 4

// Sorted holds lines that are ready to be written.
type Sorted struct {
	*sorter
	rows     rows
	resumeGC func()
}

// A sorter holds the input of one sort or check.
type sorter struct {
	Config
	framing     framing
	progress    Progress
	header      []string
	headerLines int // read so far, repeats included
	lineCost    int64
	blocks      []block

	sawRecord, sawFields bool // a CSV record; one that has a field for every key

	checking bool              // blocks are checked and dropped as they come
	checked  *sortkey.Sequence // ends at the last line that was checked
}

func newSorter(config Config) *sorter {
	s := &sorter{Config: config, framing: framing{end: '\n', quotes: config.Order.CSV}, lineCost: textLineCost}
	if s.ZeroEnded {
		s.framing.end = 0
	}
	if s.Order.IsPlainNumber() {
		s.lineCost = integerLineCost
	}
	return s
}

// Sort reads and orders the input. It heeds ctx between reads and between phases.
// It changes the garbage collector's settings until [Sorted.Write] returns, so a process runs one at a time.
func Sort(ctx context.Context, config Config) (*Sorted, error) {
	s := newSorter(config)
	s.enter(Reading)
	if err := s.readAll(ctx); err != nil {
		return nil, err
	}
	s.enter(Parsing)
	// Leave room for the costliest kind of line, and as much again for each key or for garbage.
	room := int64(1+max(1, len(s.Order.Keys))) * (s.progress.Bytes + numberLineCost*int64(s.progress.Lines))
	resumeGC := postponeGC(min(room, s.MaxMemory))
	rows, err := s.parse()
	if err = cmp.Or(err, ctx.Err()); err == nil {
		s.enter(Sorting)
		err = rows.sort()
	}
	if err != nil {
		resumeGC()
		return nil, err
	}
	return &Sorted{s, rows, resumeGC}, nil
}

// rows are the lines of the input, in the form that sorts them fastest.
type rows interface {
	len() int
	sort() error
	// format appends to dst the output for the rows from lo up to hi. It stops early at a line that does
	// not fit the capacity of dst, and returns that line, without its end, and the index after it.
	format(dst []byte, lo, hi int) (out []byte, unfit string, next int)
}

func (s *sorter) parse() (rows, error) {
	if s.Order.IsPlainText() {
		return parseText(s), nil
	}
	if s.Order.IsPlainNumber() {
		if rows, ok := parseIntegers[int64](s); ok {
			return rows, nil
		}
		if rows, ok := parseIntegers[uint64](s); ok {
			return rows, nil
		}
	}
	if s.Order.IsOneNumber() {
		return parseNumbers(s)
	}
	return parseKeyed(s)
}

func (s *sorter) enter(phase Phase) {
	s.progress.Phase = phase
	s.report()
}

func (s *sorter) report() {
	if s.Progress != nil {
		s.Progress(s.progress)
	}
}

// each calls body for every index below n, in parallel. Each call is worth a fork.
func (s *sorter) each(n int, body func(i int)) {
	if n == 1 {
		body(0) // thousands of small files would each start a job
		return
	}
	forkjoin.For(n, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			body(i)
		}
	}, append([]forkjoin.Option{forkjoin.Grain(1)}, s.Options...)...)
}
