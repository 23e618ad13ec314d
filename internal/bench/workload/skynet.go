package workload

import (
	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/bench/rival"
)

// Skynet sums the indexes of the 10^depth leaves of a 10-way tree, for depth ≤ 9.
func Skynet(depth int) Instance {
	leaves := int64(1)
	for range depth {
		leaves *= 10
	}
	return instanceOf(leaves*(leaves-1)/2, actors{0, 1, leaves}, skynetSerial, skynetParallel, skynetRival)
}

// actors are count siblings, each above the same number of leaves, the lowest of which is first.
type actors struct{ first, count, leaves int64 }

func (s actors) isLeaf() bool { return s.count == 1 && s.leaves == 1 }

// split halves the siblings, or the children of a single one.
func (s actors) split() (low, high actors) {
	if s.count == 1 {
		s.count, s.leaves = 10, s.leaves/10
	}
	half := s.count >> 1
	return actors{s.first, half, s.leaves}, actors{s.first + half*s.leaves, s.count - half, s.leaves}
}

func skynetSerial(s actors) int64 {
	if s.isLeaf() {
		return s.first
	}
	low, high := s.split()
	return skynetSerial(low) + skynetSerial(high)
}

func skynetParallel(w *forkjoin.Worker, s actors) int64 {
	if s.isLeaf() {
		return s.first
	}
	low, high := s.split()
	a, b := forkjoin.Join(w, skynetParallel, low, high)
	return a + b
}

func skynetRival(w *rival.Worker, s actors) int64 {
	if s.isLeaf() {
		return s.first
	}
	low, high := s.split()
	a, b := rival.Join(w, skynetRival, low, high)
	return a + b
}
