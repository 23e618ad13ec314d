package sched

import (
	"slices"

	"golang.org/x/sys/cpu"

	"github.com/magpie/magpie/internal/sched/shim"
)

type fanCounter struct {
	claims shim.Int64
	_      cpu.CacheLinePad
}

// A fan is the state of a JoinAll. All its workers take from the front, because a
// search puts its most promising branches there, and so one fork offers them all.
type fan[A, R any] struct {
	// Counter k of n hands out arguments k, k+n and so on. There are several only in a
	// long fan on a wide pool, whose workers would queue for one.
	counters  []fanCounter
	abandoned shim.Bool // an argument has panicked
	fn        func(*Worker, A) R
	args      []A // a copy, so that the caller's slice can stay on its stack
	results   []R // each written by the worker that computes it
	run       func(*Worker, fanRole) struct{}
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
	counters := max(1, min(len(args)/argsPerCounter, w.Width()/workersPerCounter))
	f.counters = slices.Grow(f.counters[:0], counters)[:counters]
	clear(f.counters)
	f.abandoned = shim.Bool{}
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
	case f.hasBefore(last):
		Join(w, f.run, claimAndAsk, role)
	case role == finish && !f.abandoned.Load():
		f.results[last] = f.fn(w, f.args[last])
	}
	return none
}

func (f *fan[A, R]) hasBefore(end int64) bool {
	for k := range f.counters {
		if f.counters[k].claims.Load()*int64(len(f.counters))+int64(k) < end {
			return !f.abandoned.Load()
		}
	}
	return false
}

func (f *fan[A, R]) claimBefore(w *Worker, end int64) {
	returned := false
	defer func() {
		if !returned {
			f.abandoned.Store(true)
		}
	}()
	var calls *siblings
	if w.meter != nil {
		calls = w.meter.siblings(len(f.args))
		w.meter.Forks += len(f.args) - 2
		defer calls.end()
	}
	// Taking from each counter in turn keeps them level.
	n, k := len(f.counters), 0
	if n > 1 {
		k = shim.IntN(n)
	}
	for spent := 0; spent < n && !f.abandoned.Load(); k++ {
		if k == n {
			k = 0
		}
		i := (f.counters[k].claims.Add(1)-1)*int64(n) + int64(k)
		if i >= end {
			spent++
			continue
		}
		spent = 0
		if i > 0 {
			w.spendCredit()
			w.leaves++
			w.attend(false)
		}
		calls.next(1)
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
