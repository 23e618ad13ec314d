package linesort

import (
	"math"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOutputFileHoldsNoSpaceBeyondItsEnd(t *testing.T) {
	long := strings.Repeat(" ", pieceSize)
	for _, tc := range []struct {
		config      Config
		input, want string
	}{
		{Config{Order: by(false, false)}, long + "b\r\na\r\n", long + "b\na\n"},
		{Config{Order: by(false, false), Unique: true}, long + "\n" + long + "\n", long + "\n"},
		{Config{Order: by(true, false)}, "1\n" + long + "\n", "1\n"},
		{Config{Order: by(false, false), Header: 1}, long + "\n", long + "\n"},
	} {
		tc.config.Files, tc.config.MaxMemory = []string{tempFile(t, tc.input)}, math.MaxInt32
		if tc.config.Header > 0 {
			tc.config.Files = append(tc.config.Files, tc.config.Files[0])
		}
		sorted, err := Sort(t.Context(), tc.config)
		require.NoError(t, err)
		out, err := os.OpenFile(tempFile(t, "kept\n"), os.O_WRONLY|os.O_APPEND, 0)
		require.NoError(t, err)
		require.NoError(t, sorted.Write(t.Context(), out))
		require.NoError(t, out.Close())

		got, err := os.ReadFile(out.Name())
		require.NoError(t, err)
		require.True(t, string(got) == "kept\n"+tc.want)
		var stat syscall.Stat_t
		require.NoError(t, syscall.Stat(out.Name(), &stat))
		require.Less(t, 512*stat.Blocks, stat.Size+pieceSize/2)
	}
}
