package sched

import (
	"golang.org/x/sys/cpu"

	"github.com/magpie/magpie/internal/sched/shim"
)

// A roster is a list that only grows, of entries that workers claim and release.
// Any goroutine may read it, and nothing takes a lock. A job lists its workers in
// one, a loop its stretches and a scope its lanes.
type roster[T any] struct {
	added shim.Int64 // entries after the first
	_     cpu.CacheLinePad
	rest  shim.Pointer[segment[T]]
	first entry[T] // the owner's, so that work done alone allocates no segment
}

type entry[T any] struct {
	item   T
	holder shim.Pointer[Worker] // nil while the entry is free
	row    shim.Int32           // in a traced job, the last holder's row of the trace
}

type segment[T any] struct {
	entries []entry[T]
	next    shim.Pointer[segment[T]]
}

func (r *roster[T]) size() int { return 1 + int(r.added.Load()) }

// at returns entry i, or nil if it has not been allocated.
func (r *roster[T]) at(i int) *entry[T] {
	if i--; i < 0 {
		return &r.first
	}
	for s := r.rest.Load(); s != nil; s = s.next.Load() {
		if i < len(s.entries) {
			return &s.entries[i]
		}
		i -= len(s.entries)
	}
	return nil
}

// find returns the first entry that match accepts, or nil. It starts at a random
// one, so that thieves spread out.
func (r *roster[T]) find(match func(*entry[T]) bool) *entry[T] {
	n := r.size()
	i := shim.IntN(n)
	for range n {
		if e := r.at(i); e != nil && match(e) {
			return e
		}
		if i++; i == n {
			i = 0
		}
	}
	return nil
}

// claim gives w an entry. The first width entries are new ones, which is quicker
// than looking for a free one. Past those it returns nil unless it may grow.
func (r *roster[T]) claim(w *Worker, width int, mayGrow bool) *entry[T] {
	for {
		if r.size() >= width {
			if e := r.find(func(e *entry[T]) bool { return e.take(w) }); e != nil || !mayGrow {
				return e
			}
		}
		if i := int(r.added.Add(1)); mayGrow || i < width {
			if e := r.allocate(i, width, mayGrow); e.take(w) {
				return e
			}
		}
	}
}

// allocate returns entry i. A roster that may not grow has room for width entries and no more.
func (r *roster[T]) allocate(i, width int, mayGrow bool) *entry[T] {
	size := max(1, width-1)
	if mayGrow {
		size = min(size, largestFirstSegment)
	}
	for link := &r.rest; r.at(i) == nil; link, size = &link.Load().next, 2*size {
		if link.Load() == nil {
			link.CompareAndSwap(nil, &segment[T]{entries: make([]entry[T], size)})
		}
	}
	return r.at(i)
}

func (e *entry[T]) take(w *Worker) bool {
	if e.holder.Load() != nil || !e.holder.CompareAndSwap(nil, w) {
		return false
	}
	if w.job.session != nil {
		e.row.Store(w.row.Load())
	}
	return true
}

func (e *entry[T]) release() { e.holder.Store(nil) }
