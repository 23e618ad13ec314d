package forkjoin

import (
	"cmp"
	"context"
	"io"
	"iter"
	"slices"

	"github.com/magpie/magpie/internal/executor/stream"
	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sched/shim"
)

// blockSize returns the size of a reader's blocks. The default is small enough to be
// in a core's cache still when it is mapped: with 4 MiB, a count of lines takes half as long again.
func blockSize(grain int) int { return min(cmp.Or(grain, 256<<10), 64<<20) }

// FoldStream is [Fold] over a sequence of unknown length, which it reads as
// [Stream] does. It stops at the first error that seq yields, or when ctx ends,
// and returns that error and no state.
//
// Items outlive the yield that gave them, so seq must not reuse their memory, as
// [bufio.Scanner.Bytes] does. To fold the lines of a reader, use [FoldReader].
func FoldStream[T, S any](ctx context.Context, seq iter.Seq2[T, error], newState func() S, body func(state S, item T) S, merge func(S, S) S, opts ...Option) (S, error) {
	return foldSource(ctx, configOf(opts), stream.UntilError(seq), newState, func(state S, item T) (S, error) { return body(state, item), nil }, merge)
}

// FoldReader is [Fold] over the bytes of r, in blocks of whole records, each of
// which ends with delim. The last record of r need not.
//
// A block is never empty, and has at most 256 KiB, or [Grain] bytes, unless one
// record is longer. Its memory is used again, so body must copy what it keeps.
// [Window] counts blocks, and is 4 a worker by default.
//
// FoldReader stops at the first error from r or body, or when ctx ends, and returns
// that error and no state. It cannot interrupt a call of r.Read.
func FoldReader[S any](ctx context.Context, r io.Reader, delim byte, newState func() S, body func(state S, block []byte) (S, error), merge func(S, S) S, opts ...Option) (S, error) {
	cfg := configOf(opts)
	source := stream.Reader(r, delim, blockSize(cfg.Grain))
	return foldSource(ctx, cfg, source, newState, func(state S, block []byte) (S, error) { return body(state, slices.Clip(block)) }, merge)
}

// StreamReader is [Stream] over the blocks of r, which it cuts as [FoldReader] does.
// An error from r is yielded after the results of the whole records before it.
//
// A block's memory is used again once its result has been yielded. So f may change
// its block and return part of it, but the loop's body must copy what it keeps of that.
func StreamReader[U any](ctx context.Context, r io.Reader, delim byte, f func(ctx context.Context, block []byte) (U, error), opts ...Option) iter.Seq2[U, error] {
	cfg := configOf(opts)
	mapBlock := func(ctx context.Context, block []byte) (U, error) { return f(ctx, slices.Clip(block)) }
	return func(yield func(U, error) bool) {
		streamOf(ctx, stream.Reader(r, delim, blockSize(cfg.Grain)), mapBlock, cfg)(yield)
	}
}

// foldSource runs an unordered stream without results. Each of its tasks takes a state
// for its first item, and puts that back as it ends.
func foldSource[T, S any](ctx context.Context, cfg sched.Config, source stream.Source[T], newState func() S, body func(S, T) (S, error), merge func(S, S) S) (result S, err error) {
	cfg.Unordered, cfg.KeepGoing, cfg.Impatient = true, false, true
	c, states := &crew[T, none]{config: cfg}, new(idleStates[S])
	c.newF = func() (func(context.Context, T) (none, error), func()) {
		var state foldState[S]
		add := func(_ context.Context, item T) (_ none, err error) {
			if state.items == 0 {
				state = states.take()
			}
			state = state.with(1, newState)
			state.value, err = body(state.value, item)
			return none{}, err
		}
		return add, func() {
			if state.items > 0 {
				states.put(state)
			}
		}
	}
	return invoke(ctx, cfg, func(w *Worker) (result S, failure error) {
		c.run(ctx, w.core(), source, func(_ none, err error) bool {
			failure = err
			return err == nil
		})
		if failure == nil {
			result = mergeStates(w.core(), states.idle, newState, merge)
		}
		return result, failure
	})
}

// idleStates holds the states that no task is using. The last put is the next
// taken, which mostly keeps a state in one core's cache.
type idleStates[S any] struct {
	mu   shim.Mutex
	idle []foldState[S]
}

func (s *idleStates[S]) take() (state foldState[S]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := len(s.idle) - 1; last >= 0 {
		state, s.idle = s.idle[last], s.idle[:last]
	}
	return state
}

func (s *idleStates[S]) put(state foldState[S]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle, state)
}
