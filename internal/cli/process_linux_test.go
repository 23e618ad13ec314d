package cli

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"
)

// shell returns a script that runs in a directory of its own, which holds a file "f". In it, $magpie is the command.
func shell(t *testing.T, f, script string) *exec.Cmd {
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir = t.TempDir()
	cmd.Env = append(os.Environ(), beMagpie+"=1", "magpie="+self, "GORACE=atexit_sleep_ms=0", "LC_ALL=C")
	require.NoError(t, os.WriteFile(cmd.Dir+"/f", []byte(f), 0o600))
	return cmd
}

func TestSortInAShell(t *testing.T) {
	large := strings.Repeat("b\na\n", 100_000)
	for _, tc := range []struct{ name, f, script, want string }{
		{"output to /dev/stdout", "b\na\n", `"$magpie" sort -o /dev/stdout f`, "a\nb\n"},
		{"/dev/stdout keeps its position", "b\na\n", `{ echo 1; "$magpie" sort -o /dev/stdout f; echo 2; } >log; cat log`, "1\na\nb\n2\n"},
		{"a closed pipe ends quietly", large, `"$magpie" sort f | head -n 1`, "a\n"},
		{"a full device is an error", "b\na\n", `"$magpie" sort f >/dev/full; echo $?`,
			"magpie sort: cannot write the output: no space left on device\n2\n"},
		{"a full disk leaves the file whole", large, `cp f g; ulimit -f 8; "$magpie" sort -o f f; echo $?; cmp f g; ls -A`,
			"magpie sort: cannot write f: file too large\n2\nf\ng\n"},
		{"-c exits with 1 on disorder", "b\na\n", `"$magpie" sort -cr f; echo $?; "$magpie" sort -c f; echo $?`, "0\nmagpie sort: f:2: disorder: a\n1\n"},
		{"a bad number gives no output", "1\nn/a\n", `"$magpie" sort -n f; echo $?`,
			"magpie sort: f:2: \"n/a\" is not a number (drop -n to sort as text)\n2\n"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			out, err := shell(t, tc.f, tc.script).CombinedOutput()
			require.NoError(t, err, string(out))
			require.Equal(t, tc.want, string(out))
		})
	}
}

func TestProgressShowsOnATerminalAndCtrlCLeavesTheFileWhole(t *testing.T) {
	screen, terminal, err := pty.Open()
	if err != nil {
		t.Skip("no terminals here:", err)
	}
	defer screen.Close()
	cmd := shell(t, "b\na\n", `exec "$magpie" sort -o f f -`)
	cmd.Stderr = terminal
	stdin, err := cmd.StdinPipe() // left open, so that the sort waits in a read
	require.NoError(t, err)
	defer stdin.Close()
	require.NoError(t, cmd.Start())
	require.NoError(t, terminal.Close())

	frames := bufio.NewReader(screen)
	for frame := ""; !strings.Contains(frame, "read 2 lines, 4 B"); {
		frame, err = frames.ReadString('\r')
		require.NoError(t, err)
	}
	require.NoError(t, cmd.Process.Signal(os.Interrupt))
	rest, _ := io.ReadAll(frames) // ends with an error when the terminal closes
	require.EqualError(t, cmd.Wait(), "exit status 130")
	require.Regexp(t, `\r +\r$`, string(rest), "the bar is wiped")
	require.False(t, bytes.ContainsRune(rest, '\n'))

	left, err := os.ReadDir(cmd.Dir)
	require.NoError(t, err)
	require.Len(t, left, 1)
	text, err := os.ReadFile(cmd.Dir + "/f")
	require.NoError(t, err)
	require.Equal(t, "b\na\n", string(text))
}
