package sortkit

import (
	"math"

	"github.com/magpie/magpie/internal/sched/shim"
)

// SampleSize returns how many of n items a selection should sample. A larger
// sample brackets a rank more tightly, but is gathered by one worker.
func SampleSize(n int) int { return int(math.Sqrt(float64(n))) | 1 }

// Pick returns a random index in the i-th of size equal stretches of n items, so
// picks ascend with i and no input can be made to mislead them.
func Pick(n, size, i int) int {
	stretch := n / size
	return i*stretch + shim.IntN(stretch)
}

// Bracket returns the rank in a sample that stands for rank k among n items, and
// ranks below and above it that are the given number of standard deviations away.
func Bracket(n, size, k int, deviations float64) (below, at, above int) {
	share := (float64(k) + 0.5) / float64(n)
	at = min(int(share*float64(size)), size-1)
	gap := int(deviations * math.Sqrt(1+float64(size)*share*(1-share)))
	return max(at-gap, 0), at, min(at+gap, size-1)
}
