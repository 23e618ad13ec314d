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
	sources []string   // directories under src, which are copied into one
	probes  [][]string // commands that succeed if the peer is installed
	install string
	build   []string // run in a copy of the source
	run     func(dir, workers string) []string
}

var rayonRecipe = recipe{
	sources: []string{"rayon"},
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
	sources: []string{"tbb", "cxx"},
	probes:  [][]string{{"g++", "--version"}, {"pkg-config", "--modversion", "tbb", "libcrypto"}},
	install: "apt-get install g++ libtbb-dev libssl-dev pkg-config",
	build: []string{"g++", "-std=c++20", "-O3", "-march=native", "-DNDEBUG", "-o", "runner", "main.cpp",
		"-ltbb", "-lcrypto", "-pthread"},
	run: runBinary,
}

var ips4oRecipe = recipe{
	sources: []string{"sorters", "cxx"},
	probes:  [][]string{{"g++", "--version"}, {"dpkg-query", "--show", "libips4o-dev"}},
	install: "apt-get install g++ libips4o-dev",
	build:   []string{"g++", "-std=c++20", "-O3", "-march=native", "-DNDEBUG", "-fopenmp", "-o", "runner", "main.cpp", "-latomic"},
	run:     runBinary,
}

var vqsortRecipe = recipe{
	sources: []string{"sorters", "cxx"},
	probes:  [][]string{{"g++", "--version"}, {"pkg-config", "--atleast-version=1.1", "libhwy-contrib"}, {"pkg-config", "--variable=libdir", "libhwy-contrib"}},
	install: "micromamba create -p DIR -c conda-forge libhwy, and add DIR/lib/pkgconfig to PKG_CONFIG_PATH",
	build: []string{"sh", "-c", "g++ -std=c++20 -O3 -march=native -DNDEBUG -DVQSORT -o runner main.cpp " +
		"$(pkg-config --cflags --libs libhwy-contrib libhwy) -Wl,-rpath,$(pkg-config --variable=libdir libhwy-contrib)"},
	run: runBinary,
}

func runBinary(dir, workers string) []string { return []string{filepath.Join(dir, "runner"), workers} }

var javaRecipe = recipe{
	sources: []string{"java"},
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
	key, err := p.buildKey(ctx)
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	cache = filepath.Join(cache, "magpie-peers")
	dir := filepath.Join(cache, p.recipe.sources[0]+"-"+key)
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
	for _, name := range p.recipe.sources {
		source, err := fs.Sub(sources, "src/"+name)
		if err != nil {
			return "", err
		}
		if err := os.CopyFS(scratch, source); err != nil {
			return "", err
		}
	}
	fmt.Fprintf(os.Stderr, "building the %s runner in %s\n", p.Name, dir)
	build := exec.CommandContext(ctx, p.recipe.build[0], p.recipe.build[1:]...)
	build.Dir = scratch
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the %s runner: %w\n%s", p.Name, err, output)
	}
	return dir, os.Rename(scratch, dir)
}

func (p *Peer) buildKey(ctx context.Context) (string, error) {
	key := sha256.New()
	fmt.Fprintln(key, p.recipe.build, measure.ThisMachine().CPU)
	for _, probe := range p.recipe.probes {
		version, err := exec.CommandContext(ctx, probe[0], probe[1:]...).Output()
		if err != nil {
			return "", &contest.Missing{Peer: p.Name, Install: p.recipe.install}
		}
		key.Write(version)
	}
	for _, name := range p.recipe.sources {
		err := fs.WalkDir(sources, "src/"+name, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			text, err := sources.ReadFile(path)
			key.Write(text)
			return err
		})
		if err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("%x", key.Sum(nil)[:8]), nil
}
