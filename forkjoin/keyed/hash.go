package keyed

import (
	"hash/maphash"
	"math"
	"math/bits"
	"reflect"
	"unsafe"

	"github.com/magpie/magpie/internal/sched/shim"
)

// A hasher hashes the keys of one call.
type hasher[K comparable] struct {
	// word says that keys are equal when their bits are, and fit in a word. They
	// are then quicker to hash again than to keep the hashes of.
	word         bool
	mask, factor uint64 // the seeds for words
	seed         maphash.Seed
}

func newHasher[K comparable]() hasher[K] {
	if kind := reflect.TypeFor[K]().Kind(); reflect.Bool <= kind && kind <= reflect.Uintptr {
		return hasher[K]{word: true, mask: randomWord(), factor: randomWord() | 1}
	}
	return hasher[K]{seed: maphash.MakeSeed()}
}

func randomWord() uint64 { return uint64(shim.IntN(math.MaxInt))<<32 ^ uint64(shim.IntN(math.MaxInt)) }

// hashAll fills hashes, which is as long as keys.
func (h *hasher[K]) hashAll(hashes []uint32, keys []K) {
	hashes = hashes[:len(keys)]
	if !h.word {
		for i := range keys {
			hashes[i] = uint32(maphash.Comparable(h.seed, keys[i]))
		}
		return
	}
	mask, factor := h.mask, h.factor
	for i := range keys {
		hashes[i] = hashWord(&keys[i], mask, factor)
	}
}

// hashWord takes two multiplications. With one, some seeds pile up evenly spaced keys.
func hashWord[K any](key *K, mask, factor uint64) uint32 {
	var word uint64
	switch p := unsafe.Pointer(key); unsafe.Sizeof(*key) {
	case 1:
		word = uint64(*(*uint8)(p))
	case 2:
		word = uint64(*(*uint16)(p))
	case 4:
		word = uint64(*(*uint32)(p))
	case 8:
		word = *(*uint64)(p)
	}
	hi, lo := bits.Mul64(word^mask, 0x9e3779b97f4a7c15)
	return uint32((hi ^ lo) * factor >> 32)
}
