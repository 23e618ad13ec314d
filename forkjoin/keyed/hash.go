package keyed

import (
	"hash/maphash"
	"math"
	"math/bits"
	"reflect"
	"unsafe"

	"github.com/magpie/magpie/internal/sched/shim"
)

// A hasher hashes the keys of one call. An even hash is exact: no other key has it.
// The high half of a hash is the better mixed.
type hasher[K comparable] struct {
	// word says that keys are equal when their bits are, and fit in a word. They
	// are then quicker to hash again than to keep the hashes of.
	word         bool
	text         bool   // keys are strings
	mask, factor uint64 // the seeds for words and short strings
	seed         maphash.Seed
}

func newHasher[K comparable]() hasher[K] {
	kind := reflect.TypeFor[K]().Kind()
	return hasher[K]{
		word: reflect.Bool <= kind && kind <= reflect.Uintptr, text: kind == reflect.String,
		mask: randomWord(), factor: randomWord() | 1, seed: maphash.MakeSeed(),
	}
}

func randomWord() uint64 { return uint64(shim.IntN(math.MaxInt))<<32 ^ uint64(shim.IntN(math.MaxInt)) }

// hashAll fills hashes, which is as long as keys.
func (h *hasher[K]) hashAll(hashes []uint64, keys []K) {
	hashes = hashes[:len(keys)]
	if !h.word {
		for i := range keys {
			hashes[i] = h.hash(keys[i])
		}
		return
	}
	mask, factor := h.mask, h.factor
	for i := range keys {
		hashes[i] = scramble(wordOf(&keys[i]), mask, factor) | 1
	}
}

// hash is for keys that are not words. A string of up to 7 bytes gets an exact
// hash, so its text is read only this once.
func (h *hasher[K]) hash(key K) uint64 {
	if unsafe.Sizeof(key) != unsafe.Sizeof("") || !h.text {
		return maphash.Comparable(h.seed, key) | 1
	}
	s := *(*string)(unsafe.Pointer(&key))
	n := len(s)
	if n == 0 || n > 7 {
		return maphash.String(h.seed, s) | 1
	}
	// These seven places cover a string of any such length, with no branch to mispredict.
	packed := uint64(n)<<1 | uint64(s[0])<<8 | uint64(s[2*n>>3])<<16 | uint64(s[3*n>>3])<<24 |
		uint64(s[4*n>>3])<<32 | uint64(s[5*n>>3])<<40 | uint64(s[6*n>>3])<<48 | uint64(s[n-1])<<56
	// Each step can be undone, and keeps the number even.
	packed = (packed ^ h.mask&^1) * golden
	return (packed ^ packed>>32&^1) * h.factor
}

// golden is 2⁶⁴ over the golden ratio. Its multiples are spread as evenly as can be.
const golden = 0x9e3779b97f4a7c15

// scramble takes two multiplications. With one, some seeds pile up evenly spaced
// words. It is generic so that it is inlined in loops compiled in the user's package.
func scramble[W uint64](word, mask, factor W) W {
	hi, lo := bits.Mul64(uint64(word^mask), golden)
	return W(hi^lo) * factor
}

// wordOf returns the bits of a word key.
func wordOf[K any](key *K) uint64 {
	switch p := unsafe.Pointer(key); unsafe.Sizeof(*key) {
	case 1:
		return uint64(*(*uint8)(p))
	case 2:
		return uint64(*(*uint16)(p))
	case 4:
		return uint64(*(*uint32)(p))
	case 8:
		return *(*uint64)(p)
	}
	return 0
}
