package forkjoin

import (
	"context"
	"iter"

	"github.com/magpie/magpie/internal/sched"
)

// FoldStream is [Fold] over a sequence of unknown length, which it reads as
// [Stream] does. It stops at the first error that seq yields, or when ctx ends,
// and returns that error and no state. Each item takes a lock twice, so yield
// blocks of lines rather than single ones.
func FoldStream[T, S any](ctx context.Context, seq iter.Seq2[T, error], newState func() S, body func(state S, item T) S, merge func(S, S) S, opts ...Option) (S, error) {
	states := foldStates[S]{newState: newState}
	var readErr error
	items := func(yield func(T) bool) {
		seq(func(item T, err error) bool {
			readErr = err
			return err == nil && yield(item)
		})
	}
	add := func(_ context.Context, item T) (_ none, _ error) {
		states.add(1, func(state S) S { return body(state, item) })
		return
	}
	return invoke(ctx, configOf(opts), func(w *Worker) (result S, _ error) {
		for _, err := range Stream(ctx, items, add, In(w), Window(sched.Merged(opts).Window)) {
			w.Fail(err)
		}
		if w.Fail(readErr); w.Err() == nil {
			result = states.merged(w.core(), merge)
		}
		return result, nil
	})
}
