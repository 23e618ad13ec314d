package runs

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/internal/sort/sortkit"
)

type placed struct{ key, place int }

func byKey(a, b placed) int   { return cmp.Compare(a.key, b.key) }
func byPlace(a, b placed) int { return cmp.Compare(a.place, b.place) }

// withStrays returns sorted items with many ties, a few of them then overwritten,
// alone or side by side.
func withStrays(r *rand.Rand) []placed {
	n := []int{2 + r.IntN(30), 300, sortkit.MaxWords}[r.IntN(41)/20]
	xs, values := make([]placed, n), 1+r.IntN(n)>>r.IntN(10)
	for i := range xs {
		xs[i] = placed{i * values / n, i}
	}
	for at, left := 0, r.IntN(3+n/20); left > 0; left-- {
		at = []int{r.IntN(n), r.IntN(n), (at + 1) % n, n - 1}[r.IntN(4)]
		xs[at].key = r.IntN(values+4) - 2
	}
	return xs
}

func TestMendSortsStablyOrMovesNothing(t *testing.T) {
	onlyLess := func(a, b placed) int { return -sortkit.One(a.key < b.key) }
	r, mended := rand.New(rand.NewPCG(1, 1)), 0
	const cases = 600
	for range cases {
		input := withStrays(r)
		sorted, keys := slices.Clone(input), make([]int, len(input))
		slices.SortStableFunc(sorted, byKey)
		for i, x := range input {
			keys[i] = x.key
		}
		for _, mend := range []func(xs []placed) bool{
			func(xs []placed) bool { return Mend(xs, xs, Func[placed](byKey), nil) },
			func(xs []placed) bool { return Mend(xs, xs, Func[placed](onlyLess), nil) },
			func(xs []placed) bool { return Mend(xs, keys, Natural[int]{}, nil) },
		} {
			xs, want := slices.Clone(input), input
			if mend(xs) {
				want, mended = sorted, mended+1
			}
			require.True(t, slices.Equal(want, xs), "%v", input[:min(len(input), 40)])
		}
	}
	require.Greater(t, mended, 2*cases, "of three times as many")
}

func TestMendKeepsEveryItemWhenTheComparatorLiesOrPanics(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 1000 {
		input := withStrays(r)
		xs, odds, panics := slices.Clone(input), 1+r.IntN(2*len(input)), r.IntN(4) == 0
		faulty := func(a, b placed) int {
			if r.IntN(odds) > 0 {
				return byKey(a, b)
			} else if panics {
				panic("fault")
			}
			return r.IntN(3) - 1
		}
		func() {
			defer func() { require.Contains(t, []any{nil, "fault"}, recover()) }()
			Mend(xs, xs, Func[placed](faulty), nil)
		}()
		slices.SortFunc(xs, byPlace)
		require.True(t, slices.Equal(input, xs))
	}
}

func TestMendGivesUpEarlyOnRandomInput(t *testing.T) {
	xs, calls := rand.New(rand.NewPCG(3, 3)).Perm(1000), 0
	require.False(t, Mend(xs, xs, Func[int](func(a, b int) int { calls++; return a - b }), nil))
	require.Less(t, calls, 100)
}
