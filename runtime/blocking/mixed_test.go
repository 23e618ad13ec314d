package blocking_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/internal/check/pooltest"
	"github.com/magpie/magpie/runtime/blocking"
)

// A mix is callers that use every way into a pool or two, with every option, while
// the pools are resized and shut down.
type mix struct {
	t         *testing.T
	pools     []*mixedPool
	impatient bool        // some calls have timeouts
	cutShort  atomic.Bool // a task's context has ended, so a lender may have gone on beside its borrower

	mu     sync.Mutex
	random *rand.Rand
}

type mixedPool struct {
	*blocking.Pool
	workers, perKey int
	policy          blocking.Policy
	atWork          pooltest.Gauge
	byKey           [3]pooltest.Gauge
}

func (m *mix) intN(n int) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.random.IntN(n)
}

func (m *mix) moment(most int) time.Duration { return time.Duration(m.intN(most)) * time.Millisecond }

// call makes one call of any kind, whose tasks make more down to the given depth.
func (m *mix) call(ctx context.Context, depth int) {
	p := m.pools[m.intN(len(m.pools))]
	var opts []blocking.TaskOption
	during := func(f func()) { f() }
	if k := m.intN(8); k < len(p.byKey) {
		opts, during = append(opts, blocking.Key(fmt.Sprint(k))), p.byKey[k].During
	}
	if m.intN(3) == 0 {
		opts = append(opts, blocking.Priority(m.intN(3)-1))
	}
	if m.impatient && m.intN(4) == 0 {
		opts = append(opts, blocking.Timeout(m.moment(10)))
	}
	if m.impatient && m.intN(4) == 0 {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, m.moment(10))
		defer cancel()
	}
	var ran atomic.Bool
	task := func(ctx context.Context) (int, error) {
		ran.Store(true)
		during(func() {
			p.atWork.Sleep(m.moment(3))
			for range m.intN(3) * min(depth, 1) {
				if m.call(ctx, depth-1); ctx.Err() != nil {
					m.cutShort.Store(true)
				}
				p.atWork.Sleep(m.moment(2))
			}
		})
		if m.intN(10) == 0 {
			return 0, errBoom
		}
		return 0, nil
	}
	item := func(ctx context.Context, _ int) (int, error) { return task(ctx) }
	items, batch := make([]int, m.intN(5)), []blocking.BatchOption{blocking.Limit(1 + m.intN(4))}
	for _, opt := range opts {
		batch = append(batch, opt)
	}
	if m.intN(2) == 0 {
		batch = append(batch, blocking.KeepGoing())
	}

	var err error
	switch m.intN(6) {
	case 0:
		err = p.Go(ctx, func(ctx context.Context) { _, _ = task(ctx) }, opts...)
	case 1:
		_, err = blocking.Call(ctx, p.Pool, task, opts...)
	case 2:
		result, refusal := blocking.Submit(ctx, p.Pool, task, opts...)
		if err = refusal; err == nil {
			time.Sleep(m.moment(2))
			_, err = result.Get(ctx)
		}
	case 3:
		_, err = blocking.MapErr(ctx, p.Pool, items, item, batch...)
	case 4:
		for _, err = range blocking.Stream(ctx, p.Pool, slices.Values(items), item, batch...) {
			if m.intN(8) == 0 {
				break
			}
		}
	case 5:
		var release func()
		if release, err = p.Acquire(ctx, opts...); err == nil {
			during(func() { p.atWork.Sleep(m.moment(3)) })
			release()
		}
	}
	if errors.Is(err, blocking.ErrNotStarted) {
		m.t.Cleanup(func() { assert.False(m.t, ran.Load(), "it ran despite: %v", err) })
	}
}

func TestAnyMixOfCallsFinishesWithinTheLimits(t *testing.T) {
	for seed := range uint64(500) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { synctest.Test(t, func(t *testing.T) { runMix(t, seed) }) })
	}
}

func (m *mix) addPool() {
	p := &mixedPool{workers: 1 + m.intN(5), perKey: 1 + m.intN(2), policy: blocking.Policy(m.intN(5) * m.intN(2))}
	opts := []blocking.Option{blocking.PerKey(p.perKey), blocking.FullPolicy(p.policy)}
	if m.intN(4) == 0 {
		opts = append(opts, blocking.RateLimit(limiterFunc(func(ctx context.Context) error {
			time.Sleep(m.moment(2))
			return ctx.Err()
		})))
	}
	p.Pool = newFixture(m.t, p.workers, m.intN(4), opts...).Pool
	m.pools = append(m.pools, p)
}

func runMix(t *testing.T, seed uint64) {
	m := &mix{t: t, random: rand.New(rand.NewPCG(seed, 0))}
	m.impatient = m.intN(2) == 0
	for range 1 + m.intN(2) {
		m.addPool()
	}
	var callers sync.WaitGroup
	for range 1 + m.intN(8) {
		callers.Go(func() {
			for range 3 {
				m.call(context.Background(), m.intN(4))
			}
		})
	}
	for _, p := range m.pools {
		time.Sleep(m.moment(20))
		require.NoError(t, p.Resize(1+m.intN(p.workers), m.intN(4)))
		time.Sleep(m.moment(60))
		require.True(t, pooltest.AddsUp(p.Stats()))
		switch m.intN(4) {
		case 0:
			p.Close()
		case 1:
			p.ShutdownNow()
		}
	}
	callers.Wait()
	for _, p := range m.pools {
		require.NoError(t, p.Drain(context.Background()))
	}
	for _, p := range m.pools {
		if !m.impatient && !m.cutShort.Load() && p.policy != blocking.CallerRuns {
			require.LessOrEqual(t, p.atWork.Peak(), p.workers)
		}
		for k := range p.byKey {
			require.LessOrEqual(t, p.byKey[k].Peak(), p.perKey)
		}
	}
}
