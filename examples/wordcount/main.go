// Wordcount prints the most frequent words of standard input, which may be larger than memory
// as long as each line fits.
//
//	cat "$(go env GOROOT)"/src/*/*.go | go run ./examples/wordcount
//
// It shows a stream: each worker counts blocks of lines in a map of its own, with no lock, and
// reading waits while the workers are behind.
package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"slices"

	"github.com/magpie/magpie/forkjoin"
)

func main() {
	total, err := count(context.Background(), os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	for _, word := range total.top(10) {
		fmt.Printf("%10d %s\n", *total[word], word)
	}
}

// counts holds pointers so that counting a known word needs only a look-up, which makes no string.
type counts map[string]*int

func count(ctx context.Context, r io.Reader) (counts, error) {
	return forkjoin.FoldReader(ctx, r, '\n', func() counts { return counts{} }, counts.add, counts.merge)
}

func (c counts) add(lines []byte) (counts, error) {
	for word := range bytes.FieldsSeq(lines) {
		if n := c[string(word)]; n != nil {
			*n++
		} else {
			c[string(word)] = new(1)
		}
	}
	return c, nil
}

func (c counts) merge(part counts) counts {
	for word, n := range part {
		if sum := c[word]; sum != nil {
			*sum += *n
		} else {
			c[word] = n
		}
	}
	return c
}

// top returns the n most frequent words, equals in byte order.
func (c counts) top(n int) []string {
	words := slices.Collect(maps.Keys(c))
	forkjoin.Sort(words)
	forkjoin.SortByKey(words, func(word string) int { return -*c[word] })
	return words[:min(n, len(words))]
}
