package runner

// OpenMP is the peer for short loops that run back to back. Its requests are
// "for ITEMS ROUNDS REPEATS" and "fold ITEMS ROUNDS REPEATS".
var OpenMP = &Peer{Name: "OpenMP", recipe: recipe{
	sources: []string{"openmp", "cxx"},
	probes:  [][]string{{"g++", "--version"}},
	install: "apt-get install g++",
	build:   []string{"g++", "-std=c++20", "-O3", "-march=native", "-DNDEBUG", "-fopenmp", "-o", "runner", "main.cpp"},
	run:     runBinary,
}}
