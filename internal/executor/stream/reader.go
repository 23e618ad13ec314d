package stream

import (
	"bytes"
	"io"
)

// mostEmptyReads is how often in a row a reader may return neither bytes nor an error.
const mostEmptyReads = 100

// Reader returns the source of r's bytes, for one pass. Each block ends with delim,
// except perhaps the last, and is at most size long unless a record is longer. A
// block is cut after any read that brings a delimiter, so a slow reader's records
// are not kept waiting. Its memory is used again once its result has been yielded.
func Reader(r io.Reader, delim byte, size int) Source[[]byte] {
	var free [][]byte
	// take returns a buffer that starts with tail and has room for more.
	take := func(tail []byte) []byte {
		var buffer []byte
		if last := len(free) - 1; last >= 0 && len(tail) < size {
			buffer, free = free[last], free[:last]
		} else {
			buffer = make([]byte, 0, size*(1+2*(len(tail)/size)))
		}
		return append(buffer, tail...)
	}
	read := func(_ *stage, put func([]byte) bool) error {
		buffer := take(nil)
		for emptyReads := 0; emptyReads < mostEmptyReads; {
			if len(buffer) == cap(buffer) {
				buffer = take(buffer)
			}
			old := len(buffer)
			n, err := r.Read(buffer[old:min(old+size, cap(buffer))])
			buffer = buffer[:old+n]
			if emptyReads++; n > 0 {
				emptyReads = 0
			}
			atEnd := err == io.EOF // a Reader's end is EOF itself; one that is wrapped is a failure
			cut := old + bytes.LastIndexByte(buffer[old:], delim) + 1
			if atEnd && len(buffer) > 0 {
				put(buffer)
			} else if cut > old {
				block := buffer[:cut]
				if buffer = take(buffer[cut:]); !put(block) {
					return nil
				}
			}
			if atEnd {
				return nil
			} else if err != nil {
				return err
			}
		}
		return io.ErrNoProgress
	}
	return Source[[]byte]{Large: true, read: read, recycle: func(block []byte) {
		if cap(block) == size {
			free = append(free, block[:0])
		}
	}}
}
