package sortkit

import (
	"reflect"
	"unsafe"
	"weak"

	"github.com/magpie/magpie/internal/sched/shim"
)

// A Scratch is one task's working memory: about 330 KiB. Its contents are
// arbitrary at first.
type Scratch struct {
	self      weak.Pointer[Scratch]
	texts     [MaxWords]string // early, so that the collector scans no further
	textsUsed int

	Words   [2 * MaxWords]uint64 // the second half is spare room for a radix sort
	Indexes [maxBlock]uint16
	Counts  [InCache]uint16
}

// scratches holds weak pointers: an idle Scratch is garbage like any other, which
// a sort may reuse until the next collection.
var scratches shim.Pool

// Borrow returns a Scratch. A sort's task must not fork until it has called Return,
// which bounds their number by the number of workers.
func Borrow() *Scratch {
	for idle := scratches.Get(); idle != nil; idle = scratches.Get() {
		if s := idle.(weak.Pointer[Scratch]).Value(); s != nil {
			return s
		}
	}
	s := new(Scratch)
	s.self = weak.Make(s)
	return s
}

// Return leaves s for the next task, or for the garbage collector.
func (s *Scratch) Return() {
	clear(s.texts[:s.textsUsed])
	s.textsUsed = 0
	scratches.Put(s.self) //nolint:staticcheck // a weak.Pointer is one pointer, so this does not allocate
}

// Texts returns room for n strings, which s lets go of in Return.
func (s *Scratch) Texts(n int) []string {
	s.textsUsed = max(s.textsUsed, n)
	return s.texts[:n]
}

// Order returns the indexes that words hold, in the front of s.Indexes.
func (s *Scratch) Order(words []uint64, indexMask uint64) []uint16 {
	order := s.Indexes[:len(words)]
	for i, word := range words {
		order[i] = uint16(word & indexMask)
	}
	return order
}

// Permute rearranges xs, so that its i-th element is the one that was its order[i]-th.
// It uses up order and s.Words, in which it keeps a copy if that can hold one. Each step
// along a cycle waits for the one before: without the copy, 10,000 pairs take 1.15 times as long.
func Permute[E any](s *Scratch, xs []E, order []uint16) {
	if uintptr(len(xs))*unsafe.Sizeof(xs[0]) > unsafe.Sizeof(s.Words) || HasPointers(reflect.TypeFor[E]()) {
		followCycles(xs, order)
		return
	}
	before := unsafe.Slice((*E)(unsafe.Pointer(&s.Words)), len(xs))
	copy(before, xs)
	for i, from := range order {
		xs[i] = before[from]
	}
}

func followCycles[E any](xs []E, order []uint16) {
	for start, from := range order {
		if int(from) == start {
			continue
		}
		first, at := xs[start], start
		for int(from) != start {
			xs[at], order[at] = xs[from], uint16(at)
			at, from = int(from), order[from]
		}
		xs[at], order[at] = first, uint16(at)
	}
}
