//go:build explore

package sched

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/internal/check/explore"
)

// A probe makes leaves for one run of a scenario, and checks what holds for all.
type probe struct {
	pool    *Pool
	runs    []int
	running int
}

func exploreOn(t *testing.T, width int, scenario func(p *probe)) {
	explore.Check(t, func() {
		p := &probe{pool: NewPool("", width)}
		scenario(p)
		explore.AtRest(func() {
			require.Zero(explore.T, p.pool.Borrowed(), "places still borrowed")
			require.Zero(explore.T, p.pool.blocked.Load(), "tasks still counted as blocked")
			require.Zero(explore.T, p.pool.shares.askers.Len(), "jobs still asking")
			require.Zero(explore.T, p.pool.shares.holders.Len(), "jobs still listed as holders")
			require.Nil(explore.T, p.pool.next.Load(), "a job still in line")
		})
	})
}

// job runs f, by the end of which every leaf made so far must have run once.
func (p *probe) job(f half) {
	runOn(p.pool, f)
	for leaf, runs := range p.runs {
		require.Equal(explore.T, 1, runs, "runs of leaf %d", leaf)
	}
}

func (p *probe) leafDoing(body func()) half {
	i := len(p.runs)
	p.runs = append(p.runs, 0)
	return func(*Worker) {
		p.running++
		require.LessOrEqual(explore.T, p.running, p.pool.width, "leaves running at once")
		body()
		p.running--
		p.runs[i]++
	}
}

func (p *probe) leaf() half { return p.leafDoing(explore.Yield) }

// meeting returns n leaves that wait for each other, so a lost wake-up is a deadlock.
func (p *probe) meeting(n int) (leaves []half) {
	arrived := 0
	for range n {
		leaves = append(leaves, p.leafDoing(func() {
			arrived++
			explore.Await(func() bool { return arrived == n })
		}))
	}
	return leaves
}

func fork(a, b half) half { return func(w *Worker) { join(w, a, b) } }

func inTurn(steps ...half) half {
	return func(w *Worker) {
		for _, step := range steps {
			step(w)
		}
	}
}

func scope(body func(*Worker, *Group)) half {
	return func(w *Worker) {
		require.NoError(explore.T, Scope(w, func(g *Group) error {
			body(w, g)
			return nil
		}))
	}
}

func withCredit(t *testing.T, credit int, kept int) {
	oldCredit, oldReserve := fullCredit, fullReserve
	t.Cleanup(func() { fullCredit, fullReserve = oldCredit, oldReserve })
	fullCredit, fullReserve = credit, kept
}

func TestExploreJoinAgainstItsThiefFinishing(t *testing.T) {
	exploreOn(t, 2, func(p *probe) {
		p.job(inTurn(fork(p.leaf(), p.leaf()), fork(p.leaf(), p.leaf())))
	})
}

func TestExploreHelperGivingUpAgainstAFork(t *testing.T) {
	exploreOn(t, 2, func(p *probe) {
		m := p.meeting(2)
		p.job(inTurn(fork(p.leaf(), p.leaf()), fork(m[0], m[1])))
	})
}

func TestExploreSearcherPassesOnTheSearch(t *testing.T) {
	exploreOn(t, 3, func(p *probe) {
		m := p.meeting(3)
		p.job(fork(fork(m[0], m[1]), m[2]))
	})
}

func TestExploreSleepingJoinerHandsOverItsPlace(t *testing.T) {
	exploreOn(t, 2, func(p *probe) {
		first, second := p.meeting(2), p.meeting(2)
		p.job(fork(first[0], inTurn(first[1], fork(second[0], second[1]))))
	})
}

func TestExploreWokenJoinerCountsAgainstThePool(t *testing.T) {
	exploreOn(t, 2, func(p *probe) {
		m := p.meeting(2)
		// The helpers' leaves stay until the joiner's has ended, so that a helper too many shows.
		ended := 0
		inOrder := func(turn int) half {
			return p.leafDoing(func() {
				explore.Await(func() bool { return ended >= turn })
				ended++
			})
		}
		p.job(inTurn(fork(m[0], m[1]), fork(fork(inOrder(0), inOrder(1)), inOrder(1))))
	})
}

