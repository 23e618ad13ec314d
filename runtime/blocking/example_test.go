package blocking_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/magpie/magpie/runtime/blocking"
)

func Example() {
	ctx := context.Background()
	pool, err := blocking.New(10, 100, blocking.Name("db"))
	if err != nil {
		log.Fatal(err)
	}
	name, err := blocking.Call(ctx, pool, func(ctx context.Context) (string, error) {
		return "Ada", nil // a query, under ctx
	}, blocking.Timeout(time.Minute), blocking.Label("user name"))
	fmt.Println(name, err)
	fmt.Println(pool.Shutdown(ctx))
	// Output:
	// Ada <nil>
	// <nil>
}

func ExampleMapErr() {
	ctx := context.Background()
	pool, _ := blocking.New(10, 100)
	defer pool.Close()

	pages := []string{"/", "/about", "/contact"}
	sizes, err := blocking.MapErr(ctx, pool, pages, func(ctx context.Context, page string) (int, error) {
		return len(page), nil // a request, under ctx
	}, blocking.Limit(2))
	fmt.Println(sizes, err)
	// Output: [1 6 8] <nil>
}

func ExamplePool_Shutdown() {
	pool, _ := blocking.New(1, 2)
	for _, label := range []string{"first", "second", "third"} {
		_ = pool.Go(context.Background(), func(ctx context.Context) { <-ctx.Done() }, blocking.Label(label))
	}

	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Millisecond)
	defer cancel()
	if late, ok := errors.AsType[*blocking.ShutdownError](pool.Shutdown(ctx)); ok {
		for _, task := range late.Unstarted {
			fmt.Println(task.Label, "never started")
		}
	}
	// Output:
	// second never started
	// third never started
}
