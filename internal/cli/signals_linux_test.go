package cli

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// startWaiting starts a sort of standard input into f, and returns once it reads, and so has its signal handlers.
func startWaiting(t *testing.T, prelude string) (*exec.Cmd, io.Closer) {
	cmd := shell(t, "old\n", prelude+`exec "$magpie" sort -u -o f`)
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	_, err = io.WriteString(stdin, strings.Repeat("new\n", 1<<15)) // more than a new pipe holds
	require.NoError(t, err)
	return cmd, stdin
}

func contents(t *testing.T, path ...string) string {
	text, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(text)
}

func TestEveryFatalSignalIsCaught(t *testing.T) {
	for _, sig := range []syscall.Signal{
		syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGILL, syscall.SIGTRAP, syscall.SIGABRT,
		syscall.SIGBUS, syscall.SIGFPE, syscall.SIGSEGV, syscall.SIGTERM, syscall.SIGSTKFLT, syscall.SIGSYS,
	} {
		if signal.Ignored(sig) {
			continue // the command would inherit that
		}
		cmd, _ := startWaiting(t, "")
		require.NoError(t, cmd.Process.Signal(sig))
		require.EqualError(t, cmd.Wait(), "exit status 130", sig)
		require.Equal(t, "old\n", contents(t, cmd.Dir, "f"))
	}
}

func TestIgnoredSignalsStayIgnored(t *testing.T) {
	const firstRealTime = syscall.Signal(34)
	cmd, stdin := startWaiting(t, `trap "" HUP INT; `)
	for _, sig := range []syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGUSR1, syscall.SIGALRM, firstRealTime, firstRealTime + 1} {
		require.NoError(t, cmd.Process.Signal(sig))
	}
	require.NoError(t, stdin.Close())
	require.NoError(t, cmd.Wait())
	require.Equal(t, "new\n", contents(t, cmd.Dir, "f"))
}

func TestSignalsDuringTheWriteLeaveAWholeFile(t *testing.T) {
	lines := make([]string, 2000)
	for i := range lines {
		lines[i] = fmt.Sprintf("%04d%s\n", i, strings.Repeat("x", 4000))
	}
	sorted := strings.Join(lines, "")
	slices.Reverse(lines)
	old := strings.Join(lines, "")

	for _, state := range []string{"partial", "complete"} {
		for _, sig := range []syscall.Signal{syscall.SIGQUIT, syscall.SIGKILL} {
			cmd := shell(t, old, `ln f twin; exec "$magpie" sort -o f f`)
			drafts := func(state string) []string {
				paths, _ := filepath.Glob(filepath.Join(cmd.Dir, "f.magpie-"+state+"*"))
				return paths
			}
			require.NoError(t, cmd.Start())
			ended := make(chan error, 1)
			go func() { ended <- cmd.Wait() }()
			for due := false; len(ended) == 0; runtime.Gosched() {
				if due = due || len(drafts(state)) > 0; due {
					_ = cmd.Process.Signal(sig) // again and again, like an impatient user
				}
			}
			got := contents(t, cmd.Dir, "twin")
			if sig != syscall.SIGKILL {
				require.Empty(t, drafts(""))
			} else if spares := drafts("complete"); len(spares) > 0 {
				got = contents(t, spares[0])
			}
			require.True(t, got == old || got == sorted, "%v at the %s draft", sig, state)
		}
	}
}
