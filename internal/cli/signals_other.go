//go:build !unix

package cli

import (
	"os"
	"syscall"
)

// fatalSignals returns the signals that end a Go program. Windows sends SIGTERM when the console closes.
func fatalSignals() []os.Signal { return []os.Signal{os.Interrupt, syscall.SIGTERM} }
