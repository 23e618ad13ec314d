package forkjoin_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/runtime/compute"
)

func TestALoopThatKeepsGoingReturnsEveryResultAndEveryError(t *testing.T) {
	atEachWidth(t, func(t *testing.T, on forkjoin.Option) {
		xs := slices.Collect(upTo(10_000))
		var failed []compute.ItemError
		want := slices.Clone(xs)
		for i := 0; i < len(xs); i += 3 {
			want[i], failed = 0, append(failed, compute.ItemError{Index: i, Err: errBoom})
		}
		f := func(ctx context.Context, x int) (int, error) {
			if x%3 == 0 {
				return -1, errBoom
			}
			return x, ctx.Err()
		}
		got, err := forkjoin.MapErr(t.Context(), xs, f, on, forkjoin.KeepGoing())
		require.Equal(t, want, got)
		require.Equal(t, &forkjoin.BatchError{Failed: failed}, err)
		require.ErrorIs(t, err, errBoom)
		require.EqualError(t, err, "3334 items failed; item 0: boom; item 3: boom; item 6: boom; …")

		require.NoError(t, forkjoin.ForEach(t.Context(), xs, func(context.Context, int, int) error { return nil }, on, forkjoin.KeepGoing()))
	})
}

func TestALoopThatKeepsGoingAccountsForTheItemsThatACancellationSkipped(t *testing.T) {
	atEachWidth(t, func(t *testing.T, on forkjoin.Option) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		ran := make([]bool, 10_000)
		err := forkjoin.ForEach(ctx, slices.Collect(upTo(len(ran))), func(_ context.Context, i, _ int) error {
			ran[i] = true
			cancel()
			return nil
		}, on, forkjoin.KeepGoing())
		var batch *forkjoin.BatchError
		require.ErrorAs(t, err, &batch)
		for _, item := range batch.Failed {
			require.False(t, ran[item.Index])
			require.Equal(t, context.Canceled, item.Err)
			ran[item.Index] = true
		}
		require.NotContains(t, ran, false)
	})
}

func ExampleKeepGoing() {
	parse := func(_ context.Context, s string) (int, error) { return strconv.Atoi(s) }
	texts := []string{"1", "two", "3", ""}
	numbers, err := forkjoin.MapErr(context.Background(), texts, parse, forkjoin.KeepGoing())
	if batch, ok := errors.AsType[*forkjoin.BatchError](err); ok {
		for _, item := range batch.Failed {
			fmt.Printf("%q is no number\n", texts[item.Index])
		}
	}
	fmt.Println(numbers)
	// Output:
	// "two" is no number
	// "" is no number
	// [1 0 3 0]
}
