package contest

import (
	"fmt"
	"os/exec"
)

// startBusyProcess starts a process that keeps one core busy until stop is called or this process ends.
func startBusyProcess() (stop func(), err error) {
	spinner := exec.Command("sh", "-c", `while kill -0 "$PPID"; do :; done`)
	if err := spinner.Start(); err != nil {
		return nil, fmt.Errorf("starting the busy process: %w", err)
	}
	return func() {
		_ = spinner.Process.Kill()
		_ = spinner.Wait() // reports the kill
	}, nil
}
