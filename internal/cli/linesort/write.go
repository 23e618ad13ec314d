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

	// writeSize is the most of a long line that is written at once.
	writeSize = 256 << 10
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
	s.enter(Writing)
	out := bufio.NewWriter(w) // remembers an error, and passes large writes straight on
	for _, line := range s.header {
		s.writeLine(out, line)
	}

	n := s.rows.len()
	average := s.progress.Bytes/int64(max(n, 1)) + 1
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
	for p, err := range forkjoin.Stream(ctx, starts, gather, s.Options...) {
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
			s.writeLine(out, p.unfit)
		}
		if err != nil || p.next == p.hi {
			return err
		}
	}
}

func (s *Sorted) writeLine(out *bufio.Writer, line string) {
	// For one huge write, Linux fills its page cache with huge pages, which are slow to come by.
	for ; len(line) > writeSize; line = line[writeSize:] {
		_, _ = out.WriteString(line[:writeSize])
	}
	_, _ = out.WriteString(line)
	_ = out.WriteByte(s.framing.end)
}

// prefetch reads both ends of each line. In this simple loop the processor waits for many
// cache misses at once; in the loop that copies, it would wait for one at a time.
func prefetch[T any](rows []T, lineOf func(T) string) {
	var sum byte
	for _, row := range rows {
		if line := lineOf(row); line != "" {
			sum += line[0] + line[len(line)-1]
		}
	}
	runtime.KeepAlive(sum)
}
