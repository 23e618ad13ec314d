package search

import (
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/magpie/magpie/forkjoin"
)

type knapsack struct {
	Record
	weights, values []int // the best value for its weight first
	valueFrom       []int // of each item and all those after it
	capacity        int
}

// Knapsack is a random 0/1 knapsack, with two branches a node. Its values follow
// its weights closely, which leaves the bound little to prune.
func Knapsack(items int, seed uint64) Problem {
	random := rand.New(rand.NewPCG(seed, uint64(items)))
	k := &knapsack{values: make([]int, items), valueFrom: make([]int, items+1)}
	for range items {
		k.weights = append(k.weights, 1000+random.IntN(9000))
	}
	slices.Sort(k.weights)
	for i, weight := range slices.Backward(k.weights) {
		k.values[i] = weight + 1000
		k.valueFrom[i] = k.values[i] + k.valueFrom[i+1]
		k.capacity += weight / 2
	}
	root := packing{knapsack: k, room: k.capacity}
	return Problem{
		Record: &k.Record, Optimum: k.optimum(),
		OnMagpie:     func(w *forkjoin.Worker) { packOnMagpie(w, root) },
		OnGoroutines: func(cutoff int) { packOnGoroutines(root, cutoff) },
		Serially:     func() { packSerially(root) },
	}
}

func (k *knapsack) optimum() int64 {
	within := make([]int, k.capacity+1)
	for i, weight := range k.weights {
		for room := k.capacity; room >= weight; room-- {
			within[room] = max(within[room], within[room-weight]+k.values[i])
		}
	}
	return int64(within[k.capacity])
}

// A packing has decided on the items before next.
type packing struct {
	*knapsack
	next, room, value int
}

// promising records p's value, and reports whether more items could beat the best.
func (p packing) promising() bool {
	if p.room < 0 {
		return false
	}
	best := p.offer(int64(p.value))
	return best < p.enough && p.next < len(p.weights) &&
		int64(p.value+min(p.valueFrom[p.next], p.room*p.values[p.next]/p.weights[p.next])) > best
}

func (p packing) branches() (with, without packing) {
	p.next++
	return packing{p.knapsack, p.next, p.room - p.weights[p.next-1], p.value + p.values[p.next-1]}, p
}

func packOnMagpie(w *forkjoin.Worker, p packing) {
	if p.promising() {
		with, without := p.branches()
		forkjoin.Both(w, packOnMagpie, with, without)
	}
}

func packSerially(p packing) {
	if p.promising() {
		with, without := p.branches()
		packSerially(with)
		packSerially(without)
	}
}

func packOnGoroutines(p packing, cutoff int) {
	if p.next >= cutoff {
		packSerially(p)
	} else if p.promising() {
		with, without := p.branches()
		var other sync.WaitGroup
		other.Go(func() { packOnGoroutines(without, cutoff) })
		packOnGoroutines(with, cutoff)
		other.Wait()
	}
}
