package workload

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/bench/rival"
	"github.com/magpie/magpie/internal/sched/race"
	"github.com/magpie/magpie/runtime/compute"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func invoke(t *testing.T, work Instance, workers int) int64 {
	t.Helper()
	pool, err := compute.New(compute.Workers(workers))
	require.NoError(t, err)
	defer pool.Close()
	answer, err := work.Invoke(t.Context(), forkjoin.On(pool))
	require.NoError(t, err)
	return answer
}

func TestEveryFormGivesTheKnownAnswer(t *testing.T) {
	for name, c := range map[string]struct {
		work Instance
		want int64
	}{
		"fib":       {Fib(16), 987},
		"fib 0":     {Fib(0), 0},
		"fib tasks": {FibTasks(16), 987},
		"tree":      {Tree(1000), 500_500},
		"tree of 1": {Tree(1), 1},
		"1 queen":   {NQueens(1), 1},
		"3 queens":  {NQueens(3), 0},
		"8 queens":  {NQueens(8), 92},
		"skynet":    {Skynet(3), 499_500},
		"matmul":    {Matmul(64), naiveMatmulChecksum(64)},
		"uts":       {(&UTS{4_067, 67, binomial(50, 0.124875, 8)}).Instance(), 4_067},
		"balanced":  {SleepingBalanced(100, 0).Instance, 100},
		"loop":      {SleepingLoop(100, 0).Instance, 100},
		"t3 leaves": {SleepingT3(0).Instance, 3_564},
	} {
		t.Run(name, func(t *testing.T) {
			require.Equal(t, c.want, c.work.Want)
			require.NoError(t, c.work.Check(c.work.Serial()))
			require.Error(t, c.work.Check(c.want+1))
			for _, workers := range []int{1, 3} {
				require.Equal(t, c.want, invoke(t, c.work, workers))
				for _, strategy := range rival.Strategies() {
					require.Equal(t, c.want, strategy.Run(workers, c.work.Rival), strategy.Name)
				}
			}
		})
	}
}

func naiveMatmulChecksum(n int) (checksum int64) {
	a, b := factors(n)
	for i := range n {
		for j := range n {
			for k := range n {
				checksum += rowWeight(i) * int64(a[i*n+k]*b[k*n+j]) * columnWeight(j)
			}
		}
	}
	return checksum
}

func TestDeeperRecursionsGiveTheKnownAnswers(t *testing.T) {
	instances := []Instance{Matmul(128)}
	for n := 1; n <= 11; n++ {
		instances = append(instances, NQueens(n))
	}
	for _, work := range instances {
		require.Equal(t, work.Want, invoke(t, work, 2))
	}
}

func TestUTSTreesHaveThePublishedNodeCounts(t *testing.T) {
	if race.Enabled {
		t.Skip("8 million hashes take too long under the race detector")
	}
	require.EqualValues(t, 4_130_071, invoke(t, T1().Instance(), 2))
	require.EqualValues(t, 4_112_897, invoke(t, T3().Instance(), 2))
}

func sleepers() map[string]Sleeper {
	return map[string]Sleeper{
		"balanced": SleepingBalanced(1000, time.Second),
		"loop":     SleepingLoop(1000, time.Second),
		"t3":       SleepingT3(time.Second),
		"t3 nodes": SleepingT3Nodes(time.Second),
	}
}

func elapsed(f func()) time.Duration {
	start := time.Now()
	f()
	return time.Since(start)
}

func TestSleepersHaveTheStatedWorkAndSpan(t *testing.T) {
	for name, s := range sleepers() {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				require.Equal(t, s.Bound(1), elapsed(func() { require.EqualValues(t, s.Work, s.Serial()) }))
				require.GreaterOrEqual(t, s.Bound(64), 10*time.Duration(s.Span)*s.Nap)
			})
		})
	}
	require.Equal(t, SleepingT3Nodes(0).Span, levels(nappingNodesTree(), nappingNodesTree().root()))
}

func levels(tree *UTS, s siblings) int {
	s, visited := tree.descend(s)
	if s.hi == 0 {
		return int(visited)
	}
	return int(visited) + max(levels(tree, s.lower()), levels(tree, s.upper()))
}

// The clock is synctest's, so these times are exact and not a matter of the machine's speed.
func TestRivalsRunOnTheirNumberOfWorkers(t *testing.T) {
	s := SleepingBalanced(64, time.Second)
	for _, strategy := range rival.Strategies() {
		for _, workers := range []int{1, 4} {
			t.Run(fmt.Sprint(strategy.Name, workers), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					took := elapsed(func() { strategy.Run(workers, s.Rival) })
					if strategy.Name == rival.GoPerFork {
						require.Equal(t, s.Nap, took, "sleeping goroutines need no core")
						return
					}
					require.GreaterOrEqual(t, took, s.Bound(workers))
					require.LessOrEqual(t, took, 3*s.Bound(workers))
				})
			})
		}
	}
}

func TestForksAreCounted(t *testing.T) {
	require.EqualValues(t, 999, rival.CountForks(Skynet(3).Rival))
}
