package runtime_test

import (
	"context"
	"fmt"
	"log"

	"github.com/magpie/magpie/forkjoin"
	magpie "github.com/magpie/magpie/runtime"
	"github.com/magpie/magpie/runtime/blocking"
	"github.com/magpie/magpie/runtime/compute"
)

func Example() {
	ctx := context.Background()
	rt, err := magpie.New(
		magpie.ComputePool(compute.Workers(4)),
		magpie.BlockingPool("db", 10, 100, blocking.FullPolicy(blocking.Reject)),
	)
	if err != nil {
		log.Fatal(err)
	}
	rows, err := blocking.Call(ctx, rt.Blocking("db"), func(context.Context) ([]int, error) {
		return []int{3, 1, 2}, nil
	})
	forkjoin.Sort(rows, forkjoin.On(rt.Compute()))
	fmt.Println(rows, err, rt.Stats().Blocking["db"].Completed)
	fmt.Println(rt.Shutdown(ctx))
	// Output:
	// [1 2 3] <nil> 1
	// <nil>
}
