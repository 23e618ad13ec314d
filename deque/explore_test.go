//go:build explore

package deque

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/internal/check/explore"
	"github.com/magpie/magpie/internal/sched/chaselev"
)

func withTinyRings(t *testing.T) {
	least, kept := chaselev.MinCapacity, chaselev.KeptCapacity
	t.Cleanup(func() { chaselev.MinCapacity, chaselev.KeptCapacity = least, kept })
	chaselev.MinCapacity, chaselev.KeptCapacity = 2, 2
}

func TestExploreDeque(t *testing.T) {
	withTinyRings(t)

	const pop, steal = popOp, stealOp
	twoThieves := [][]int{{steal, steal}, {steal}}
	for _, c := range []struct {
		name          string
		before, owner []int
		thieves       [][]int
	}{
		{"PopAgainstStealOfTheLast", []int{1}, []int{pop, 2, pop, pop}, twoThieves},
		{"PopDownToTheThieves", []int{1, 2, 3}, []int{pop, pop, pop}, twoThieves},
		{"GrowUnderThieves", []int{1, 2}, []int{3, 4, 5, 6, pop}, twoThieves},
		{"ShrinkUnderThieves", []int{1, 2, 3, 4, 5, 6, 7, 8, 9, pop, pop, pop, pop, pop, pop, pop}, []int{pop, 10, pop, 11}, twoThieves},
		{"LapASlowThief", []int{1}, []int{2, 3, pop, 4, 5}, twoThieves},
	} {
		for name, pushesToWrap := range map[string]uint64{"": 0, "AcrossIndexWrap": 2} {
			t.Run(c.name+name, func(t *testing.T) {
				explore.Check(t, func() {
					h := new(history)
					h.owner, _ = nearWrap[int](pushesToWrap)
					cells := make([]cell[int], cellsAtOnce)
					h.owner.spare = cells
					h.do(c.before...)
					for _, ops := range c.thieves {
						explore.Go(func() { h.do(ops...) })
					}
					h.do(c.owner...)
					explore.AtRest(func() {
						require.True(explore.T, h.linearizable(), "%v", h.ops)
						for i := range cells {
							require.Zero(explore.T, cells[i].value, "a taken element is still held")
						}
					})
				})
			})
		}
	}
}

// The loser of a doubled element would get a zero, so this counts claims, not values.
func TestExploreLastElementHasOneWinner(t *testing.T) {
	explore.Check(t, func() {
		owner, thief := New[int]()
		owner.Push(1)
		winners := 0
		steal := func() {
			if _, outcome := thief.Steal(); outcome == Stolen {
				winners++
			}
		}
		explore.Go(steal)
		explore.Go(steal)
		if _, ok := owner.Pop(); ok {
			winners++
		}
		explore.AtRest(func() { require.Equal(explore.T, 1, winners) })
	})
}

// The explorer switches threads only before an atomic operation, so never between
// a thief's CAS and its read. This thief is Steal, slowed down at that point.
func TestExploreLapAThiefThatHasWonButNotRead(t *testing.T) {
	withTinyRings(t)
	explore.Check(t, func() {
		owner, _ := New[int]()
		owner.Push(1)
		won, _ := owner.cells.Steal(nil)
		explore.Go(func() { require.Equal(explore.T, 1, won.steal()) })
		owner.Push(2)
		owner.Push(3)
		for _, want := range []int{3, 2} {
			got, _ := owner.Pop()
			require.Equal(explore.T, want, got)
		}
	})
}
