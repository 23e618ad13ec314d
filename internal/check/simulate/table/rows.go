package main

import (
	"context"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/check/simulate"
)

// A row is a program, and the speed-ups that it should reach.
type row struct {
	name    string
	program func()
	work    time.Duration   // what the program must declare in all; 0 if that may vary
	targets map[int]float64 // by cores
	// likeFor asks, in place of targets, for most of the first row's speed-up.
	likeFor bool
	// overOneCore measures against the program's own time on one core, not its declared work.
	overOneCore bool
}

func at64and192(a, b float64) map[int]float64 { return map[int]float64{64: a, 192: b} }

const (
	item  = 10 * time.Nanosecond
	total = 100 * time.Millisecond
	items = int(total / item)
)

var rows = []row{
	{name: "For, 100 ms of 10 ns items", program: loop(items), work: total, targets: at64and192(60, 155)},
	{name: "For, 10 ms", program: loop(items / 10), work: total / 10, targets: at64and192(45, 75)},
	{name: "For, 1 ms", program: loop(items / 100), work: total / 100, targets: at64and192(14, 14)},
	{name: "Fold, 100 ms", program: fold, work: total, targets: at64and192(58, 150)},
	{name: "IndexFunc, 10 ms of 500 ns items", program: search, work: total / 10, targets: at64and192(35, 50)},
	{name: "Join, 2^17 leaves of 1 µs", program: inJob(joinTree), work: time.Microsecond << treeDepth, targets: at64and192(58, 130)},
	{name: "Scope, the same tree task by task", program: inJob(scopeTree), work: time.Microsecond << treeDepth, targets: at64and192(55, 120)},
	{name: "Scope, one spawner, 10,000 of 10 µs", program: inJob(oneSpawner), work: total, targets: at64and192(45, 80)},
	{name: "Reduce, 100 ms", program: reduce, work: total, likeFor: true},
	{name: "Map, 100 ms", program: mapItems, work: total, likeFor: true},
	{name: "Filter, 100 ms", program: filter, work: total, likeFor: true},
	{name: "Scan, 100 ms, twice over", program: scan, likeFor: true},
	{name: "ForEach, 100 ms", program: forEach, work: total, likeFor: true},
	{name: "JoinAll, 10,000 of 10 µs", program: inJob(joinAll), work: total, likeFor: true},
	{name: "Stream, 10,000 of 10 µs", program: stream, work: total, targets: at64and192(40, 40)},
	{name: "keyed.Reduce, 10^7 rows, 10^4 keys", program: reduceByKey(items, 10_000), work: total, targets: map[int]float64{64: 45}},
	{name: "keyed.Reduce, 10^5 rows of 1 µs", program: reduceByKey(100_000, 10), work: total, targets: map[int]float64{64: 45}},
	{name: "Graph, 20 layers of 1,000 of 5 µs", program: runGraph(20_000, layers), work: total, targets: map[int]float64{64: 45}},
	{name: "Graph, a fan of 100,000 of 1 µs", program: runGraph(fanNodes, fan), work: total, targets: map[int]float64{64: 45}},
	{name: "192 callers, 50 µs jobs", program: callers, targets: map[int]float64{192: 0.85 * 192}, overOneCore: true},
}

// must stops a run whose program failed or gave a wrong answer.
func must(ok bool) {
	if !ok {
		panic("the program gave a wrong answer")
	}
}

// workOn declares the work of a range of items, and returns their number.
func workOn(lo, hi int) int {
	simulate.Work(time.Duration(hi-lo) * item)
	return hi - lo
}

func add(a, b int) int { return a + b }

func inJob(f func(*forkjoin.Worker) error) func() {
	return func() { must(forkjoin.Run(context.Background(), f) == nil) }
}

func loop(n int) func() {
	return func() { forkjoin.For(n, func(lo, hi int) { workOn(lo, hi) }) }
}

func fold() {
	must(forkjoin.Fold(items, func() int { return 0 }, func(sum, lo, hi int) int { return sum + workOn(lo, hi) }, add) == items)
}

func search() {
	must(forkjoin.IndexFunc(make([]byte, 20_000), func(byte) bool {
		simulate.Work(500 * time.Nanosecond)
		return false
	}) == -1)
}

const treeDepth = 17

func joinTree(w *forkjoin.Worker) error {
	must(leavesBelow(w, treeDepth) == 1<<treeDepth)
	return nil
}

func leavesBelow(w *forkjoin.Worker, depth int) int {
	if depth == 0 {
		simulate.Work(time.Microsecond)
		return 1
	}
	return add(forkjoin.Join(w, leavesBelow, depth-1, depth-1))
}

func scopeTree(w *forkjoin.Worker) error {
	return forkjoin.Scope(w, func(w *forkjoin.Worker, g *forkjoin.Group) error {
		var node func(depth int) func(*forkjoin.Worker) error
		node = func(depth int) func(*forkjoin.Worker) error {
			return func(w *forkjoin.Worker) error {
				if depth == 0 {
					simulate.Work(time.Microsecond)
				} else {
					g.Go(w, node(depth-1))
					g.Go(w, node(depth-1))
				}
				return nil
			}
		}
		return node(treeDepth)(w)
	})
}

const (
	tasks        = 10_000
	itemsPerTask = items / tasks
)

func oneSpawner(w *forkjoin.Worker) error {
	return forkjoin.Scope(w, func(w *forkjoin.Worker, g *forkjoin.Group) error {
		for range tasks {
			g.Go(w, func(*forkjoin.Worker) error {
				workOn(0, itemsPerTask)
				return nil
			})
		}
		return nil
	})
}

func joinAll(w *forkjoin.Worker) error {
	task := func(*forkjoin.Worker, int) int { return workOn(0, itemsPerTask) }
	must(forkjoin.JoinAll(w, task, make([]int, tasks), add) == items)
	return nil
}

func reduce() { must(forkjoin.Reduce(items, workOn, add) == items) }

func mapItems() {
	must(forkjoin.Map(make([]byte, items), func(byte) byte { return byte(workOn(0, 1)) })[items-1] == 1)
}

func filter() {
	must(len(forkjoin.Filter(make([]byte, items), func(byte) bool { return workOn(0, 1) == 1 })) == items)
}

func scan() {
	xs := make([]byte, items)
	xs[0] = 1
	forkjoin.Scan(xs, func(a, b byte) byte {
		simulate.Work(item)
		return a + b
	})
	must(xs[items-1] == 1)
}

func forEach() {
	must(forkjoin.ForEach(context.Background(), make([]byte, items), func(context.Context, int, byte) error {
		simulate.Work(item)
		return nil
	}) == nil)
}

func callers() {
	const callers, jobsEach = 192, 100
	job := loop(int(50 * time.Microsecond / item))
	var all waitGroup
	for range callers {
		all.Go(func() {
			for range jobsEach {
				job()
			}
		})
	}
	all.Wait()
}
