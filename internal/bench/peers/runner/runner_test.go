package runner

import (
	"errors"
	"flag"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/internal/bench/peers/contest"
)

var external = flag.Bool("external", false, "build and test the runners in other languages")

func generate[E any](element func(r *rand.Rand) E) *Input {
	r := rand.New(rand.NewPCG(1, 2))
	xs := make([]E, 20_000)
	for i := range xs {
		xs[i] = element(r)
	}
	return NewInput(xs)
}

func integers[E ~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64]() *Input {
	return generate(func(r *rand.Rand) E { return E(r.Uint64()) })
}

func TestRunnersGiveTheKnownAnswers(t *testing.T) {
	if !*external {
		t.Skip("needs -external: the first build takes a minute")
	}
	pairs := generate(func(r *rand.Rand) struct{ K, V uint64 } { return struct{ K, V uint64 }{r.Uint64(), 1} })
	chunked := integers[uint64]()
	chunked.Chunk = 10
	for _, peer := range Runtimes {
		t.Run(peer.Name, func(t *testing.T) {
			if _, err := peer.Build(t.Context()); errors.As(err, new(*contest.Missing)) {
				t.Skip(err)
			}
			entries := []contest.Contestant{
				peer.Contestant("fib 20", 6765),
				peer.Contestant("tree 1000 2", 2*500_500),
				peer.Contestant("nqueens 8", 92),
				peer.Contestant("skynet 1000", 499_500),
				peer.Contestant("uts T1", 4_130_071),
				peer.Contestant("uts T3", 4_112_897),
				peer.Sort(pairs, UnstableBy),
			}
			for _, in := range []*Input{
				integers[int8](), integers[int16](), integers[int32](), integers[int64](),
				integers[uint8](), integers[uint16](), integers[uint32](), chunked,
				generate((*rand.Rand).Float32),
				generate(func(r *rand.Rand) float64 { return math.Log(r.NormFloat64()) }), // half are NaN
				generate(func(r *rand.Rand) string { return "a\n\xff b\x00c"[r.IntN(8):] }),
			} {
				entries = append(entries, peer.Sort(in, Unstable))
			}
			if peer != TBB {
				entries = append(entries, peer.Sort(pairs, StableBy), peer.Sort(pairs, ByKey))
			}
			for _, entry := range entries {
				took, err := entry.Timed()
				require.NoError(t, err)
				require.Positive(t, took)
			}
			_, err := peer.Contestant("fib 10", 54).Timed()
			require.ErrorContains(t, err, "gave 55, want 54")
			require.NotEmpty(t, peer.Version())
			require.NoError(t, peer.Stop())
		})
	}
}

func TestSortersSort(t *testing.T) {
	if !*external {
		t.Skip("needs -external: the first build takes a minute")
	}
	words := generate(func(r *rand.Rand) string { return "a\n\xff b\x00c"[r.IntN(8):] })
	for peer, inputs := range map[*Peer][]*Input{IPS4o: {integers[uint64](), words}, VQSort: {integers[uint64](), integers[int32]()}} {
		t.Run(peer.Name, func(t *testing.T) {
			if _, err := peer.Build(t.Context()); errors.As(err, new(*contest.Missing)) {
				t.Skip(err)
			}
			for _, in := range inputs {
				_, err := peer.Sort(in, Unstable).Timed()
				require.NoError(t, err)
			}
			require.NoError(t, peer.Stop())
		})
	}
}

func TestAbsentPeerIsNamedWithHowToInstallIt(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := TBB.Contestant("fib 10", 55).Timed()
	require.ErrorAs(t, err, new(*contest.Missing))
	require.ErrorContains(t, err, "oneTBB is not installed: apt-get install g++ libtbb-dev")
}
