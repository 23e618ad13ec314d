package runner

import (
	"os"
	"path/filepath"
)

// Taskflow is the peer for task graphs.
var Taskflow = &Peer{Name: "Taskflow", recipe: taskflowRecipe()}

func taskflowRecipe() recipe {
	cache, _ := os.UserCacheDir() // Build reports the error
	prefix := filepath.Join(cache, "magpie-peers", "taskflow")
	include := filepath.Join(prefix, "include")
	return recipe{
		sources: []string{"taskflow"},
		probes:  [][]string{{"g++", "--version"}, {"grep", "define TF_VERSION", filepath.Join(include, "taskflow", "taskflow.hpp")}},
		install: "apt-get install g++; micromamba create -p " + prefix + " -c conda-forge taskflow",
		build:   []string{"g++", "-std=c++20", "-O3", "-march=native", "-DNDEBUG", "-I", include, "-o", "runner", "main.cpp", "-pthread"},
		run:     runBinary,
	}
}
