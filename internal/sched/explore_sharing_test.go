//go:build explore

package sched

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/internal/check/explore"
	"github.com/magpie/magpie/internal/sched/shim"
)

// holdAPlace stands for another job that has one of the pool's places, and frees it
// without telling whoever is next in line.
func (p *probe) holdAPlace() (free func()) {
	p.pool.borrowed.Add(1)
	return func() { p.pool.borrowed.Add(-1) }
}

// neighbour stands for a job that has no helper, and asks for one.
type neighbour struct{ *job }

func (p *probe) neighbour() neighbour {
	return neighbour{&job{pool: p.pool, width: 2, poolPlaces: p.pool.width - 1, active: 1}}
}

func (j neighbour) end() {
	j.active = 0
	j.stopAsking()
	j.settle()
}

func TestExploreTimerTakesAPlaceThatComesFree(t *testing.T) {
	exploreOn(t, 2, func(p *probe) {
		free, m := p.holdAPlace(), p.meeting(2)
		explore.Go(func() {
			explore.Sleep(firstWait)
			free()
		})
		p.job(fork(m[0], m[1]))
		require.LessOrEqual(explore.T, shim.Now(), firstWait+2*longestWait)
	})
}

func TestExploreTimerAgainstAForkAndTheEndOfItsJob(t *testing.T) {
	exploreOn(t, 2, func(p *probe) {
		free, m := p.holdAPlace(), p.meeting(2)
		due := func(*Worker) { explore.Advance(longestWait) }
		p.job(inTurn(fork(nothing, nothing), due, fork(inTurn(func(*Worker) { free() }, m[0]), m[1]), due))
	})
}

func TestExploreSparesKeepStartingPastTheirCap(t *testing.T) {
	kept := freeSpares
	t.Cleanup(func() { freeSpares = kept })
	freeSpares = 0
	exploreOn(t, 1, func(p *probe) {
		arrived := 0
		wait := func(w *Worker) {
			arrived++
			w.Block(func() { explore.Await(func() bool { return arrived == 3 }) })
		}
		p.job(fork(wait, fork(wait, wait)))
		require.Positive(explore.T, shim.Now(), "the spare did not wait for the timer")
	})
}

func TestExploreSlowForksDoNotGoCalm(t *testing.T) {
	withCredit(t, 1, 1)
	exploreOn(t, 2, func(p *probe) {
		slow := fork(func(*Worker) { explore.Advance(time.Millisecond) }, nothing)
		p.job(fork(inTurn(slow, slow, func(w *Worker) { require.False(explore.T, Calm(w)) }), nothing))
	})
}

// overShareWhile runs body on a helper of a job that a poorer one has asked to give
// way, while the job's caller runs own. A second helper is only counted, to keep the run small.
func (p *probe) overShareWhile(own func(poor neighbour), body half) {
	poor, stolen := p.neighbour(), false
	p.job(func(w *Worker) {
		w.job.mu.Lock()
		w.job.takePlaces(1)
		w.job.mu.Unlock()
		join(w, func(*Worker) {
			explore.Await(func() bool { return stolen })
			own(poor)
		}, func(w *Worker) {
			poor.claimShare()
			stolen = true
			body(w)
		})
	})
	poor.end()
}

func TestExploreHelperThatGaveWayGetsTheWaitersPlace(t *testing.T) {
	exploreOn(t, 3, func(p *probe) {
		got := false
		p.overShareWhile(func(poor neighbour) {
			for poor.borrow(1) == 0 { // for ever, if no helper gives way
				shim.Gosched()
			}
			got = true
		}, inTurn(fork(nothing, nothing), func(*Worker) { explore.Await(func() bool { return got }) }))
		require.Less(explore.T, shim.Now(), stallTime)
	})
}

func TestExploreTwoJobsAgainstTheLastPlace(t *testing.T) {
	explore.Check(t, func() {
		p, got := NewPool("", 2), 0
		for range 2 {
			explore.Go(func() {
				n := p.take(2, 1)
				got += n
			})
		}
		explore.AtRest(func() { require.Equal(explore.T, []int{1, 1}, []int{got, p.Borrowed()}) })
	})
}

func TestExploreHelperThatGaveWayWithALockComesBack(t *testing.T) {
	exploreOn(t, 3, func(p *probe) {
		locked := true
		p.overShareWhile(func(neighbour) {
			explore.Sleep(firstWait)
			explore.Advance(stallTime)
			explore.Await(func() bool { return !locked })
		}, func(w *Worker) {
			join(w, nothing, nothing)
			locked = false
		})
	})
}

func TestExploreLastMemberGivesWayAndLeavesTasks(t *testing.T) {
	exploreOn(t, 2, func(p *probe) {
		stolen, left := p.meeting(2), p.leaf()
		p.job(scope(func(w *Worker, g *Group) {
			g.Go(w, inTurn(stolen[0], func(w *Worker) {
				w.job.mu.Lock()
				w.job.seize(1) // as a task back from Block does, so that this helper ends after its task
				w.job.mu.Unlock()
				g.Go(w, left)
			}))
			stolen[1](w)
		}))
	})
}

func TestExploreLaneThiefAgainstItsHolder(t *testing.T) {
	explore.Check(t, func() {
		var victim, own lane
		runs := make([]int, 4)
		for i := range runs {
			victim.push(half(func(*Worker) { runs[i]++ }))
		}
		drain := func(l *lane) {
			for task := l.pop(); task != nil; task = l.pop() {
				_ = task.Run(nil)
			}
		}
		explore.Go(func() {
			if task := own.steal(&victim); task != nil {
				_ = task.Run(nil)
			}
			drain(&own)
		})
		drain(&victim)
		explore.AtRest(func() {
			drain(&victim)
			require.Equal(explore.T, []int{1, 1, 1, 1}, runs)
			require.Equal(explore.T, victim.head.Load(), victim.tail.Load(), "the next push would be lost")
		})
	})
}

func TestExploreRangeIsGivenBackToAWorkerThatAsks(t *testing.T) {
	exploreOn(t, 2, func(p *probe) {
		// With the clock still, the second range is items 1 to 3. Item 1 lasts until the
		// helper has asked, and the other two can finish only side by side.
		const n = 12
		m, runs := p.meeting(2), make([]int, n)
		free := p.holdAPlace()
		l := Loop[struct{}]{N: n, Items: func(w *Worker, none struct{}, lo, hi int) (struct{}, int) {
			for i := lo; i < hi; i++ {
				switch runs[i]++; i {
				case 1:
					free()
					for !Roused(w) {
						explore.Sleep(longestWait)
					}
				case 2, 3:
					m[i-2](w)
				}
				if Roused(w) {
					return none, i + 1
				}
			}
			return none, hi
		}}
		p.job(func(w *Worker) { l.Run(w) })
		for i := range runs {
			require.Equal(explore.T, 1, runs[i], "item %d", i)
		}
	})
}

func TestExploreAStretchThatIsStolenWholeHasNoState(t *testing.T) {
	exploreOn(t, 2, func(p *probe) {
		l := Loop[int]{N: 2, Body: func(_ *Worker, items, lo, hi int) int { return items + hi - lo }}
		p.job(func(w *Worker) { require.NotContains(explore.T, l.States(w), 0) })
	})
}
