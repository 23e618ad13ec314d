package main

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestWordsAreCountedAcrossBlocks(t *testing.T) {
	const copies = 50_000
	total, err := count(t.Context(), strings.NewReader(strings.Repeat("wren magpie\n magpie\tjay ", copies)+"last"))
	require.NoError(t, err)
	require.Equal(t, counts{"magpie": new(2 * copies), "wren": new(copies), "jay": new(copies), "last": new(1)}, total)
	require.Equal(t, []string{"magpie", "jay", "wren"}, total.top(3))
}

func TestReadErrorGivesNoCounts(t *testing.T) {
	total, err := count(t.Context(), io.MultiReader(strings.NewReader("a b "), iotest.ErrReader(io.ErrClosedPipe)))
	require.ErrorIs(t, err, io.ErrClosedPipe)
	require.Nil(t, total)
}
