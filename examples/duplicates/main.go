// Duplicates lists the files under a directory that have the same contents.
//
//	go run ./examples/duplicates "$(go env GOROOT)"
//
// It shows the two kinds of pool together. Reads wait, so many run at once on a blocking pool;
// hashing computes, so it goes to the compute pool, which has a worker for each core.
// One context carries Ctrl-C, and the first error, to both.
package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"os/signal"

	"github.com/schollz/progressbar/v3"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/runtime/blocking"
)

const (
	readers   = 16
	chunkSize = 1 << 20 // so memory is bounded whatever the size of the files
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: duplicates DIRECTORY")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	root := os.DirFS(os.Args[1])
	paths, err := list(ctx, root)
	if err != nil {
		log.Fatal(err)
	}
	groups, err := duplicates(ctx, root, paths, progressbar.Default(int64(len(paths)), "hashing"))
	if err != nil {
		log.Fatal(err)
	}
	for _, group := range groups {
		fmt.Printf("%q\n", group)
	}
}

func list(ctx context.Context, root fs.FS) (paths []string, err error) {
	err = fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.Type().IsRegular() {
			paths = append(paths, path)
		}
		return ctx.Err()
	})
	return paths, err
}

// duplicates returns the groups of equal files, in the order of paths.
func duplicates(ctx context.Context, root fs.FS, paths []string, bar *progressbar.ProgressBar) ([][]string, error) {
	disk, err := blocking.New(readers, readers)
	if err != nil {
		return nil, err
	}
	defer disk.Close()
	sums, err := blocking.MapErr(ctx, disk, paths, func(ctx context.Context, path string) (string, error) {
		defer func() { _ = bar.Add(1) }()
		return hashFile(ctx, root, path)
	})
	if err != nil {
		return nil, err
	}

	bySum := map[string][]string{}
	for i, sum := range sums {
		bySum[sum] = append(bySum[sum], paths[i])
	}
	var groups [][]string
	for i, sum := range sums {
		if group := bySum[sum]; len(group) > 1 && group[0] == paths[i] {
			groups = append(groups, group)
		}
	}
	return groups, nil
}

func hashFile(ctx context.Context, root fs.FS, path string) (string, error) {
	file, err := root.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	// The bare Reader hides the file's WriteTo, which would use a small buffer of its own.
	_, err = io.CopyBuffer(onComputePool{ctx, hash}, struct{ io.Reader }{file}, make([]byte, min(info.Size()+1, chunkSize)))
	if err != nil {
		return "", err
	}
	return string(hash.Sum(nil)), nil
}

// onComputePool runs each write to w on the compute pool, and waits for it. Async keeps the hashing to one
// task a core however many readers there are. Invoke is quicker, but runs on its caller and sets no such limit.
type onComputePool struct {
	ctx context.Context
	w   io.Writer
}

func (c onComputePool) Write(chunk []byte) (int, error) {
	written, err := forkjoin.Async(c.ctx, func(*forkjoin.Worker) (int, error) { return c.w.Write(chunk) })
	if err != nil {
		return 0, err
	}
	return written.Get(c.ctx)
}
