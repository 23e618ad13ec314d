//go:build explore

package graph

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/internal/check/explore"
	"github.com/magpie/magpie/internal/sched"
)

type named string

func (n named) name() any { return string(n) }

// computing runs f as the computation of a key, on a thread and in a job of its own.
func computing(key named, f func(c *computation)) {
	explore.Go(func() {
		sched.Complete(new(sched.Config), func(w *sched.Worker) {
			c := newComputation(w)
			c.entry = key
			c.begin(w)
			f(c)
			c.finish(w)
		})
	})
}

func TestExploreSleepersAgainstTheKeyFinishing(t *testing.T) {
	explore.Check(t, func() {
		computing("a", func(a *computation) {
			for range 2 {
				explore.Go(func() {
					require.NoError(explore.T, a.sleep(context.Background(), nil))
					require.True(explore.T, a.isFinished())
				})
			}
		})
	})
}

func TestExploreOneOfTwoKeysThatNeedEachOtherIsTold(t *testing.T) {
	explore.Check(t, func() {
		var keys [2]*computation
		cycles := 0
		for i, key := range []named{"a", "b"} {
			computing(key, func(c *computation) {
				keys[i] = c
				explore.Await(func() bool { return keys[1-i] != nil })
				if keys[1-i].sleep(context.Background(), c) != nil {
					cycles++
				}
			})
		}
		explore.AtRest(func() { require.Equal(explore.T, 1, cycles) })
	})
}
