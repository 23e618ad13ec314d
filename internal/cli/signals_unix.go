//go:build unix

package cli

import (
	"os"

	"golang.org/x/sys/unix"
)

// fatalSignals returns the signals that end a Go program; it takes no action on the others, such as SIGUSR1.
// Those that stand for a crash are caught only when another process sends them.
func fatalSignals() (signals []os.Signal) {
	for _, name := range []string{"HUP", "INT", "QUIT", "TERM", "ABRT", "ILL", "TRAP", "BUS", "FPE", "SEGV", "SYS", "STKFLT", "EMT"} {
		if number := unix.SignalNum("SIG" + name); number != 0 { // no system has them all
			signals = append(signals, number)
		}
	}
	return signals
}
