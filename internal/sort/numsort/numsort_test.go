package numsort

import (
	"math"
	"os/exec"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/internal/bench/sortinput"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// The sorts' results are tested through package forkjoin. These tests are for
// what cannot be seen from there.

func TestAdversaryCannotForceManyPasses(t *testing.T) {
	p := whole(sortinput.Numbers[uint64]()[0].Make(sortkit.MinBlock-1, 1))
	passes := 0
	for ; len(p.xs) > 200; passes++ {
		// Put the least items wherever the pivot is sampled.
		slices.Sort(p.xs)
		step := len(p.xs) / 9
		for i := range 9 {
			p.xs[i], p.xs[step/2+i*step] = p.xs[step/2+i*step], p.xs[i]
		}
		left, right := p.split()
		if passes == 0 {
			require.Less(t, len(left.xs), 9, "the adversary no longer knows the sample")
		}
		if p = right; len(left.xs) > len(right.xs) {
			p = left
		}
	}
	require.LessOrEqual(t, passes, 2*64)
}

func TestHalvingSplitsAnyRangeStrictly(t *testing.T) {
	for lo := math.MinInt8; lo < math.MaxInt8; lo++ {
		for hi := lo + 1; hi <= math.MaxInt8; hi++ {
			pivot := int(part[int8]{lo: int8(lo), hi: int8(hi), unlucky: true}.pivot(0))
			if pivot != lo+(hi-lo)/2+1 {
				t.Fatalf("%d…%d is split at %d", lo, hi, pivot)
			}
		}
	}
}

// A copy compiled there is several times slower; see byKind.
func TestKernelsAreNotCompiledInTheUsersPackage(t *testing.T) {
	listing, err := exec.Command("go", "build", "-gcflags=-S", "../../../forkjoin/testdata/user").CombinedOutput()
	require.NoError(t, err, "%s", listing)
	compiled := func(name string) bool {
		return regexp.MustCompile(`numsort\.` + name + `\[.* STEXT`).Match(listing)
	}
	require.True(t, compiled("encodeKeys"), "the listing no longer shows instantiations")
	require.False(t, compiled("partitionScalar"))
}
