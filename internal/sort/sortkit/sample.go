package sortkit

import (
	"math"
	"math/bits"

	"github.com/magpie/magpie/internal/sched/shim"
)

// Sample fills sample from xs, which must be no shorter. Each pick lies at a
// scrambled index in its own section, so a periodic input cannot skew the sample.
// Unlike those of [Pick] they are always the same, and so is the result of a sort.
func Sample[E any](sample, xs []E) {
	section := len(xs) / len(sample)
	for i := range sample {
		h := uint64(i+len(xs)) * 0x9e3779b97f4a7c15
		h = (h ^ h>>32) * 0xd6e8feb86659fd93
		offset, _ := bits.Mul64(h, uint64(section))
		sample[i] = xs[i*section+int(offset)]
	}
}

// SampleSize returns how many of n items a selection should sample. A larger
// sample brackets a rank more tightly, but is gathered by one worker.
func SampleSize(n int) int { return int(math.Sqrt(float64(n))) | 1 }

// Pick returns a random index in the i-th of size equal sections of n items, so
// picks ascend with i and no input can be made to mislead them.
func Pick(n, size, i int) int {
	section := n / size
	return i*section + shim.IntN(section)
}

// Bracket returns the ranks in a sample that lie the given number of standard
// deviations below and above the one that stands for rank k among n items.
func Bracket(n, size, k int, deviations float64) (below, above int) {
	share := (float64(k) + 0.5) / float64(n)
	at := min(int(share*float64(size)), size-1)
	gap := int(deviations * math.Sqrt(1+float64(size)*share*(1-share)))
	return max(at-gap, 0), min(at+gap, size-1)
}

// PivotRank returns the rank in a sample at which to split n items in search of rank k.
// It lies a little past k towards the middle, so that k is likely to be on the
// shorter side, and near its end. Two splits then leave only the items near k.
func PivotRank(n, size, k int) int {
	below, above := Bracket(n, size, k, pivotDeviations)
	return min(max(below, size/2), above)
}

// Shrank reports whether part is at most three quarters of whole. Passes that each
// shrink their input so much take linear time in all.
func Shrank(part, whole int) bool { return part <= whole-whole/4 }
