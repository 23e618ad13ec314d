package forkjoin

import (
	"context"

	"github.com/magpie/magpie/internal/executor/ledger"
	"github.com/magpie/magpie/runtime/compute"
)

// BatchError has the index and the error of each item that failed in a [ForEach] or
// [MapErr] with [KeepGoing]. If the context ends, the items that never ran have its error.
type BatchError = compute.BatchError

func keepGoing[T any](ctx context.Context, xs []T, f func(context.Context, int, T) error, opts []Option) error {
	items := ledger.New(len(xs))
	stopped := forEach(ctx, xs, func(ctx context.Context, i int, x T) error {
		items.Note(i, f(ctx, i, x))
		return nil
	}, opts)
	if failed := ledger.Failures[compute.ItemError](items, stopped); failed != nil {
		return &BatchError{Failed: failed}
	}
	return nil
}

func mapAll[T, U any](ctx context.Context, xs []T, f func(context.Context, T) (U, error), opts []Option) ([]U, error) {
	out := make([]U, len(xs))
	return out, keepGoing(ctx, xs, func(ctx context.Context, i int, x T) error {
		result, err := f(ctx, x)
		if err == nil {
			out[i] = result
		}
		return err
	}, opts)
}
