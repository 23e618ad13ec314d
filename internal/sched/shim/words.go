//go:build explore || simulate

package shim

import "unsafe"

// One thread runs at a time, so a plain variable is atomic if threads switch only
// before it is touched.
type word[T comparable] struct{ value T }

func (w *word[T]) Load() T {
	beforeLoad(unsafe.Pointer(w))
	return w.value
}

func (w *word[T]) Store(v T) { w.Swap(v) }

func (w *word[T]) Swap(v T) (old T) {
	beforeWrite(unsafe.Pointer(w))
	old, w.value = w.value, v
	return old
}

func (w *word[T]) CompareAndSwap(old, v T) bool {
	beforeWrite(unsafe.Pointer(w))
	if w.value != old {
		return false
	}
	w.value = v
	return true
}

type number[T int32 | int64 | uint32 | uint64] struct{ word[T] }

func (n *number[T]) Add(delta T) T {
	beforeWrite(unsafe.Pointer(n))
	n.value += delta
	return n.value
}

func (n *number[T]) Or(mask T) (old T) {
	beforeWrite(unsafe.Pointer(n))
	old, n.value = n.value, n.value|mask
	return old
}

func (n *number[T]) And(mask T) (old T) {
	beforeWrite(unsafe.Pointer(n))
	old, n.value = n.value, n.value&mask
	return old
}

// Stand-ins for the types of sync/atomic, of the same sizes.
//
//nolint:revive // one comment covers the group
type (
	Bool struct {
		_ [0]uint32
		word[bool]
	}
	Int32          = number[int32]
	Int64          = number[int64]
	Uint32         = number[uint32]
	Uint64         = number[uint64]
	Pointer[T any] = word[*T]
)
