package stream_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/magpie/magpie/internal/check/seeded"
)

// This runs in real time, so that the timer takes runs apart while their workers race it.
func TestRandomStreamsCallEachItemOnceAndAgreeWithAPlainLoop(t *testing.T) {
	onBothPools(t, func(t *testing.T, p pool) {
		seeded.CheckFew(t, 40, func(r *rapid.T) {
			n := rapid.IntRange(1, 6000).Draw(r, "items")
			s := settings{
				workers:   rapid.IntRange(1, 6).Draw(r, "workers"),
				window:    rapid.SampledFrom([]int{0, 0, 7, 3000}).Draw(r, "window"),
				unordered: rapid.Bool().Draw(r, "unordered"),
			}
			slowEvery, bad := rapid.IntRange(400, 2000).Draw(r, "slow every"), rapid.IntRange(0, 2*n).Draw(r, "bad")
			calls := make([]int, n)
			var running, over atomic.Int64
			stream := p.seq(t, s, upTo(n), func(ctx context.Context, i int) (int, error) {
				if running.Add(1) > int64(s.workers) {
					over.Add(1)
				}
				defer running.Add(-1)
				if calls[i]++; i%slowEvery == slowEvery-1 {
					time.Sleep(time.Duration(i%3) * ms)
				}
				return failingAt(bad)(ctx, i)
			})
			if rapid.Bool().Draw(r, "chained") {
				stream = rapid.SampledFrom(pools).Draw(r, "second pool").pairs(t, settings{workers: 2}, stream, identity)
			}
			got, errs := drain(stream)
			require.Zero(r, running.Load()+over.Load())
			require.LessOrEqual(r, sorted(calls)[n-1], 1)
			require.Equal(r, bad < n, len(errs) == 1)
			if !s.unordered {
				require.Equal(r, numbers(min(n, bad)), got)
			} else if bad >= n {
				require.Equal(r, numbers(n), sorted(got))
			}
		})
	})
}
