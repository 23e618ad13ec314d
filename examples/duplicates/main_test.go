package main

import (
	"context"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/schollz/progressbar/v3"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestEqualFilesAreGrouped(t *testing.T) {
	large := strings.Repeat("x", 2*chunkSize)
	root := fstest.MapFS{}
	for path, text := range map[string]string{"a": "1", "b": "2", "dir/c": "1", "x": large + "1", "y": large + "2", "z": large + "1"} {
		root[path] = &fstest.MapFile{Data: []byte(text)}
	}
	paths, err := list(t.Context(), root)
	require.NoError(t, err)
	bar := progressbar.DefaultSilent(int64(len(paths)))
	groups, err := duplicates(t.Context(), root, paths, bar)
	require.NoError(t, err)
	require.Equal(t, [][]string{{"a", "dir/c"}, {"x", "z"}}, groups)
	require.True(t, bar.IsFinished())
}

func TestErrorOrInterruptGivesNoGroups(t *testing.T) {
	root := fstest.MapFS{"a": {}, "b": {}}
	groups, err := duplicates(t.Context(), root, []string{"a", "b", "gone"}, progressbar.DefaultSilent(3))
	require.ErrorIs(t, err, fs.ErrNotExist)
	require.Empty(t, groups)

	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	groups, err = duplicates(ctx, root, []string{"a", "b"}, progressbar.DefaultSilent(2))
	require.ErrorIs(t, err, context.Canceled)
	require.Empty(t, groups)
}
