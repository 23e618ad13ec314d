package future_test

import (
	"context"
	"fmt"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/runtime/blocking"
	"github.com/magpie/magpie/runtime/future"
)

func completingAfter(d time.Duration, value string, err error) *future.Future[string] {
	p := future.NewPromise[string]()
	time.AfterFunc(d, func() { p.Complete(value, err) })
	return p.Future()
}

func TestFuturesAreYieldedAsTheyCompleteUntilTheContextEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		twice, never, start := completingAfter(3*time.Second, "c", nil), future.NewPromise[string]().Future(), time.Now()
		var got []string
		for done, err := range future.AsCompleted(ctx, twice, never, completingAfter(time.Second, "b", io.EOF), future.Completed("a", nil), twice) {
			got = append(got, fmt.Sprint(time.Since(start), done, err))
		}
		require.Equal(t, []string{"0s {3 a} <nil>", "1s {2 b} EOF", "3s {0 c} <nil>", "3s {4 c} <nil>", "1m0s {-1 } context deadline exceeded"}, got)
		require.Equal(t, future.Pending, never.State())
		for done, err := range future.AsCompleted[string](ctx) {
			t.Errorf("no futures yielded %v, %v", done, err)
		}
	})
}

func TestATaskLendsItsPlaceToTheFuturesThatItRangesOver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const promises, tasks = 100, 3000
		p, err := blocking.New(1, tasks)
		require.NoError(t, err)
		sum, err := blocking.Call(t.Context(), p, func(ctx context.Context) (sum int, _ error) {
			var futures []*future.Future[int]
			for range promises {
				futures = append(futures, future.NewPromise[int]().Future())
			}
			for range tasks {
				f, err := blocking.Submit(ctx, p, func(context.Context) (int, error) { return 1, nil })
				if err != nil {
					return 0, err
				}
				futures = append(futures, f)
			}
			for done, err := range future.AsCompleted(ctx, futures...) {
				if sum += done.Value; err != nil || sum == tasks {
					return sum, err
				}
			}
			return 0, nil
		})
		require.NoError(t, err)
		require.Equal(t, tasks, sum)
		require.NoError(t, p.Shutdown(t.Context()))
	})
}

func ExampleAsCompleted() {
	ctx, slow := context.Background(), future.NewPromise[string]()
	for done, err := range future.AsCompleted(ctx, slow.Future(), future.Completed("quick", nil)) {
		fmt.Println(done.Index, done.Value, err)
		slow.Complete("slow", nil)
	}
	// Output:
	// 1 quick <nil>
	// 0 slow <nil>
}
