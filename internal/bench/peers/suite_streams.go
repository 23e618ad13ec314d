package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"iter"
	"math/rand/v2"
	"reflect"
	"runtime"
	"sync"
	"time"

	"github.com/destel/rill"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/bench/peers/contest"
	"github.com/magpie/magpie/runtime/blocking"
)

const (
	rillMap       = "rill"
	byHand        = "hand-written goroutines"
	idealStream   = "ideal"
	plainStream   = "plain loop"
	streamWorkers = 32
)

func init() {
	register(contest.Suite{
		Name: "streams", Title: "Streams",
		Note: "Times are for one item, except that of the aggregation. rill's call is `OrderedMap`, with as many workers. " +
			"The ideal is 32 goroutines that each sleep through their share of the calls. " +
			"The aggregation finds the least, greatest and mean value of 400 names; its reader copies from memory, and both contestants share the parsing.",
		Rows: []contest.Row{
			sleepingStreamRow(),
			trivialStreamRow("blocking.Stream, trivial calls on 32 workers", streamWorkers),
			trivialStreamRow("blocking.Stream, trivial calls on 2 workers", 2),
			computeStreamRow(),
			slowSourceRow(),
			aggregateRow(),
		},
	})
}

// A streamer maps the items of a sequence in order.
type streamer func(items iter.Seq[int], f func(context.Context, int) (int, error)) iter.Seq2[int, error]

func onBlockingPool(p *blocking.Pool) streamer {
	return func(items iter.Seq[int], f func(context.Context, int) (int, error)) iter.Seq2[int, error] {
		return blocking.Stream(context.Background(), p, items, f)
	}
}

func onCores(items iter.Seq[int], f func(context.Context, int) (int, error)) iter.Seq2[int, error] {
	return forkjoin.Stream(context.Background(), items, f)
}

func withRill(workers int) streamer {
	return func(items iter.Seq[int], f func(context.Context, int) (int, error)) iter.Seq2[int, error] {
		return rill.ToSeq2(rill.OrderedMap(rill.FromSeq(items, nil), workers, func(i int) (int, error) { return f(context.Background(), i) }))
	}
}

func inPlainLoop(items iter.Seq[int], f func(context.Context, int) (int, error)) iter.Seq2[int, error] {
	return func(yield func(int, error) bool) {
		items(func(i int) bool { return yield(f(context.Background(), i)) })
	}
}

// A streamLoad is n items, each of which takes gap to read and call to map.
type streamLoad struct {
	n         int
	gap, call time.Duration
}

func (l streamLoad) items(yield func(int) bool) {
	for i := 0; i < l.n && yield(i); i++ {
		if l.gap > 0 {
			time.Sleep(l.gap)
		}
	}
}

func (l streamLoad) double(_ context.Context, i int) (int, error) {
	if l.call > 0 {
		time.Sleep(l.call)
	}
	return 2 * i, nil
}

func (l streamLoad) through(name string, stream streamer) contest.Contestant {
	var inOrder int
	return contest.Contestant{
		Name: name, Ops: l.n,
		Run: func() {
			inOrder = 0
			for result, err := range stream(l.items, l.double) {
				if err != nil || result != 2*inOrder {
					return
				}
				inOrder++
			}
		},
		Check: func() error {
			if inOrder != l.n {
				return fmt.Errorf("%d of %d results were right", inOrder, l.n)
			}
			return nil
		},
	}
}

func (l streamLoad) throughPool(workers int) contest.Contestant {
	p := newMagpiePool(workers)
	c := l.through(contest.Magpie, onBlockingPool(p))
	c.Close = func() { _ = p.Shutdown(context.Background()) }
	return c
}

