package simulate

import (
	"runtime"
	"sync"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

// Threads of a failed run stay parked for good.
func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("github.com/magpie/magpie/internal/check/simulate.(*machine).resume.func1"))
}

func run(t *testing.T, cores int, program func()) Report {
	t.Helper()
	report, err := Run(cores, program)
	require.NoError(t, err)
	return report
}

// together runs n goroutines and waits for them.
func together(n int, each func(i int)) func() {
	return func() {
		var all WaitGroup
		for i := range n {
			all.Go(func() { each(i) })
		}
		all.Wait()
	}
}

func requireAbout(t *testing.T, want, got time.Duration) {
	t.Helper()
	require.InEpsilon(t, float64(want), float64(got), 0.02, "want about %v, got %v", want, got)
}

const repeats = 5000

func writeOften(word *int64) {
	for range repeats {
		Write(unsafe.Pointer(word))
	}
}

func TestIndependentWorkScalesAndTheReportSaysWhenItBegan(t *testing.T) {
	const cores = 64
	r := run(t, cores, func() {
		for range cores - 1 {
			Go(func() { Work(time.Millisecond) })
		}
		Work(time.Millisecond)
	})
	require.Equal(t, (cores-1)*goCost+time.Millisecond, r.Elapsed)
	require.InEpsilon(t, cores, r.Speedup(), 0.02)
	require.Equal(t, cores/2*goCost+wakeDelay, r.HalfBusy)
	require.Equal(t, (cores-1)*goCost+wakeDelay, r.AllBusy)
	require.Empty(t, r.Stalls)

	r = run(t, 2, func() { Work(1) })
	require.Equal(t, []time.Duration{0, Never}, []time.Duration{r.HalfBusy, r.AllBusy})
}

func TestASharedCounterTakesOneFetchAWriteHoweverManyCores(t *testing.T) {
	for _, cores := range []int{4, 32} {
		counter := new(int64)
		r := run(t, cores+1, together(cores, func(int) { writeOften(counter) }))
		requireAbout(t, time.Duration(cores)*repeats*fetchCost, r.Elapsed)
		require.Regexp(t, `^simulate/simulate_test.go:\d+$`, r.Stalls[0].Line)
		requireAbout(t, r.Stalled, r.Stalls[0].Time)
	}
}

func TestCountersInOneLineAreAsSlowAsOneAndPaddingCuresIt(t *testing.T) {
	const cores = 8
	startAndEnd := cores*goCost + 2*wakeDelay
	packed, padded := new([cores]int64), new([cores][lineSize / 8]int64)
	r := run(t, cores+1, together(cores, func(i int) { writeOften(&packed[i]) }))
	requireAbout(t, cores*repeats*fetchCost, r.Elapsed)
	r = run(t, cores+1, together(cores, func(i int) { writeOften(&padded[i][0]) }))
	requireAbout(t, repeats*writeCost+startAndEnd, r.Elapsed)
}

func TestReadersShareALineButQueueForTheirFirstCopy(t *testing.T) {
	const readers = 100
	word := unsafe.Pointer(new(int64))
	var last time.Duration
	run(t, readers+1, func() {
		Write(word)
		together(readers, func(int) {
			self := active.current
			Work(time.Millisecond - self.now)
			for range repeats {
				Load(word)
			}
			last = max(last, self.now)
		})()
	})
	// One reader may have the core that wrote.
	require.InDelta(t, float64((readers-1)*readHold+fetchCost+(repeats-1)*loadCost), float64(last-time.Millisecond), float64(readHold))
}

func TestAContendedLockIsHandedOverInOrder(t *testing.T) {
	const cores, turns, held = 16, 200, time.Microsecond
	var lock Mutex
	var order []int
	r := run(t, cores+1, together(cores, func(i int) {
		for range turns {
			lock.Lock()
			order = append(order, i)
			Work(held)
			lock.Unlock()
		}
	}))
	requireAbout(t, cores*turns*(held+handoverCost), r.Elapsed)
	settled := order[10*cores : len(order)-10*cores]
	require.Equal(t, settled[:len(settled)-cores], settled[cores:])
}

func TestGOMAXPROCSIsAGlobalLock(t *testing.T) {
	const cores = 8
	r := run(t, cores, together(cores, func(int) {
		for range repeats {
			if GOMAXPROCS() != cores {
				panic("wrong count")
			}
		}
	}))
	requireAbout(t, cores*repeats*handoverCost, r.Elapsed)
}

