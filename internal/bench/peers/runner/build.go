package runner

import (
	"context"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/magpie/magpie/internal/bench/measure"
	"github.com/magpie/magpie/internal/bench/peers/contest"
)

//go:embed src
var sources embed.FS

// A recipe says how to build and start one peer.
type recipe struct {
	source  string     // directory under src
	probes  [][]string // commands that succeed if the peer is installed
	install string
	build   []string // run in a copy of the source
	run     func(dir, workers string) []string
}

var rayonRecipe = recipe{
	source: "rayon",
	probes: [][]string{
		{"cargo", "--version"},
		{"dpkg-query", "--show", "librust-rayon-dev"},
		{"pkg-config", "--modversion", "libcrypto"},
	},
	install: "apt-get install cargo librust-rayon-dev libssl-dev pkg-config",
	build: []string{"cargo", "build", "--release", "--offline", "--target-dir", "target",
		"--config", `source.crates-io.replace-with="debian"`,
		"--config", `source.debian.directory="/usr/share/cargo/registry"`,
		"--config", `build.rustflags=["-C", "target-cpu=native"]`},
	run: func(dir, workers string) []string {
		return []string{filepath.Join(dir, "target", "release", "runner"), workers}
	},
}

var tbbRecipe = recipe{
	source:  "tbb",
	probes:  [][]string{{"g++", "--version"}, {"pkg-config", "--modversion", "tbb", "libcrypto"}},
	install: "apt-get install g++ libtbb-dev libssl-dev pkg-config",
	build: []string{"g++", "-std=c++20", "-O3", "-march=native", "-DNDEBUG", "-o", "runner", "main.cpp",
		"-ltbb", "-lcrypto", "-pthread"},
	run: func(dir, workers string) []string { return []string{filepath.Join(dir, "runner"), workers} },
}

var javaRecipe = recipe{
	source:  "java",
	probes:  [][]string{{"javac", "--version"}},
	install: "apt-get install default-jdk-headless (17 or later)",
	build:   []string{"javac", "Runner.java", "Workloads.java", "Sorts.java"},
	run: func(dir, workers string) []string {
		// The throughput collector, on a heap that never grows or faults. Without
		// UseCondCardMark, the workers' deques falsely share the collector's card table.
		return []string{"java", "-XX:+UseParallelGC", "-XX:+UseCondCardMark", "-XX:+AlwaysPreTouch",
			"-Xms2g", "-Xmx2g", "-Xss256m",
			"-Djava.util.concurrent.ForkJoinPool.common.parallelism=" + workers, "-cp", dir, "Runner", workers}
	},
}

// Build compiles the peer into the user's cache directory, unless the same source,
// tools and CPU have been built for already, and returns the directory.
// The error is a *contest.Missing if the peer is not installed.
func (p *Peer) Build(ctx context.Context) (string, error) {
	source, err := fs.Sub(sources, "src/"+p.recipe.source)
	if err != nil {
		return "", err
	}
	key, err := p.buildKey(ctx, source)
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	cache = filepath.Join(cache, "magpie-peers")
	dir := filepath.Join(cache, p.recipe.source+"-"+key)
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	if err := os.MkdirAll(cache, 0o755); err != nil {
		return "", err
	}
	// An interrupted build must not look finished, so it gets its name last.
	scratch, err := os.MkdirTemp(cache, "building-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	if err := os.CopyFS(scratch, source); err != nil {
		return "", err
	}
	fmt.Fprintf(os.Stderr, "building the %s runner in %s\n", p.Name, dir)
	build := exec.CommandContext(ctx, p.recipe.build[0], p.recipe.build[1:]...)
	build.Dir = scratch
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the %s runner: %w\n%s", p.Name, err, output)
	}
	return dir, os.Rename(scratch, dir)
}

func (p *Peer) buildKey(ctx context.Context, source fs.FS) (string, error) {
	key := sha256.New()
	fmt.Fprintln(key, p.recipe.build, measure.ThisMachine().CPU)
	for _, probe := range p.recipe.probes {
		version, err := exec.CommandContext(ctx, probe[0], probe[1:]...).Output()
		if err != nil {
			return "", &contest.Missing{Peer: p.Name, Install: p.recipe.install}
		}
		key.Write(version)
	}
	err := fs.WalkDir(source, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(source, path)
		key.Write(text)
		return err
	})
	return fmt.Sprintf("%x", key.Sum(nil)[:8]), err
}
