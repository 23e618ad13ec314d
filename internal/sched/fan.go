package sched

import (
	"math"
	"slices"

	"github.com/magpie/magpie/internal/sched/shim"
)

// keptFan is the most arguments that a fan keeps room for between uses.
const keptFan = 256

// abandoned is past every index, with room for the claims that follow.
const abandoned = math.MaxInt64 / 2

// A fan is the state of a JoinAll. All its workers take from the front, because a
// search puts its most promising branches there, and so one fork offers them all.
type fan[A, R any] struct {
	next    shim.Int64 // the first argument that nobody has claimed
	fn      func(*Worker, A) R
	args    []A // a copy, so that the caller's slice can stay on its stack
	results []R // each written by the worker that computes it
	run     func(*Worker, fanRole) struct{}
}

// A fanRole is what one half of a join does in a fan.
type fanRole int

const (
	claim       fanRole = iota // compute arguments from the front, all but the last
	finish                     // assist, or compute the last argument if no other is left
	assistOnly                 // assist, if any but the last is left
	claimAndAsk                // claim, and ask for one more assistant, so that their number doubles
)

// JoinAll computes fn of each of two or more args, and then passes the results to
// take, in order. The published half answers for the last argument, so that while
// it waits for a thief it always has work in it.
func JoinAll[A, R any](w *Worker, fn func(*Worker, A) R, args []A, take func(R)) {
	w.mustBeOwn()
	fans := shelfOf[fan[A, R]](w)
	f := fans.take()
	defer f.release(fans)
	if f.run == nil {
		f.run = f.play
	}
	f.fn, f.args, f.results = fn, append(f.args, args...), slices.Grow(f.results, len(args))[:len(args)]
	f.next.Store(0)
	Join(w, f.run, claim, finish)
	for _, result := range f.results {
		take(result)
	}
}

func (f *fan[A, R]) play(w *Worker, role fanRole) (none struct{}) {
	last := int64(len(f.args) - 1)
	switch {
	case role == claim:
		f.claimBefore(w, last)
	case role == claimAndAsk:
		Join(w, f.run, claim, assistOnly)
	case f.next.Load() < last:
		Join(w, f.run, claimAndAsk, role)
	case role == finish && f.next.Load() < abandoned:
		f.results[last] = f.fn(w, f.args[last])
	}
	return none
}

func (f *fan[A, R]) claimBefore(w *Worker, end int64) {
	returned := false
	defer func() {
		if !returned {
			f.next.Store(abandoned)
		}
	}()
	var metered *meteredFan
	if w.meter != nil {
		metered = w.meter.fan(len(f.args))
		w.meter.Forks += len(f.args) - 2
		defer metered.end()
	}
	for i := f.next.Add(1) - 1; i < end; i = f.next.Add(1) - 1 {
		if i > 0 {
			w.spendCredit()
			w.steps++
			w.attend(false)
		}
		if metered != nil {
			metered.next(1)
		}
		f.results[i] = f.fn(w, f.args[i])
	}
	returned = true
}

func (f *fan[A, R]) release(to *shelf[fan[A, R]]) {
	clear(f.args)
	clear(f.results)
	f.fn, f.args, f.results = nil, f.args[:0], f.results[:0]
	if cap(f.args) > keptFan {
		f.args, f.results = nil, nil
	}
	to.putBack()
}