func TestExploreNextJobAgainstTheLastOnesHelper(t *testing.T) {
	exploreOn(t, 2, func(p *probe) {
		p.job(fork(p.leaf(), p.leaf()))
		m := p.meeting(2)
		p.job(fork(m[0], m[1]))
	})
}

func TestExploreJoinerRunsOnlyWhatItWaitsFor(t *testing.T) {
	exploreOn(t, 2, func(p *probe) {
		// While one worker waits inside locked, the thief of its half may finish
		// and fork in unrelated, which must then not run on the waiter's stack.
		var holder *Worker
		m := p.meeting(2)
		locked := func(w *Worker) {
			holder = w
			join(w, m[0], m[1])
			holder = nil
		}
		unrelated := func(w *Worker) { require.True(explore.T, w != holder, "ran under a foreign lock") }
		// Waiting here passes the turn to the joiner without using up a preemption.
		outlast := p.leafDoing(func() { explore.Await(func() bool { return holder == nil }) })
		p.job(scope(func(w *Worker, g *Group) {
			m[1] = inTurn(m[1], func(w *Worker) { g.Go(w, fork(outlast, unrelated)) })
			locked(w)
		}))
	})
}

func TestExploreGoingCalmAgainstAThief(t *testing.T) {
	withCredit(t, 1, 1)
	exploreOn(t, 2, func(p *probe) {
		stolen, m := p.meeting(2), p.meeting(2)
		// Once the thief has taken the last reserve task, a join must publish.
		inner := fork(inTurn(fork(nothing, nothing), fork(nothing, nothing), stolen[0], fork(m[0], m[1])), stolen[1])
		busy := p.meeting(2)
		p.job(fork(inTurn(busy[0], inner), busy[1]))
	})
}

func TestExploreGoingCalmAgainstAFreedPlace(t *testing.T) {
	withCredit(t, 1, 1)
	exploreOn(t, 2, func(p *probe) {
		freed := false
		p.pool.borrowed.Add(1)
		explore.Go(func() {
			p.pool.giveBack(1)
			freed = true
		})
		m := p.meeting(2)
		p.job(fork(inTurn(
			fork(nothing, nothing),
			func(*Worker) { explore.Await(func() bool { return freed }) },
			fork(m[0], m[1]),
		), nothing))
	})
}

func TestExploreTwoJobsShareOnePlace(t *testing.T) {
	exploreOn(t, 2, func(p *probe) {
		for range 2 {
			explore.Go(func() {
				runs := 0
				leaf := func(*Worker) {
					p.running++
					require.LessOrEqual(explore.T, p.running, 3, "two callers and a helper")
					explore.Yield()
					p.running--
					runs++
				}
				runOn(p.pool, fork(leaf, leaf))
				require.Equal(explore.T, 2, runs)
			})
		}
	})
}

func TestExploreBlockLendsItsPlace(t *testing.T) {
	exploreOn(t, 1, func(p *probe) {
		arrived := 0
		wait := func(w *Worker) {
			arrived++
			w.Block(func() { explore.Await(func() bool { return arrived == 3 }) })
		}
		p.job(fork(wait, fork(wait, wait)))
	})
}

func TestExplorePanicAgainstAThief(t *testing.T) {
	exploreOn(t, 2, func(p *probe) {
		boom := func(*Worker) { panic("boom") }
		require.Panics(explore.T, func() { runOn(p.pool, fork(fork(boom, p.leaf()), fork(p.leaf(), boom))) })
		require.Zero(explore.T, p.running, "unwound past a running task")
		p.runs = make([]int, 0)
		p.job(fork(p.leaf(), p.leaf()))
	})
}

func all(parts ...half) half {
	return func(w *Worker) {
		JoinAll(w, func(w *Worker, h half) (none struct{}) { h(w); return none }, parts, func(struct{}) {})
	}
}

func TestExploreFanRunsEachPartOnce(t *testing.T) {
	exploreOn(t, 2, func(p *probe) {
		m := p.meeting(2)
		p.job(inTurn(all(p.leaf(), p.leaf(), p.leaf()), all(m[0], p.leaf(), m[1])))
	})
}

