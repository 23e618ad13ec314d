package benchcmd

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/bench/workload"
)

// A benchmark is something that the command can measure.
type benchmark struct {
	name, about string
	size        int // the default, until an argument sets it; 0 if it takes none
	least, most int
	onRequest   bool // too slow to run by default
	sleeps      bool
	entries     func(c *command, b benchmark) ([]*entry, error)
}

const nap = time.Millisecond

// The limits keep each benchmark within 2 GB, and its answer within 64 bits.
func catalog() []benchmark {
	uts := func(tree func() *workload.UTS) func(*command, benchmark) ([]*entry, error) {
		return comparing(func(int) workload.Instance { return tree().Instance() })
	}
	return []benchmark{
		{name: "fib", about: "Fibonacci number SIZE, with a fork at every call", size: 30, least: 1, most: 45, entries: comparing(workload.Fib)},
		{name: "tree", about: "sum of a binary tree of SIZE nodes", size: 1_000_000, least: 1, most: 50_000_000, entries: comparing(workload.Tree)},
		{name: "nqueens", about: "placements of SIZE queens", size: 12, least: 1, most: workload.MaxQueens, entries: comparing(workload.NQueens)},
		{name: "skynet", about: "10-way tree, SIZE levels deep", size: 6, least: 1, most: 9, entries: comparing(workload.Skynet)},
		{name: "matmul", about: "product of matrices of side SIZE, a power of two", size: 512, least: workload.MatmulBlock, most: 4096, entries: comparing(workload.Matmul)},
		{name: "uts-t1", about: "unbalanced tree search, wide", entries: uts(workload.T1)},
		{name: "uts-t3", about: "unbalanced tree search, deep and thin", entries: uts(workload.T3)},
		{name: "sort", about: "forkjoin.Sort of SIZE integers in the shape --shape", size: 2_000_000, least: 1, most: 50_000_000, entries: (*command).sortEntries},
		{name: "deque", about: "SIZE pushes and pops, then steals by 1 to N thieves", size: 1_000_000, least: 1, most: 10_000_000, entries: (*command).dequeEntries},
		{name: "wake", about: "delay from a fork to its steal, on a sleeping pool", entries: (*command).wakeEntries},
		{name: "uts-t1l", about: "uts-t1 with 102 million nodes", onRequest: true, entries: uts(workload.T1L)},
		{name: "uts-t3l", about: "uts-t3 with 111 million nodes", onRequest: true, entries: uts(workload.T3L)},
		{name: "sleep-balanced", about: "balanced tree of SIZE leaves that sleep 1 ms", size: 1000, least: 1, most: 100_000, onRequest: true, sleeps: true,
			entries: comparing(func(n int) workload.Instance { return workload.SleepingBalanced(n, nap).Instance })},
		{name: "sleep-loop", about: "loop over SIZE items that sleep 1 ms", size: 1000, least: 1, most: 100_000, onRequest: true, sleeps: true,
			entries: comparing(func(n int) workload.Instance { return workload.SleepingLoop(n, nap).Instance })},
		{name: "sleep-t3", about: "deep, thin tree whose leaves sleep 1 ms", onRequest: true, sleeps: true,
			entries: comparing(func(int) workload.Instance { return workload.SleepingT3(nap).Instance })},
	}
}

func (b benchmark) String() string {
	if b.size == 0 {
		return b.name
	}
	return fmt.Sprint(b.name, "=", b.size)
}

func catalogHelp() string {
	var help strings.Builder
	columns := tabwriter.NewWriter(&help, 0, 0, 2, ' ', 0)
	for _, b := range catalog() {
		mark := ""
		if b.onRequest {
			mark = " *"
		}
		fmt.Fprintf(columns, "  %v\t%s%s\n", b, b.about, mark)
	}
	columns.Flush()
	return help.String()
}

// choose returns the benchmarks that args name, as NAME or NAME=SIZE.
func choose(args []string) ([]benchmark, error) {
	all := catalog()
	if len(args) == 0 {
		return slices.DeleteFunc(all, func(b benchmark) bool { return b.onRequest }), nil
	}
	var chosen []benchmark
	for _, arg := range args {
		name, size, sized := strings.Cut(arg, "=")
		i := slices.IndexFunc(all, func(b benchmark) bool { return b.name == name })
		if i < 0 {
			return nil, fmt.Errorf("no workload is named %q (magpie bench --help lists them)", name)
		}
		b := all[i]
		if sized {
			if err := b.resize(size); err != nil {
				return nil, err
			}
		}
		chosen = append(chosen, b)
	}
	return chosen, nil
}

func (b *benchmark) resize(text string) error {
	if b.size == 0 {
		return fmt.Errorf("%s takes no size", b.name)
	}
	size, err := strconv.Atoi(text)
	if err != nil || size < b.least || size > b.most {
		return fmt.Errorf("%s takes a whole number from %d to %d, not %q", b.name, b.least, b.most, text)
	}
	if b.name == "matmul" && bits.OnesCount(uint(size)) != 1 {
		return fmt.Errorf("matmul takes a power of two, not %d", size)
	}
	b.size = size
	return nil
}

func (c *command) sortEntries(b benchmark) ([]*entry, error) {
	input := c.shape.Make(b.size, 1)
	want, xs := slices.Sorted(slices.Values(input)), make([]int, b.size)
	entries, err := c.compare(b, subject{
		Instance: workload.Instance{
			Serial:   func() int64 { slices.Sort(xs); return 0 },
			Parallel: func(w *forkjoin.Worker) int64 { forkjoin.Sort(xs, forkjoin.In(w)); return 0 },
		},
		reset: func() { copy(xs, input) },
		verify: func() error {
			if !slices.Equal(xs, want) {
				return errors.New("the result differs from that of slices.Sort")
			}
			return nil
		},
	})
	if len(entries) < 2 {
		return entries, err
	}
	// slices.Sort is another algorithm, so efficiency is reckoned from the fewest workers instead.
	for _, e := range entries[1:] {
		e.finishers = append(e.finishers, func() error {
			fewest := entries[1]
			e.Efficiency = new(fewest.Nanos * float64(fewest.Workers) / e.Nanos / float64(e.Workers))
			return nil
		})
	}
	return entries, err
}
