package future_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/magpie/magpie/runtime/blocking"
	"github.com/magpie/magpie/runtime/future"
)

func Example() {
	ctx := context.Background()
	pool, _ := blocking.New(4, 16)
	defer pool.Close()

	price, err := blocking.Submit(ctx, pool, func(context.Context) (int, error) { return 4, nil })
	if err != nil {
		log.Fatal(err)
	}
	doubled := future.Then(ctx, price, func(_ context.Context, n int) (int, error) { return 2 * n, nil })
	total := future.Combine(ctx, doubled, future.Completed(3, nil), func(_ context.Context, a, b int) (int, error) {
		return a + b, nil
	})
	fmt.Println(total.Get(ctx))
	// Output: 11 <nil>
}

func ExampleRecover() {
	ctx := context.Background()
	reply := future.NewPromise[string]() // which nobody completes
	answer := future.Recover(ctx, future.Timeout(reply.Future(), time.Millisecond), func(_ context.Context, err error) (string, error) {
		if errors.Is(err, context.DeadlineExceeded) {
			return "cached", nil
		}
		return "", err
	})
	fmt.Println(answer.Get(ctx))
	// Output: cached <nil>
}

func ExampleCompose() {
	ctx := context.Background()
	pool, _ := blocking.New(4, 16)
	defer pool.Close()

	orders := future.Compose(ctx, future.Completed("ada", nil), func(ctx context.Context, user string) (*future.Future[string], error) {
		return blocking.Submit(ctx, pool, func(context.Context) (string, error) { return "orders of " + user, nil })
	})
	fmt.Println(orders.Get(ctx))
	// Output: orders of ada <nil>
}
