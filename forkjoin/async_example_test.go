package forkjoin_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/runtime/blocking"
)

func ExampleAsync() {
	ctx := context.Background()
	disk, _ := blocking.New(4, 16)
	defer disk.Close()

	job, err := forkjoin.Async(ctx, func(w *forkjoin.Worker) (int, error) {
		var text string
		var err error
		w.Block(func() {
			text, err = blocking.Call(w.Context(), disk, func(context.Context) (string, error) { return "one two three", nil })
		})
		return len(strings.Fields(text)), err
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(job.Get(ctx))
	// Output: 3 <nil>
}
