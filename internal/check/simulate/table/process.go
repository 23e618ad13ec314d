//go:build simulate

package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"

	"github.com/magpie/magpie/internal/check/simulate"
)

// Each run has a process of its own. The scheduler's globals outlast a run, so a
// row's figures would otherwise depend on which rows came before it.

// runVariable tells a process which run to make.
const runVariable = "MAGPIE_SIMULATE_RUN"

type runKey struct {
	row   string
	cores int
}

func runAfresh(key runKey) (report simulate.Report, _ error) {
	self, err := os.Executable()
	if err != nil {
		return report, err
	}
	child := exec.Command(self)
	child.Env, child.Stderr = append(os.Environ(), fmt.Sprintf("%s=%d %q", runVariable, key.cores, key.row)), os.Stderr
	text, err := child.Output()
	if err == nil {
		err = json.Unmarshal(text, &report)
	}
	return report, err
}

// serveOneRun returns only if this process was not started by runAfresh.
func serveOneRun() {
	var key runKey
	if _, err := fmt.Sscanf(os.Getenv(runVariable), "%d %q", &key.cores, &key.row); err != nil {
		return
	}
	r := rows[slices.IndexFunc(rows, func(r row) bool { return r.name == key.row })]
	report, err := simulate.Run(key.cores, r.program)
	if err != nil {
		log.Fatal(err)
	}
	if r.work != 0 && report.Work != r.work {
		log.Fatalf("did %v of work, not %v", report.Work, r.work)
	}
	if err := json.NewEncoder(os.Stdout).Encode(report); err != nil {
		log.Fatal(err)
	}
	os.Exit(0)
}