func sleepingStreamRow() contest.Row {
	const each = 30
	load := streamLoad{n: each * streamWorkers, call: 10 * time.Millisecond}
	ideal := contest.Contestant{Name: idealStream, Ops: load.n, Check: func() error { return nil }, Run: func() {
		var all sync.WaitGroup
		for range streamWorkers {
			all.Go(func() {
				for range each {
					time.Sleep(load.call)
				}
			})
		}
		all.Wait()
	}}
	return contest.Row{
		Name: "blocking.Stream, 10 ms calls on 32 workers", Targets: []contest.Target{contest.Share(0.95, idealStream), contest.Beside(rillMap)},
		Prepare: func() ([]contest.Contestant, error) {
			return []contest.Contestant{load.throughPool(streamWorkers), ideal, load.through(rillMap, withRill(streamWorkers))}, nil
		},
	}
}

func trivialStreamRow(name string, workers int) contest.Row {
	load := streamLoad{n: 100_000}
	return contest.Row{Name: name, Targets: []contest.Target{contest.Faster(3, rillMap)}, Prepare: func() ([]contest.Contestant, error) {
		return []contest.Contestant{load.throughPool(workers), load.through(rillMap, withRill(workers))}, nil
	}}
}

func computeStreamRow() contest.Row {
	load := streamLoad{n: 100_000}
	return contest.Row{Name: "forkjoin.Stream, trivial calls", Targets: []contest.Target{contest.Beside(rillMap)}, Prepare: func() ([]contest.Contestant, error) {
		return []contest.Contestant{load.through(contest.Magpie, onCores), load.through(rillMap, withRill(contest.Workers()))}, nil
	}}
}

func slowSourceRow() contest.Row {
	load := streamLoad{n: 200, gap: time.Millisecond}
	return contest.Row{Name: "forkjoin.Stream, an item a millisecond", CPU: true, Targets: []contest.Target{contest.Share(0.95, plainStream)}, Prepare: func() ([]contest.Contestant, error) {
		return []contest.Contestant{load.through(contest.Magpie, onCores), load.through(plainStream, inPlainLoop), load.through(rillMap, withRill(contest.Workers()))}, nil
	}}
}

// measurements returns about size bytes of lines such as "kalo;-12.3".
func measurements(size int) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	names := make([][]byte, 400)
	for i := range names {
		for range 4 + random.IntN(12) {
			names[i] = append(names[i], byte('a'+random.IntN(26)))
		}
	}
	var text []byte
	for len(text) < size {
		text = fmt.Appendf(text, "%s;%.1f\n", names[random.IntN(len(names))], 10+15*random.NormFloat64())
	}
	return text
}

func aggregateRow() contest.Row {
	const copies, mostMegabytes = 50, 50.0
	return contest.Row{Name: "FoldReader, 500 MB of name;value", Runs: 3, Targets: []contest.Target{contest.Share(0.97, byHand)}, Prepare: func() ([]contest.Contestant, error) {
		text := measurements(500e6 / copies)
		want, err := summaries{}.add(text)
		for _, s := range want {
			s.sum, s.count = copies*s.sum, copies*s.count
		}
		contestant := func(name string, aggregate func(io.Reader) (summaries, error), atMost *float64) contest.Contestant {
			var got summaries
			var err error
			var before, after runtime.MemStats
			parts := make([]io.Reader, copies)
			return contest.Contestant{
				Name: name,
				Setup: func() {
					for i := range parts {
						parts[i] = bytes.NewReader(text)
					}
					runtime.ReadMemStats(&before)
				},
				Run: func() { got, err = aggregate(io.MultiReader(parts...)) },
				Check: func() error {
					if runtime.ReadMemStats(&after); err == nil && !reflect.DeepEqual(got, want) {
						return fmt.Errorf("the summaries of %s are wrong", name)
					}
					return err
				},
				Figures: func() []contest.Figure {
					return []contest.Figure{{Name: "MB allocated", Value: float64(after.TotalAlloc-before.TotalAlloc) / 1e6, AtMost: atMost}}
				},
			}
		}
		return []contest.Contestant{contestant(contest.Magpie, aggregateWithMagpie, new(mostMegabytes)), contestant(byHand, aggregateByHand, nil)}, err
	}}
}