func TestExploreFanReachesEveryIdleWorker(t *testing.T) {
	exploreOn(t, 3, func(p *probe) { p.job(all(p.meeting(3)...)) })
}

func TestExplorePanicInAFanAgainstItsAssistant(t *testing.T) {
	exploreOn(t, 2, func(p *probe) {
		boom := func(*Worker) { panic("boom") }
		require.Panics(explore.T, func() { runOn(p.pool, all(p.leaf(), boom, p.leaf(), p.leaf())) })
		require.Zero(explore.T, p.running, "unwound past a running task")
		p.runs = make([]int, 0)
		p.job(all(p.leaf(), p.leaf(), p.leaf()))
	})
}

func TestExploreScopeEndsAfterItsLastTask(t *testing.T) {
	exploreOn(t, 2, func(p *probe) {
		p.job(scope(func(w *Worker, g *Group) {
			g.Go(w, half(func(w *Worker) { g.Go(w, p.leaf()) }))
			g.Go(w, p.leaf())
		}))
	})
}

func TestExploreSpawnAgainstAMemberLeaving(t *testing.T) {
	exploreOn(t, 2, func(p *probe) {
		m := p.meeting(2)
		p.job(scope(func(w *Worker, g *Group) {
			g.Go(w, p.leaf())
			g.Go(w, m[0])
			m[1](w)
		}))
	})
}

func TestExploreScopeReachesEveryIdleWorker(t *testing.T) {
	exploreOn(t, 3, func(p *probe) {
		m := p.meeting(3)
		p.job(scope(func(w *Worker, g *Group) {
			g.Go(w, m[0])
			g.Go(w, m[1])
			m[2](w)
		}))
	})
}

func TestExploreLoopRangesAgainstACut(t *testing.T) {
	exploreOn(t, 2, func(p *probe) {
		leaves := append([]half{p.leaf()}, p.meeting(2)...)
		p.job(func(w *Worker) { For(w, len(leaves), 1, func(w *Worker, i, _ int) { leaves[i](w) }) })
	})
}

func TestExploreFailureAgainstTheFirstUseOfTheContext(t *testing.T) {
	exploreOn(t, 2, func(p *probe) {
		boom := errors.New("boom")
		err := Run(context.Background(), &Config{Options: Options{Pool: p.pool}}, func(w *Worker) error {
			var ctx context.Context
			join(w, func(w *Worker) { ctx = w.Context() }, func(w *Worker) { w.Fail(boom) })
			require.Equal(explore.T, boom, context.Cause(ctx))
			return nil
		})
		require.Equal(explore.T, boom, err)
	})
}

func TestExploreFailureAgainstTheStartOfAnInnerCall(t *testing.T) {
	exploreOn(t, 2, func(p *probe) {
		boom, failed := errors.New("boom"), false
		inner := func(w *Worker) {
			err := Run(context.Background(), &Config{Options: Options{In: w}}, func(w *Worker) error {
				explore.Await(func() bool { return failed })
				require.Equal(explore.T, boom, w.Err())
				return nil
			})
			require.Equal(explore.T, boom, err)
		}
		runOn(p.pool, fork(inner, func(w *Worker) { w.Fail(boom); failed = true }))
	})
}

func TestExploreForkInsideBlockAgainstASpareLeaving(t *testing.T) {
	exploreOn(t, 1, func(p *probe) {
		p.job(scope(func(w *Worker, g *Group) {
			w.Block(func() {
				for range 2 {
					ran := false
					g.Go(w, p.leafDoing(func() { ran = true }))
					explore.Await(func() bool { return ran })
				}
			})
		}))
	})
}

func TestExploreTaskOutlivesItsSpawner(t *testing.T) {
	exploreOn(t, 2, func(p *probe) {
		stolen, m := p.meeting(2), p.meeting(2)
		p.job(scope(func(w *Worker, g *Group) {
			// The thief spawns, and may then leave at once to wake the joiner.
			join(w, stolen[0], inTurn(stolen[1], func(w *Worker) { g.Go(w, m[0]) }))
			m[1](w)
		}))
	})
}
