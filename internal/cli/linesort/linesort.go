// Package linesort is the engine of magpie sort: it reads files, orders their lines with
// package forkjoin's sorts, and writes them out.
package linesort

import (
	"cmp"
	"context"
	"io"

	"github.com/magpie/magpie/forkjoin"
)

// Config says what to sort and how.
type Config struct {
	Files []string  // "-" stands for Stdin
	Stdin io.Reader // may be nil if no file is "-"

	Numeric   bool
	Reverse   bool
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
	job      *job
	rows     rows
	resumeGC func()
}

type job struct {
	Config
	progress    Progress
	header      []string
	headerLines int // read so far, repeats included
	lineCost    int64
	blocks      []block
}

// Sort reads and orders the input. It heeds ctx between reads and between phases.
// It changes the garbage collector's settings until [Sorted.Write] returns, so a process runs one at a time.
func Sort(ctx context.Context, config Config) (*Sorted, error) {
	j := &job{Config: config, lineCost: textLineCost}
	if j.Numeric {
		j.lineCost = integerLineCost
	}
	j.enter(Reading)
	if err := j.readAll(ctx); err != nil {
		return nil, err
	}
	j.enter(Parsing)
	// Leave room for the dearest kind of line, and for as much garbage as the collector would by default.
	resumeGC := postponeGC(min(2*(j.progress.Bytes+numberLineCost*int64(j.progress.Lines)), j.MaxMemory))
	rows, err := j.parse()
	if err := cmp.Or(err, ctx.Err()); err != nil {
		resumeGC()
		return nil, err
	}
	j.enter(Sorting)
	rows.sort()
	return &Sorted{j, rows, resumeGC}, nil
}

// rows are the lines of the input, in the form that sorts them fastest.
type rows interface {
	len() int
	sort()
	// format appends to dst the output for the rows from lo up to hi. It stops early at a line that does
	// not fit the capacity of dst, and returns that line, without its end, and the index after it.
	format(dst []byte, lo, hi int) (out []byte, unfit string, next int)
}

func (j *job) parse() (rows, error) {
	if !j.Numeric {
		return parseText(j), nil
	}
	if rows, ok := parseIntegers[int64](j); ok {
		return rows, nil
	}
	if rows, ok := parseIntegers[uint64](j); ok {
		return rows, nil
	}
	j.lineCost = numberLineCost
	if err := j.afford(j.blocks[len(j.blocks)-1].file, 0); err != nil {
		return nil, err
	}
	return parseNumbers(j)
}

func (j *job) enter(phase Phase) {
	j.progress.Phase = phase
	j.report()
}

func (j *job) report() {
	if j.Progress != nil {
		j.Progress(j.progress)
	}
}

// each calls body for every index below n, in parallel. Each call is worth a fork.
func (j *job) each(n int, body func(i int)) {
	if n == 1 {
		body(0) // thousands of small files would each start a job
		return
	}
	forkjoin.For(n, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			body(i)
		}
	}, append([]forkjoin.Option{forkjoin.Grain(1)}, j.Options...)...)
}
