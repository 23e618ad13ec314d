package main

import (
	"fmt"
	"slices"

	"github.com/magpie/magpie/forkjoin/keyed"
	"github.com/magpie/magpie/internal/bench/peers/contest"
)

// A keyedRow is what the grouping and selection suites work on.
type keyedRow[K comparable] struct {
	key   K
	value uint64
}

// A solver does some work, and returns a function that digests the result once the clock has stopped.
type solver func() (digest func() uint64)

// A duel is one piece of work, done by Magpie and by plain serial Go.
type duel struct {
	magpie, serial solver
	setup          func() // undoes what a run did to its input; optional
}

// contestants returns both sides, which each make so many calls in a run, and the
// digest that Magpie gave. Every run of either is checked against that.
func (d duel) contestants(calls int) (_ []contest.Contestant, want uint64) {
	if d.setup != nil {
		d.setup()
	}
	want = d.magpie()()
	return []contest.Contestant{d.enter(contest.Magpie, d.magpie, calls, want), d.enter("serial", d.serial, calls, want)}, want
}

func (d duel) enter(name string, solve solver, calls int, want uint64) contest.Contestant {
	var digest func() uint64
	return contest.Contestant{
		Name: name, Ops: calls, Setup: d.setup,
		Run: func() {
			for range calls {
				digest = solve()
			}
		},
		Check: func() error {
			got := digest()
			if digest = nil; got != want {
				return fmt.Errorf("the result's digest is %x, and that of Magpie's first was %x", got, want)
			}
			return nil
		},
	}
}

func digestInOrder[E any](xs []E, number func(E) uint64) (digest uint64) {
	for _, x := range xs {
		digest = digest*1_000_003 + number(x) + 1
	}
	return digest
}

func itself(x uint64) uint64 { return x }

// A keyedInput is rows, and a way to stand a number for a key in a digest.
type keyedInput[K comparable] struct {
	rows   []keyedRow[K]
	number func(K) uint64
	// The functions that users would pass. Made in generic code, they would be slower.
	key   func(keyedRow[K]) K
	value func(keyedRow[K]) uint64
}

func digestPairs[K comparable, V any](in keyedInput[K], keys []K, values []V, total func(V) uint64) func() uint64 {
	return func() (digest uint64) {
		for i, key := range keys {
			digest += (in.number(key) + 1) * total(values[i])
		}
		return digest
	}
}

func digestMap[K comparable, V any](in keyedInput[K], m map[K]V, total func(V) uint64) func() uint64 {
	return func() (digest uint64) {
		for key, value := range m {
			digest += (in.number(key) + 1) * total(value)
		}
		return digest
	}
}

var keyedCalls = []string{"Reduce", "Count", "Distinct", "Group", "Match"}

func (in keyedInput[K]) duel(call string) duel {
	return map[string]func() duel{"Reduce": in.reduce, "Count": in.count, "Distinct": in.distinct, "Group": in.group, "Match": in.match}[call]()
}

func sumOfTwo(a, b uint64) uint64 { return a + b }

func (in keyedInput[K]) reduce() duel {
	return duel{
		magpie: func() func() uint64 {
			keys, sums := keyed.Reduce(in.rows, in.key, in.value, sumOfTwo)
			return digestPairs(in, keys, sums, itself)
		},
		serial: func() func() uint64 {
			sums := map[K]uint64{}
			for _, row := range in.rows {
				sums[row.key] += row.value
			}
			return digestMap(in, sums, itself)
		},
	}
}

func (in keyedInput[K]) count() duel {
	widen := func(n int) uint64 { return uint64(n) }
	return duel{
		magpie: func() func() uint64 {
			keys, counts := keyed.Count(in.rows, in.key)
			return digestPairs(in, keys, counts, widen)
		},
		serial: func() func() uint64 {
			counts := map[K]int{}
			for _, row := range in.rows {
				counts[row.key]++
			}
			return digestMap(in, counts, widen)
		},
	}
}

func (in keyedInput[K]) distinct() duel {
	keys := make([]K, len(in.rows))
	for i, row := range in.rows {
		keys[i] = row.key
	}
	digest := func(distinct []K) func() uint64 {
		return digestPairs(in, distinct, distinct, func(K) uint64 { return 1 })
	}
	return duel{
		magpie: func() func() uint64 { return digest(keyed.Distinct(keys)) },
		serial: func() func() uint64 {
			var distinct []K
			seen := map[K]struct{}{}
			for _, key := range keys {
				if _, ok := seen[key]; !ok {
					seen[key] = struct{}{}
					distinct = append(distinct, key)
				}
			}
			return digest(distinct)
		},
	}
}

func groupInMap[K comparable](rows []keyedRow[K]) map[K][]keyedRow[K] {
	groups := map[K][]keyedRow[K]{}
	for _, row := range rows {
		groups[row.key] = append(groups[row.key], row)
	}
	return groups
}

func (in keyedInput[K]) group() duel {
	members := func(rows []keyedRow[K]) uint64 { return digestInOrder(rows, in.value) }
	return duel{
		magpie: func() func() uint64 {
			keys, groups := keyed.Group(in.rows, in.key)
			return digestPairs(in, keys, groups, members)
		},
		serial: func() func() uint64 { return digestMap(in, groupInMap(in.rows), members) },
	}
}

// match joins the rows to a table that has one row for each of their keys, in another order.
func (in keyedInput[K]) match() duel {
	keys, _ := keyed.Count(in.rows, in.key)
	table := make([]keyedRow[K], len(keys))
	for i, key := range keys {
		table[i] = keyedRow[K]{key, uint64(i)}
	}
	slices.Reverse(table)
	digest := func(pairs []uint64) func() uint64 { return func() uint64 { return digestInOrder(pairs, itself) } }
	return duel{
		magpie: func() func() uint64 {
			return digest(keyed.Match(in.rows, table, in.key, in.key, func(a, b keyedRow[K]) uint64 { return a.value * b.value }))
		},
		serial: func() func() uint64 {
			var pairs []uint64
			byKey := groupInMap(table)
			for _, a := range in.rows {
				for _, b := range byKey[a.key] {
					pairs = append(pairs, a.value*b.value)
				}
			}
			return digest(pairs)
		},
	}
}
