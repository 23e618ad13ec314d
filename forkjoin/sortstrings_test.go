package forkjoin_test

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/bench/sortinput"
	"github.com/magpie/magpie/internal/check/seeded"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// requireStringsSort checks Sort, and that SortByKey gives the stable order.
func requireStringsSort(t require.TestingT, input []string, opts ...forkjoin.Option) {
	xs, order := slices.Clone(input), indexesBelow(len(input))
	forkjoin.Sort(xs, opts...)
	forkjoin.SortByKey(order, func(i int) string { return input[i] }, opts...)
	requireStableOrder(t, order, len(input), func(i, j int) int { return strings.Compare(input[i], input[j]) })
	require.True(t, slices.EqualFunc(xs, order, func(x string, i int) bool { return x == input[i] }))
}

// drawTexts draws strings from a random tree of prefixes. Its few byte values
// include zero, which keys are padded with, and 0xff, which makes the greatest key.
func drawTexts(t *rapid.T, n int) []string {
	r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	alphabet := rapid.SampledFrom([]string{"\x00\xff", "\x00", "\xff\xff\xff\xfe", "\x00\x01ab\x7f\x80"}).Draw(t, "alphabet")
	extend := func(s string, most int) string {
		b := []byte(s)
		for range r.IntN(most + 1) {
			b = append(b, alphabet[r.IntN(len(alphabet))])
		}
		return string(b)
	}
	stems := []string{extend("", rapid.SampledFrom([]int{0, 9, 300}).Draw(t, "longest root"))}
	branch := rapid.SampledFrom([]int{7, 2, 20, 200}).Draw(t, "longest branch")
	for range rapid.SampledFrom([]int{8, 0, 2, 200}).Draw(t, "stems") {
		stems = append(stems, extend(stems[r.IntN(len(stems))], branch))
	}
	tail := rapid.SampledFrom([]int{14, 0, 3}).Draw(t, "longest tail")
	texts := make([]string, n)
	for i := range texts {
		texts[i] = extend(stems[r.IntN(len(stems))], tail)
		if r.IntN(2000) == 0 { // rare enough for a sample to miss
			texts[i] = extend(texts[i][:r.IntN(len(texts[i])+1)], 2)
		}
	}
	return texts
}

func TestStringSortsMatchSlices(t *testing.T) {
	onEachPath(t, stringSortsMatchSlices)
}

func stringSortsMatchSlices(t *testing.T) {
	seeded.CheckFew(t, 25, func(t *rapid.T) {
		n := drawLengthBeside(t, 2*sortkit.MaxWords, sortkit.MaxWords, 512, 16, 20_000, 2)
		xs := drawTexts(t, n)
		addRuns(t, xs, strings.Compare)
		requireStringsSort(t, xs, drawSortPool(t))
	})
}

func TestStringSortsHandleEveryShape(t *testing.T) {
	for _, shape := range sortinput.Strings() {
		t.Run(shape.Name, func(t *testing.T) { requireStringsSort(t, shape.Make(40_000, 1), onPool(t, 4)) })
	}
}

// A pass over these parts only a few strings from the rest, however deep it reads.
func TestStringSortsFinishAStaircaseOfPrefixes(t *testing.T) {
	for _, n := range []int{2000, 20_000} {
		line := strings.Repeat("a", n) + "b"
		xs := make([]string, n)
		for i, from := range rand.New(rand.NewPCG(1, 1)).Perm(n) {
			xs[i] = line[from:]
		}
		requireStringsSort(t, xs)
	}
}

func TestStringSortsTakeVeryLongStrings(t *testing.T) {
	long := strings.Repeat("x", 4<<20) + "yx"
	xs := sortinput.Strings()[0].Make(2*sortkit.MaxWords, 1)
	for i := range 12 {
		xs[i*1000] = long[i%3 : len(long)-i%4]
	}
	requireStringsSort(t, xs)
}

func TestCancelledStringSortLeavesAPermutation(t *testing.T) {
	input := sortinput.Strings()[1].Make(30_000, 1)
	want := slices.Sorted(slices.Values(input))
	for polls := int64(1); polls < 200; polls *= 3 {
		xs := slices.Clone(input)
		err := forkjoin.SortContext(endsAfterPolls(t, polls), xs, onPool(t, 3))
		if err != nil || polls < 9 {
			require.ErrorIs(t, err, context.Canceled)
			forkjoin.Sort(xs)
		}
		requireSameOrder(t, want, xs)
	}
}

// A polledContext cancels itself after it has been asked for its error so many times.
type polledContext struct {
	context.Context
	cancel context.CancelFunc
	left   atomic.Int64
}

func endsAfterPolls(t *testing.T, polls int64) context.Context {
	c := new(polledContext)
	c.Context, c.cancel = context.WithCancel(t.Context())
	c.left.Store(polls)
	return c
}

func (c *polledContext) Err() error {
	if c.left.Add(-1) < 0 {
		c.cancel()
	}
	return c.Context.Err()
}