func TestASpinnerSeesAWriteWithinAFewFetches(t *testing.T) {
	set := new(bool)
	r := run(t, 2, func() {
		Go(func() {
			Work(time.Millisecond)
			Write(unsafe.Pointer(set))
			*set = true
		})
		for Load(unsafe.Pointer(set)); !*set; {
			Load(unsafe.Pointer(set))
		}
	})
	require.InDelta(t, float64(goCost+wakeDelay+time.Millisecond+2*fetchCost), float64(r.Elapsed), float64(fetchCost))
}

func TestSleepersTakeTimeToWake(t *testing.T) {
	var lock Mutex
	cond, open := Cond{L: &lock}, false
	r := run(t, 4, func() {
		AfterFunc(time.Millisecond, func() {
			lock.Lock()
			open = true
			lock.Unlock()
			cond.Broadcast()
		})
		together(3, func(int) {
			lock.Lock()
			defer lock.Unlock()
			for !open {
				cond.Wait()
			}
		})()
	})
	// The timer's goroutine, the waiters and the program wake in turn.
	require.InDelta(t, float64(time.Millisecond+3*wakeDelay), float64(r.Elapsed), float64(2*time.Microsecond))
}

func TestATimerCanBeStoppedOrMovedUntilItFires(t *testing.T) {
	var fired []time.Duration
	var pending []bool
	run(t, 2, func() {
		timer := AfterFunc(time.Millisecond, func() { fired = append(fired, active.current.now.Truncate(time.Millisecond)) })
		pending = append(pending, timer.Stop(), timer.Reset(time.Millisecond), timer.Reset(2*time.Millisecond))
		Work(3 * time.Millisecond)
		pending = append(pending, timer.Stop())
	})
	require.Equal(t, []bool{true, false, true, false}, pending)
	require.Equal(t, []time.Duration{2 * time.Millisecond}, fired)
}

func TestMoreGoroutinesThanCoresTakeTurns(t *testing.T) {
	r := run(t, 4, together(32, func(int) { Work(time.Millisecond) }))
	require.InEpsilon(t, 4, r.Speedup(), 0.01)

	// The lock's waiter has the only core, which the holder needs.
	var lock Mutex
	run(t, 1, together(2, func(int) {
		lock.Lock()
		defer lock.Unlock()
		Work(wakeDelay)
		Gosched()
	}))
}

func TestFiguresDependOnNeitherAddressesNorCollections(t *testing.T) {
	var litter [][]byte
	program := func() {
		words := make([]*int64, 64)
		structs := make([]*[6]int64, 64) // their size is no multiple of a line
		for i := range words {
			words[i], structs[i] = new(int64), new([6]int64)
		}
		together(8, func(int) {
			for range 500 {
				Write(unsafe.Pointer(words[IntN(64)]))
				Write(unsafe.Pointer(&structs[IntN(64)][IntN(6)]))
			}
		})()
	}
	first := run(t, 8, program)
	for i := range 8 {
		litter = append(litter, make([]byte, 1+i), make([]byte, 48))
		runtime.GC()
		require.Equal(t, first, run(t, 8, program))
	}
	runtime.KeepAlive(litter)
}

func TestRunsThatCannotEndAreErrors(t *testing.T) {
	_, err := Run(2, func() {
		var lock Mutex
		lock.Lock()
		lock.Lock()
	})
	require.ErrorContains(t, err, "deadlock")
	_, err = Run(2, func() {
		for {
			Work(time.Millisecond)
			Gosched()
		}
	})
	require.ErrorContains(t, err, "still running")
	_, err = Run(MaxCores+1, func() {})
	require.ErrorContains(t, err, "257 cores")
}

func TestStandInsHaveTheSizesOfTheRealTypes(t *testing.T) {
	require.Equal(t,
		[]uintptr{unsafe.Sizeof(sync.Mutex{}), unsafe.Sizeof(sync.Cond{}), unsafe.Sizeof(sync.WaitGroup{}), unsafe.Sizeof(sync.Pool{})},
		[]uintptr{unsafe.Sizeof(Mutex{}), unsafe.Sizeof(Cond{}), unsafe.Sizeof(WaitGroup{}), unsafe.Sizeof(Pool{})})
}
