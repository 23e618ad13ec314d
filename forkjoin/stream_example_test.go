package forkjoin_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/runtime/blocking"
)

// A chain reads on a blocking pool, computes on the cores, and writes in order.
func ExampleStream2() {
	ctx, names := context.Background(), slices.Values([]string{"jay", "rook", "magpie"})
	fetch := func(_ context.Context, name string) (string, error) { return "all about the " + name, nil }
	pool, err := blocking.New(32, 0)
	if err != nil {
		log.Fatal(err)
	}
	pages := blocking.Stream(ctx, pool, names, fetch)
	titles := forkjoin.Stream2(ctx, pages, func(_ context.Context, page string, err error) (string, error) {
		return strings.ToUpper(page), err
	})
	for title, err := range titles {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(title)
	}
	fmt.Println(pool.Shutdown(ctx))
	// Output:
	// ALL ABOUT THE JAY
	// ALL ABOUT THE ROOK
	// ALL ABOUT THE MAGPIE
	// <nil>
}

// Results come while the channel is quiet, so one may lead to the next item.
func ExampleStreamChan() {
	numbers := make(chan int, 1)
	numbers <- 3
	square := func(_ context.Context, n int) (int, error) { return n * n, nil }
	for n, err := range forkjoin.StreamChan(context.Background(), numbers, square) {
		if err != nil || n > 1000 {
			break
		}
		fmt.Println(n)
		numbers <- n
	}
	// Output:
	// 9
	// 81
}

func ExampleFoldReader() {
	ctx, file := context.Background(), strings.NewReader("1\n20\n300\n")
	addLines := func(sum int, block []byte) (int, error) {
		for line := range bytes.Lines(block) {
			n, err := strconv.Atoi(string(bytes.TrimSpace(line)))
			if err != nil {
				return 0, err
			}
			sum += n
		}
		return sum, nil
	}
	sum, err := forkjoin.FoldReader(ctx, file, '\n', func() int { return 0 }, addLines, func(a, b int) int { return a + b })
	fmt.Println(sum, err)
	// Output: 321 <nil>
}

func ExampleStreamReader() {
	ctx, file := context.Background(), strings.NewReader("five for silver\nsix for gold\n")
	shout := func(_ context.Context, block []byte) ([]byte, error) { return bytes.ToUpper(block), nil }
	for block, err := range forkjoin.StreamReader(ctx, file, '\n', shout) {
		if err != nil {
			log.Fatal(err)
		}
		os.Stdout.Write(block)
	}
	// Output:
	// FIVE FOR SILVER
	// SIX FOR GOLD
}
