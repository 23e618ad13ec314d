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

func ExamplePool_Acquire() {
	ctx := context.Background()
	pool, _ := blocking.New(10, 100)
	defer pool.Close()

	release, err := pool.Acquire(ctx, blocking.Label("transfer"))
	if err != nil {
		log.Fatal(err)
	}
	defer release()
	fmt.Println(pool.Stats().Active, "place is held") // begin, query and commit here
	// Output: 1 place is held
}

func ExampleKey() {
	ctx := context.Background()
	pool, _ := blocking.New(10, 100)
	for _, entry := range []string{"open", "deposit", "close"} {
		if err := pool.Go(ctx, func(context.Context) { fmt.Println(entry) }, blocking.Key("account 7")); err != nil {
			log.Fatal(err)
		}
	}
	_ = pool.Shutdown(ctx)
	// Output:
	// open
	// deposit
	// close
}

func ExamplePriority() {
	ctx := context.Background()
	pool, _ := blocking.New(1, 10)
	release, _ := pool.Acquire(ctx) // so that both tasks are queued
	_ = pool.Go(ctx, func(context.Context) { fmt.Println("report") }, blocking.Priority(-1))
	_ = pool.Go(ctx, func(context.Context) { fmt.Println("checkout") }, blocking.Priority(1))
	release()
	_ = pool.Shutdown(ctx)
	// Output:
	// checkout
	// report
}

func ExampleObserver() {
	pool, _ := blocking.New(1, 0, blocking.Observer(func(o blocking.Observation) { fmt.Println(o.Label, o.Started, o.Err) }))
	defer pool.Close()
	_, err := blocking.Call(context.Background(), pool, func(context.Context) (int, error) {
		return 0, errors.New("no such user")
	}, blocking.Label("lookup"))
	fmt.Println("safe to retry:", errors.Is(err, blocking.ErrNotStarted))
	// Output:
	// lookup true no such user
	// safe to retry: false
}
