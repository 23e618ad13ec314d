package deque

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/require"
)

// Operations in a history; a positive input pushes that number. An output is the
// element taken, or one of the constants.
const (
	popOp   = -1
	stealOp = -2

	// Not 0, which is what a second taker would find in a cleared cell.
	nothing  = -1
	lostRace = -2
)

var sequentialDeque = porcupine.Model{
	Init:  func() any { return []int{} },
	Equal: func(a, b any) bool { return slices.Equal(a.([]int), b.([]int)) },
	Step: func(state, input, output any) (bool, any) {
		held, op, got := state.([]int), input.(int), output.(int)
		switch {
		case op > 0:
			return true, append(slices.Clip(held), op)
		case got == lostRace:
			return true, held
		case len(held) == 0:
			return got == nothing, held
		case op == popOp:
			return got == held[len(held)-1], held[:len(held)-1]
		}
		return got == held[0], held[1:]
	},
}

// A history records concurrent operations on one deque.
type history struct {
	owner *Owner[int]
	clock atomic.Int64
	mu    sync.Mutex
	ops   []porcupine.Operation
}

func (h *history) do(ops ...int) {
	for _, op := range ops {
		call, got := h.clock.Add(1), nothing
		switch op {
		case popOp:
			if x, ok := h.owner.Pop(); ok {
				got = x
			}
		case stealOp:
			switch x, outcome := h.owner.Thief().Steal(); outcome {
			case Stolen:
				got = x
			case Retry:
				got = lostRace
			}
		default:
			h.owner.Push(op)
		}
		returned := h.clock.Add(1)
		h.mu.Lock()
		h.ops = append(h.ops, porcupine.Operation{Input: op, Output: got, Call: call, Return: returned})
		h.mu.Unlock()
	}
}

// linearizable empties the deque, so that a lost element shows, and checks the history.
func (h *history) linearizable() bool {
	h.do(slices.Repeat([]int{popOp}, h.owner.Len()+1)...)
	return porcupine.CheckOperations(sequentialDeque, h.ops)
}

func TestConcurrentHistoriesAreLinearizable(t *testing.T) {
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 0))
		var h history
		h.owner, _ = nearWrap[int](seed % 50)
		var done atomic.Bool
		var started, thieves sync.WaitGroup
		started.Add(2)
		for range 2 {
			thieves.Go(func() {
				started.Done()
				for n := 0; n < 40 && !done.Load(); {
					if h.owner.Len() == 0 {
						runtime.Gosched()
						continue
					}
					h.do(stealOp)
					n++
				}
			})
		}
		started.Wait()
		for i := range 150 {
			h.do([]int{i + 1, i + 1, popOp}[random.IntN(3)])
		}
		done.Store(true)
		thieves.Wait()
		require.True(t, h.linearizable(), "seed %d: %v", seed, h.ops)
	}
}

func TestTheModelRejectsAnElementTakenTwice(t *testing.T) {
	require.False(t, porcupine.CheckOperations(sequentialDeque, []porcupine.Operation{
		{Input: 7, Output: nothing, Call: 0, Return: 1},
		{Input: popOp, Output: 7, Call: 2, Return: 5},
		{Input: stealOp, Output: 7, Call: 3, Return: 4},
	}))
}
