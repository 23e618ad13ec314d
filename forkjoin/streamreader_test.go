package forkjoin_test

import (
	"bytes"
	"context"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/check/seeded"
)

func sameBlock(_ context.Context, block []byte) ([]byte, error) { return block, nil }

func countBytes(ctx context.Context, r io.Reader, opts ...forkjoin.Option) (int, error) {
	add := func(n int, block []byte) (int, error) { return n + len(block), nil }
	return forkjoin.FoldReader(ctx, r, '\n', func() int { return 0 }, add, plus, opts...)
}

func TestBlocksAreWholeRecordsWhateverTheReadsAndSizes(t *testing.T) {
	readers := []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.HalfReader, iotest.DataErrReader, func(r io.Reader) io.Reader { return r }}
	on := onPool(t, 3)
	seeded.Check(t, func(t *rapid.T) {
		below := func(n int) int { return rapid.IntRange(0, n-1).Draw(t, "") }
		size, longest := 1+below(64), 1+below(200)
		var text strings.Builder
		for i := range below(50) {
			text.WriteString(strings.Repeat(string(rune('a'+i%26)), below(longest)) + ";")
		}
		text.WriteString("end"[:below(4)])
		r := readers[below(len(readers))](strings.NewReader(text.String()))
		var got strings.Builder
		for block, err := range forkjoin.StreamReader(t.Context(), r, ';', sameBlock, forkjoin.Grain(size), on) {
			require.NoError(t, err)
			require.NotEmpty(t, block)
			got.Write(block)
			require.True(t, block[len(block)-1] == ';' || got.Len() == text.Len())
			require.True(t, len(block) <= size || max(longest, 4) > size)
		}
		require.Equal(t, text.String(), got.String())
	})
}

func TestAReadErrorFollowsTheWholeRecordsBeforeIt(t *testing.T) {
	failing := func() io.Reader { return io.MultiReader(strings.NewReader("a\nb\nhalf"), iotest.ErrReader(errBoom)) }
	var got []byte
	var last error
	for block, err := range forkjoin.StreamReader(t.Context(), failing(), '\n', sameBlock) {
		got, last = append(got, block...), err
	}
	require.Equal(t, "a\nb\n", string(got))
	require.Equal(t, errBoom, last)

	n, err := countBytes(t.Context(), failing())
	require.Equal(t, errBoom, err)
	require.Zero(t, n)
	_, err = countBytes(t.Context(), iotest.ErrReader(nil))
	require.Equal(t, io.ErrNoProgress, err)
}

type endlessLines struct{}

func (endlessLines) Read(p []byte) (int, error) {
	p[len(p)-1] = '\n'
	return len(p), nil
}

func TestFoldReaderStopsAtItsBodysError(t *testing.T) {
	atEachWidth(t, func(t *testing.T, on forkjoin.Option) {
		n, err := forkjoin.FoldReader(t.Context(), endlessLines{}, '\n', func() int { return 0 }, func(n int, _ []byte) (int, error) {
			if n == 10 {
				return n, errBoom
			}
			return n + 1, nil
		}, plus, on, forkjoin.KeepGoing())
		require.Equal(t, errBoom, err)
		require.Zero(t, n)
	})
}

func TestFoldReaderReusesItsBuffersAndGrowsOneInLinearSpace(t *testing.T) {
	allocatedFor := func(r io.Reader, length int) int {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		n, err := countBytes(t.Context(), r, onPool(t, 2))
		runtime.ReadMemStats(&after)
		require.NoError(t, err)
		require.Equal(t, length, n)
		return int(after.TotalAlloc - before.TotalAlloc)
	}
	require.Less(t, allocatedFor(io.LimitReader(endlessLines{}, 256<<20), 256<<20), 8<<20)
	oneRecord := make([]byte, 16<<20)
	require.Less(t, allocatedFor(bytes.NewReader(oneRecord), len(oneRecord)), 5*len(oneRecord))
}
