package compute_test

import (
	"fmt"
	"log"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/runtime/compute"
)

func Example() {
	pool, err := compute.New(compute.Workers(2), compute.Name("thumbnails"))
	if err != nil {
		log.Fatal(err)
	}
	defer pool.Close()
	squares := forkjoin.Map([]int{1, 2, 3}, func(n int) int { return n * n }, forkjoin.On(pool))
	fmt.Println(pool.Name(), pool.Workers(), squares)
	// Output: thumbnails 2 [1 4 9]
}
