package linesort

import (
	"bufio"
	"context"
	"io"
	"runtime"
	"sync"

	"github.com/magpie/magpie/forkjoin"
)

const (
	rowsPerTask = 4096

	// A page is sized for twice the average line, up to this.
	maxPageSize = 1 << 20
)

// A page is the output for the rows of one task, or for as many as fit.
type page struct {
	text     []byte
	unfit    string // the line after text, for which it had no room
	next, hi int    // the rows after that one
}

func (p *page) fill(r rows) { p.text, p.unfit, p.next = r.format(p.text[:0], p.next, p.hi) }

// Write writes the header and the sorted lines to w. The lines lie all over memory,
// so the workers gather them into pages while the caller writes.
func (s *Sorted) Write(ctx context.Context, w io.Writer) error {
	defer s.resumeGC()
	s.job.enter(Writing)
	out := bufio.NewWriter(w) // remembers an error, and passes large writes straight on
	for _, line := range s.job.header {
		writeLine(out, line)
	}

	n := s.rows.len()
	average := s.job.progress.Bytes/int64(max(n, 1)) + 1
	pageSize := min(2*average*int64(min(n, rowsPerTask)), maxPageSize)
	spare := sync.Pool{New: func() any { return &page{text: make([]byte, 0, pageSize)} }}
	starts := func(yield func(int) bool) {
		for lo := 0; lo < n && yield(lo); {
			lo += rowsPerTask
		}
	}
	gather := func(_ context.Context, lo int) (*page, error) {
		p := spare.Get().(*page)
		p.next, p.hi = lo, min(lo+rowsPerTask, n)
		p.fill(s.rows)
		return p, nil
	}
	for p, err := range forkjoin.Stream(ctx, starts, gather, s.job.Options...) {
		if err != nil {
			return err
		}
		if err := s.writePage(out, p); err != nil {
			return err
		}
		spare.Put(p)
	}
	return out.Flush()
}

func (s *Sorted) writePage(out *bufio.Writer, p *page) error {
	for ; ; p.fill(s.rows) {
		_, err := out.Write(p.text)
		if p.unfit != "" {
			writeLine(out, p.unfit)
		}
		if err != nil || p.next == p.hi {
			return err
		}
	}
}

func writeLine(out *bufio.Writer, line string) {
	_, _ = out.WriteString(line)
	_ = out.WriteByte('\n')
}

// prefetch reads both ends of each line. Here many cache misses overlap, which in the copies,
// with their branches on length, they do not.
func prefetch[T any](rows []T, lineOf func(T) string) {
	var sum byte
	for _, row := range rows {
		if line := lineOf(row); line != "" {
			sum += line[0] + line[len(line)-1]
		}
	}
	runtime.KeepAlive(sum)
}

// appendLine appends line and its end to dst, unless that would take a larger array.
// An empty line always fits, so that an empty string can stand for no line.
func appendLine(dst []byte, line string) (_ []byte, fit bool) {
	if len(line) > cap(dst)-len(dst)-1 && line != "" {
		return dst, false
	}
	return append(append(dst, line...), '\n'), true
}
