package main

import (
	"os/exec"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/magpie/magpie/internal/bench/peers/runner"
	"github.com/magpie/magpie/internal/sort/numsort/vector"
)

var goPeers = []string{
	"github.com/alitto/pond/v2",
	"github.com/destel/rill",
	"github.com/panjf2000/ants/v2",
	"github.com/sourcegraph/conc",
	"github.com/jfcg/sorty/v2",
	"golang.org/x/sync",
}

// peerVersions returns, by name, the versions of the Go peers, GNU sort and the runners that have run.
func peerVersions() map[string]string {
	versions := map[string]string{"Magpie's vector code": vector.Level.String()}
	for _, peer := range runner.All {
		if peer.Version() != "" {
			versions[peer.Name] = peer.Version()
		}
	}
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range build.Deps {
			if slices.Contains(goPeers, module.Path) {
				versions[module.Path] = module.Version
			}
		}
	}
	if output, err := exec.Command("sort", "--version").Output(); err == nil {
		versions["sort"], _, _ = strings.Cut(string(output), "\n")
	}
	return versions
}
