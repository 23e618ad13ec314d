package blocking_test

import (
	"context"
	"fmt"
	"log"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/runtime/blocking"
	"github.com/magpie/magpie/runtime/compute"
)

func failuresIn(t *testing.T, err error) (indexes []int, errs []error) {
	var batch *blocking.BatchError
	require.ErrorAs(t, err, &batch)
	for _, item := range batch.Failed {
		indexes, errs = append(indexes, item.Index), append(errs, item.Err)
	}
	return indexes, errs
}

func TestABatchThatKeepsGoingReturnsEveryResultAndEveryError(t *testing.T) {
	p := streamPool(t, 3, 0, blocking.ErrorHandler(func(error) {}))
	parse := func(ctx context.Context, s string) (int, error) {
		if s == "panic" {
			panic(s)
		} else if ctx.Err() != nil {
			return 0, ctx.Err()
		}
		return strconv.Atoi(s)
	}
	got, err := blocking.MapErr(t.Context(), p, []string{"x", "1", "panic", "3", "99999999999999999999", "5"}, parse, blocking.KeepGoing())
	require.Equal(t, []int{0, 1, 0, 3, 0, 5}, got)
	indexes, errs := failuresIn(t, err)
	require.Equal(t, []int{0, 2, 4}, indexes)
	require.ErrorAs(t, errs[1], new(*compute.PanicError))
	require.ErrorIs(t, err, strconv.ErrRange)

	got, err = blocking.MapErr(t.Context(), p, []string{"7"}, parse, blocking.KeepGoing())
	require.NoError(t, err)
	require.Equal(t, []int{7}, got)
}

func TestABatchThatIsCutShortSaysWhichItemsNeverRan(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 2500*time.Millisecond)
		defer cancel()
		p, waits := streamPool(t, 1, 0), slices.Collect(secondsLong(6))
		got, err := blocking.MapErr(ctx, p, waits, waitOut, blocking.KeepGoing())
		require.Equal(t, []time.Duration{time.Second, time.Second, 0, 0, 0, 0}, got)
		require.NotErrorIs(t, err, blocking.ErrNotStarted)
		indexes, errs := failuresIn(t, err)
		require.Equal(t, []int{2, 3, 4, 5}, indexes)
		require.NotErrorIs(t, errs[0], blocking.ErrNotStarted)
		for _, err := range errs[1:] {
			require.ErrorIs(t, err, context.DeadlineExceeded)
			require.ErrorIs(t, err, blocking.ErrNotStarted)
		}

		_, err = blocking.MapErr(ctx, p, waits, waitOut, blocking.KeepGoing())
		require.ErrorIs(t, err, blocking.ErrNotStarted)
		indexes, _ = failuresIn(t, err)
		require.Len(t, indexes, len(waits))
	})
}

func ExampleKeepGoing() {
	ctx := context.Background()
	pool, err := blocking.New(4, 0)
	if err != nil {
		log.Fatal(err)
	}
	parse := func(_ context.Context, s string) (int, error) { return strconv.Atoi(s) }
	numbers, err := blocking.MapErr(ctx, pool, []string{"1", "two", "3"}, parse, blocking.KeepGoing())
	fmt.Println(numbers, err)
	fmt.Println(pool.Shutdown(ctx))
	// Output:
	// [1 0 3] item 1: strconv.Atoi: parsing "two": invalid syntax
	// <nil>
}
