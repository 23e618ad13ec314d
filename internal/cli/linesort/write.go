package linesort

import (
	"bufio"
	"context"
	"io"
	"sync"

	"github.com/magpie/magpie/forkjoin"
)

const (
	rowsPerTask = 4096

	// lookAhead is how many rows before its copy a line is prefetched.
	// Gathering 90 MB of Go source took 18 ms so, and 28 ms with plain reads ahead.
	lookAhead = 24

	// A page is sized for twice the average line, up to this.
	maxPageSize = 1 << 20

	// A long output goes out in pieces of exactly this size. Linux then caches it in large pages:
	// 90 MB took 15 ms, and 24 ms in pieces of odd sizes.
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
	if !s.Unique && s.rows.len() == s.progress.Lines && len(s.header) == s.headerLines {
		reserve(w, s.progress.Bytes-int64(s.progress.Lines+s.headerLines)) // every line is written, at worst without a CR
	}
	out := bufio.NewWriter(w) // it remembers an error, and passes long texts straight on
	if s.progress.Bytes > pieceSize {
		widenPipe(w)
		// The struct hides the WriteString method of w, so that every text goes through the buffer.
		out = bufio.NewWriterSize(struct{ io.Writer }{w}, writeSize)
	}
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
		_, err := out.WriteString(freeze(p.text))
		if p.unfit != "" {
			s.writeLine(out, p.unfit)
		}
		if err != nil || p.next == p.hi {
			return err
		}
	}
}

func (s *Sorted) writeLine(out *bufio.Writer, line string) {
	_, _ = out.WriteString(line)
	_ = out.WriteByte(s.framing.end)
}
