package stream

import (
	"context"
	"iter"

	"github.com/magpie/magpie/internal/sched/shim"
)

// Source is where a stream's items come from. Its error is yielded after the
// results of the items before it.
type Source[T any] struct {
	// Large says that the items are too large to hold many, however quick they are.
	Large bool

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
		s.sourceCatchesUp = true
		var item T
		var open, received bool
		wait := func() { item, open, received = receive(s, ch) }
		for {
			item, open, received = tryReceive(ch)
			if !received && s.hasUnposted() {
				// A sender that has just been woken can often fill the buffer. Without
				// this, an unbuffered channel is eight times slower.
				shim.Gosched()
				item, open, received = tryReceive(ch)
			}
			for !received {
				if !s.catchUp() {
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
