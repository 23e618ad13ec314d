package main

import (
	"os/exec"
	"regexp"
	"runtime/debug"
	"strings"

	"github.com/magpie/magpie/internal/bench/peers/report"
	"github.com/magpie/magpie/internal/bench/peers/runner"
	"github.com/magpie/magpie/internal/sort/numsort/vector"
)

// peerVersions returns, by name, the versions of GNU sort, the runners that have run, and the Go peers in record.
func peerVersions(record *report.Record) map[string]string {
	versions := map[string]string{"Magpie's vector code": vector.Level.String()}
	for _, peer := range runner.All {
		if peer.Version() != "" {
			versions[peer.Name] = peer.Version()
		}
	}
	for _, rows := range record.Results {
		for _, result := range rows {
			for _, score := range result {
				if version, ok := moduleVersion(report.Library(score.Name)); ok {
					versions[report.Library(score.Name)] = version
				}
			}
		}
	}
	if output, err := exec.Command("sort", "--version").Output(); err == nil {
		if version := regexp.MustCompile(`\(GNU coreutils\) (\S+)`).FindSubmatch(output); version != nil {
			versions[gnuSort] = string(version[1])
		}
	}
	return versions
}

var majorVersion = regexp.MustCompile(`/v\d+$`)

// moduleVersion returns the version of the linked module whose path ends in the library's name.
func moduleVersion(library string) (string, bool) {
	if library == "errgroup" || library == "semaphore" {
		library = "x/sync"
	}
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range build.Deps {
			if strings.HasSuffix(majorVersion.ReplaceAllString(module.Path, ""), "/"+library) {
				return module.Version, true
			}
		}
	}
	return "", false
}
