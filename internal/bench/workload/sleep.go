package workload

import (
	"sync/atomic"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/bench/rival"
)

// A Sleeper is a workload whose tasks sleep instead of computing, so that it can occupy more
// workers than there are cores. It shows load balance, not contention or memory traffic.
// Its answer is its number of naps.
type Sleeper struct {
	Instance
	Nap        time.Duration
	Work, Span int // naps in all, and on the longest chain
}

// Bound is the least time that any schedule can take: max(work/P, span).
func (s Sleeper) Bound(workers int) time.Duration {
	return max(time.Duration(s.Work)*s.Nap/time.Duration(workers), time.Duration(s.Span)*s.Nap)
}

// SleepingBalanced is a balanced tree of joins over leaves that nap once each, for leaves ≥ 1.
func SleepingBalanced(leaves int, nap time.Duration) Sleeper {
	step := func(n int) (naps int64, a, b int, forks bool) {
		if n > 1 {
			return 0, n / 2, n - n/2, true
		}
		time.Sleep(nap)
		return 1, 0, 0, false
	}
	return Sleeper{steppedInstance(int64(leaves), leaves, step), nap, leaves, 1}
}

// SleepingLoop is a forkjoin.For over items that nap once each, for items ≥ 1.
func SleepingLoop(items int, nap time.Duration) Sleeper {
	s := SleepingBalanced(items, nap)
	s.Parallel = func(w *forkjoin.Worker) int64 {
		var naps atomic.Int64
		forkjoin.For(items, func(lo, hi int) {
			for range hi - lo {
				time.Sleep(nap)
				naps.Add(1)
			}
		}, forkjoin.In(w))
		return naps.Load()
	}
	return s
}

// SleepingT3 is a small tree with T3's branching, 52 levels deep and with 96% of its
// nodes under one child of the root. Its leaves nap.
func SleepingT3(nap time.Duration) Sleeper {
	const leaves = 3_564
	tree := &UTS{4_067, 67, binomial(50, 0.124875, 8)}
	return Sleeper{tree.napping(leaves, nap, false), nap, leaves, 1}
}

// SleepingT3Nodes is a binomial tree like T3 in which every node naps before its children
// are known, so that a late steal lengthens the longest chain. Its work is 667 times its span.
func SleepingT3Nodes(nap time.Duration) Sleeper {
	const levels = 40
	tree := nappingNodesTree()
	return Sleeper{tree.napping(tree.Nodes, nap, true), nap, int(tree.Nodes), levels}
}

func nappingNodesTree() *UTS { return &UTS{26_689, 141, binomial(2000, 0.118, 8)} }

func (t *UTS) napping(want int64, nap time.Duration, innerNodesToo bool) Instance {
	return steppedInstance(want, t.root(), func(s siblings) (naps int64, a, b siblings, forks bool) {
		s, visited := t.descend(s)
		if innerNodesToo {
			naps = visited
		} else if s.hi == 0 {
			naps = 1
		}
		time.Sleep(time.Duration(naps) * nap)
		return naps, s.lower(), s.upper(), s.hi > 0
	})
}

// steppedInstance builds all three forms from one step, for workloads whose tasks dwarf an indirect call.
func steppedInstance[A any](want int64, root A, step func(A) (own int64, a, b A, forks bool)) Instance {
	visit := func(task A, join func(a, b A) (int64, int64)) int64 {
		own, a, b, forks := step(task)
		if !forks {
			return own
		}
		x, y := join(a, b)
		return own + x + y
	}
	var serial func(A) int64
	var parallel func(*forkjoin.Worker, A) int64
	var onRival func(*rival.Worker, A) int64
	serial = func(task A) int64 {
		return visit(task, func(a, b A) (int64, int64) { return serial(a), serial(b) })
	}
	parallel = func(w *forkjoin.Worker, task A) int64 {
		return visit(task, func(a, b A) (int64, int64) { return forkjoin.Join(w, parallel, a, b) })
	}
	onRival = func(w *rival.Worker, task A) int64 {
		return visit(task, func(a, b A) (int64, int64) { return rival.Join(w, onRival, a, b) })
	}
	return instanceOf(want, root, serial, parallel, onRival)
}
