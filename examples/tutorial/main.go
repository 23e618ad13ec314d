// Tutorial is the program that docs/tutorial.md builds: it measures a tree
// serially and in parallel, predicts the speed-up, and writes a trace.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/sizing"
)

type node struct{ left, right *node }

func height(n *node) int {
	if n == nil {
		return 0
	}
	return 1 + max(height(n.left), height(n.right))
}

func parallelHeight(w *forkjoin.Worker, n *node) int {
	if n == nil {
		return 0
	}
	left, right := forkjoin.Join(w, parallelHeight, n.left, n.right)
	return 1 + max(left, right)
}

// lopsided returns a tree whose left side is always the taller.
func lopsided(height int) *node {
	if height <= 0 {
		return nil
	}
	return &node{lopsided(height - 1), lopsided(height - 2)}
}

func run(ctx context.Context, root *node, out, file io.Writer) error {
	h, err := forkjoin.Invoke(ctx, parallelHeight, root)
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "height", h, "serially", height(root))

	prediction, err := sizing.Predict(ctx, func(w *forkjoin.Worker) error {
		parallelHeight(w, root)
		return nil
	})
	if err != nil {
		return err
	}
	fmt.Fprintln(out, prediction)

	recorder := forkjoin.NewRecorder(0)
	if _, err := forkjoin.Invoke(ctx, parallelHeight, root, forkjoin.Trace(recorder)); err != nil {
		return err
	}
	return recorder.WriteJSON(file)
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: tutorial TRACE.json")
	}
	file, err := os.Create(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	if err := errors.Join(run(context.Background(), lopsided(32), os.Stdout, file), file.Close()); err != nil {
		log.Fatal(err)
	}
}
