package keyed

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// Match is an inner join. It returns pair(a, b) for each a and b whose keys are
// equal, in the order of a loop over as around a loop over bs.
//
// It indexes bs, so that had best be the shorter. The extra memory is what [Group]
// takes and returns for bs, up to 32 bytes for each of their keys, and an int for
// each of as. Match panics if there are more pairs than an int can count.
func Match[A, B any, K comparable, R any](as []A, bs []B, keyA func(A) K, keyB func(B) K, pair func(A, B) R, opts ...forkjoin.Option) (pairs []R) {
	inJob(opts, func(w *sched.Worker, grain int) {
		keys, spans, members := arrange(w, grain, bs, keyB)
		j := join[A, B, R]{as: as, members: members, spans: spans, pair: pair}
		if len(keys) == len(bs) {
			j.members, j.spans = bs, nil
		}
		findGroups(w, &j, newIndex(w, keys), keyA)
		pairs = j.run(w)
	})
	return pairs
}

// A join makes the pairs, once each of as has found its group.
type join[A, B, R any] struct {
	as      []A
	members []B
	spans   []span // of each group in members; nil if each is just the member at its own index
	pair    func(A, B) R

	groups []int // for each of as; -1 if it has none
	blocks sched.Blocks
	starts []int // how many pairs come before each block of as
}

// findGroups fills in the rest of j.
func findGroups[A, B, R any, K comparable](w *sched.Worker, j *join[A, B, R], x *index[K], key func(A) K) {
	enoughBlocks := 4 * w.Width() // to share out a few slow keys
	j.blocks = sched.Blocks{N: len(j.as), Size: min(batch, 1+len(j.as)/enoughBlocks)}
	j.groups, j.starts = sortkit.Uncleared[int](len(j.as)), make([]int, j.blocks.Count()+1)
	l := sched.Loop[*probe[K]]{N: j.blocks.Count(), NeverBlocks: true}
	l.Body = func(_ *sched.Worker, p *probe[K], first, end int) *probe[K] {
		if p == nil {
			p = newProbe[K](j.blocks.Size)
		}
		for b := first; b < end; b++ {
			lo, hi := j.blocks.Bounds(b)
			apply(p.keys[:hi-lo], j.as[lo:], key)
			x.find(j.groups[lo:hi], p)
			j.starts[b+1] = j.countPairs(j.groups[lo:hi])
		}
		return p
	}
	l.Run(w)
	for b := range j.blocks.Count() {
		j.starts[b+1] = addPairs(j.starts[b], j.starts[b+1])
	}
}

func (j *join[A, B, R]) countPairs(groups []int) (pairs int) {
	for _, group := range groups {
		pairs = addPairs(pairs, j.spanOf(group).size)
	}
	return pairs
}

func addPairs[N int](a, b N) N {
	if a+b < 0 {
		panic(errTooManyPairs)
	}
	return a + b
}

var errTooManyPairs = fmt.Errorf("keyed: Match: more than %d pairs", math.MaxInt)

func (j *join[A, B, R]) spanOf(group int) span {
	if j.spans == nil || group < 0 {
		return span{group, 1 + group>>(bits.UintSize-1)}
	}
	return j.spans[group]
}

// run shares out the pairs and not as, since one element may have most of them.
func (j *join[A, B, R]) run(w *sched.Worker) []R {
	pairs := sortkit.Uncleared[R](j.starts[j.blocks.Count()])
	sched.For(w, len(pairs), 0, func(_ *sched.Worker, lo, hi int) {
		next, _ := slices.BinarySearch(j.starts, lo+1)
		j.fill(pairs[lo:hi], (next-1)*j.blocks.Size, lo-j.starts[next-1])
	})
	return pairs
}

// fill makes the pairs of the elements from first on, leaving out the first skip.
func (j *join[A, B, R]) fill(pairs []R, first, skip int) {
	s := j.spanOf(j.groups[first])
	for ; skip >= s.size; s = j.spanOf(j.groups[first]) {
		first, skip = first+1, skip-s.size
	}
	at, end := s.start+skip, s.start+s.size
	for n := range pairs {
		for at == end {
			first++
			s := j.spanOf(j.groups[first])
			at, end = s.start, s.start+s.size
		}
		pairs[n] = j.pair(j.as[first], j.members[at])
		at++
	}
}
