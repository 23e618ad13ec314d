package stream

import (
	"bytes"
	"context"
	"io"
	"iter"

	"github.com/magpie/magpie/internal/sched/shim"
)

// Source is where a stream's items come from. Its error is yielded after the
// results of the items before it.
type Source[T any] struct {
	read    func(s *stage, put func(T) bool) error
	recycle func(T) // if set, is given each item once its result has been yielded
}

// Seq returns the source of a sequence.
func Seq[T any](seq iter.Seq[T]) Source[T] {
	return Source[T]{read: func(_ *stage, put func(T) bool) error {
		seq(put)
		return nil
	}}
}

// Pair is an item of a sequence of pairs.
type Pair[K, V any] struct {
	k K
	v V
}

// Pairs returns the source of a sequence of pairs, which may be another stream.
func Pairs[K, V any](seq iter.Seq2[K, V]) Source[Pair[K, V]] {
	return Source[Pair[K, V]]{read: func(s *stage, put func(Pair[K, V]) bool) error {
		readAs(s, seq, func(k K, v V) bool { return put(Pair[K, V]{k, v}) })
		return nil
	}}
}

// OnPairs adapts f to the items of [Pairs].
func OnPairs[K, V, U any](f func(context.Context, K, V) (U, error)) func(context.Context, Pair[K, V]) (U, error) {
	if f == nil {
		return nil
	}
	return func(ctx context.Context, p Pair[K, V]) (U, error) { return f(ctx, p.k, p.v) }
}

// UntilError returns the source of a sequence that ends with its first error.
func UntilError[T any](seq iter.Seq2[T, error]) Source[T] {
	return Source[T]{read: func(s *stage, put func(T) bool) (failure error) {
		readAs(s, seq, func(item T, err error) bool {
			failure = err
			return err == nil && put(item)
		})
		return failure
	}}
}

// Chan returns the source of a channel, which yields results while the channel is quiet.
func Chan[T any](ch <-chan T) Source[T] {
	return Source[T]{read: func(s *stage, put func(T) bool) error {
		s.attentive = true
		var item T
		var open, received bool
		wait := func() { item, open, received = receive(s, ch) }
		for {
			item, open, received = tryReceive(ch)
			if !received && s.batching() {
				// A sender that has just been woken can often fill the batch. Without
				// this, an unbuffered channel is eight times slower.
				shim.Gosched()
				item, open, received = tryReceive(ch)
			}
			for !received {
				if !s.attend() {
					return nil
				}
				s.idle(wait)
			}
			if !open || !put(item) {
				return nil
			}
		}
	}}
}

func tryReceive[T any](ch <-chan T) (item T, open, received bool) {
	select {
	case item, open = <-ch:
		return item, open, true
	default:
		return item, false, false
	}
}

// mostEmptyReads is how often in a row a reader may return neither bytes nor an error.
const mostEmptyReads = 100

// Blocks returns the source of r's bytes, for one pass. Each block ends with delim,
// except perhaps the last, and is at most size long unless a record is longer. A
// block is cut after any read that brings a delimiter, so a slow reader's records
// are not kept waiting. Its memory is used again once its result has been yielded.
func Blocks(r io.Reader, delim byte, size int) Source[[]byte] {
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
	return Source[[]byte]{read: read, recycle: func(block []byte) {
		if cap(block) == size {
			free = append(free, block[:0])
		}
	}}
}
