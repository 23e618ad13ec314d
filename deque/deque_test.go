package deque

import (
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"weak"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/magpie/magpie/internal/check/seeded"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// nearWrap returns an empty deque whose indexes wrap after the given number of pushes.
func nearWrap[T any](pushes uint64) (*Owner[T], Thief[T]) { return startingAt[T](-pushes) }

func startingAt[T any](index uint64) (*Owner[T], Thief[T]) {
	o, th := New[T]()
	o.cells.StartAt(index)
	return o, th
}

func TestBehavesLikeASliceAcrossResizesAndIndexWrap(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		o, th := startingAt[int](rapid.SampledFrom([]uint64{0, math.MaxInt64 - 100, math.MaxUint64 - 100}).Draw(t, "start"))
		var model []int
		next, burst := 0, rapid.IntRange(1, 700)
		t.Repeat(map[string]func(*rapid.T){
			"push": func(t *rapid.T) {
				for range burst.Draw(t, "n") {
					next++
					o.Push(next)
					model = append(model, next)
				}
			},
			"pop": func(t *rapid.T) {
				for range min(burst.Draw(t, "n"), len(model)) {
					if v, ok := o.Pop(); !ok || v != model[len(model)-1] {
						t.Fatalf("popped %d, %t; want %d", v, ok, model[len(model)-1])
					}
					model = model[:len(model)-1]
				}
			},
			"steal": func(t *rapid.T) {
				for range min(burst.Draw(t, "n"), len(model)) {
					if v, outcome := th.Steal(); outcome != Stolen || v != model[0] {
						t.Fatalf("stole %d, %d; want %d", v, outcome, model[0])
					}
					model = model[1:]
				}
			},
			"": func(t *rapid.T) {
				require.Equal(t, len(model), th.Len())
				if len(model) == 0 {
					_, ok := o.Pop()
					require.False(t, ok)
					_, outcome := th.Steal()
					require.Equal(t, Empty, outcome)
				}
			},
		})
	})
}

func TestEachElementIsTakenOnceUnderThieves(t *testing.T) {
	const total, thieves = 60_000, 3
	o, th := nearWrap[*int](total / 2)
	taken := make([][]int, thieves+1)
	var done atomic.Bool
	var wg sync.WaitGroup
	for i := range thieves {
		wg.Go(func() {
			for !done.Load() {
				if v, outcome := th.Steal(); outcome == Stolen {
					taken[i] = append(taken[i], *v)
				} else {
					runtime.Gosched()
				}
			}
		})
	}
	for next, round := 0, 0; next < total; round++ {
		for range min([]int{1, 1, 2, 1, 3, 900}[round%6], total-next) {
			o.Push(new(next))
			next++
		}
		for v, ok := o.Pop(); ok; v, ok = o.Pop() {
			taken[thieves] = append(taken[thieves], *v)
		}
	}
	done.Store(true)
	wg.Wait()

	all := slices.Sorted(slices.Values(slices.Concat(taken...)))
	require.Len(t, all, total)
	for i, v := range all {
		if v != i {
			require.Equal(t, i, v)
		}
	}
}

func TestTakenElementsCanBeCollected(t *testing.T) {
	o, th := New[*[64]byte]()
	var all []weak.Pointer[[64]byte]
	for range 100 {
		v := new([64]byte)
		all = append(all, weak.Make(v))
		o.Push(v)
	}
	for range 40 {
		o.Pop()
	}
	for range 59 {
		th.Steal()
	}
	runtime.GC()
	for i, p := range all {
		require.Equal(t, i == 59, p.Value() != nil, "element %d", i)
	}
	runtime.KeepAlive(o)
}

func TestMemoryIsGivenBackAfterABurst(t *testing.T) {
	heap := func() int64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return int64(m.HeapAlloc)
	}
	for name, take := range map[string]func(*Owner[int]){
		"popped": func(o *Owner[int]) { o.Pop() },
		"stolen": func(o *Owner[int]) { o.Thief().Steal() },
	} {
		var o Owner[int]
		before := heap()
		for i := range 100_000 {
			o.Push(i)
		}
		require.Greater(t, heap()-before, int64(1<<20), name)
		for o.Len() > 0 {
			take(&o)
		}
		o.Push(0)
		require.Less(t, heap()-before, int64(64<<10), name)
		runtime.KeepAlive(&o)
	}
}

func TestSteadyUseDoesNotAllocate(t *testing.T) {
	o, th := New[int]()
	require.Zero(t, testing.AllocsPerRun(5, func() {
		for i := range 1000 {
			o.Push(i)
			o.Push(i)
			o.Pop()
			th.Steal()
		}
	}))
}
