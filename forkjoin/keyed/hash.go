package keyed

import (
	"hash/maphash"
	"math"
	"math/bits"
	"reflect"
	"unsafe"

	"github.com/magpie/magpie/internal/sched/shim"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// A digest stands for a key in a table. Equal keys have equal digests.
type digest struct {
	word uint64 // the bits of a word key, or else a hash
	rest uint64 // if not zero, no other key has this digest, so the keys need no comparing
}

// A hasher makes the digests of one call.
type hasher[K comparable] struct {
	// words says that the keys are word keys: they fit in 64 bits, and are equal when
	// their bits are. Their digests are quicker to make again than to keep.
	words        bool
	strings      bool
	mask, factor uint64 // the seeds of scramble
	seed         maphash.Seed
}

func newHasher[K comparable]() hasher[K] {
	t := reflect.TypeFor[K]()
	return hasher[K]{
		words: t.Size() <= 8 && bits.OnesCount(uint(t.Size())) == 1 && comparesBits(t), strings: t.Kind() == reflect.String,
		mask: randomWord(), factor: randomWord() | 1, seed: maphash.MakeSeed(),
	}
}

// comparesBits reports whether == compares all the bits of a t, and nothing else.
func comparesBits(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return comparesBits(t.Elem())
	case reflect.Struct:
		padding := t.Size()
		for field := range t.Fields() {
			if field.Name != "_" && comparesBits(field.Type) {
				padding -= field.Type.Size()
			}
		}
		return padding == 0
	}
	return t.Kind() <= reflect.Uintptr || t.Kind() == reflect.Pointer
}

func randomWord() uint64 { return uint64(shim.IntN(math.MaxInt))<<32 ^ uint64(shim.IntN(math.MaxInt)) }

// hasWords is h.words, which for a large K is known when the code is compiled.
func (h *hasher[K]) hasWords() bool { return unsafe.Sizeof(*new(K)) <= 8 && h.words }

func (h *hasher[K]) digestAll(digests []digest, keys []K) {
	for i, key := range keys {
		digests[i] = h.digest(key)
	}
}

// digest gives a string of 1 to 15 bytes an exact digest, so its text is read only
// this once. It does not branch on such a length, which is seldom predictable. With
// maphash alone, Reduce over words of text takes 1.2 to 1.7 times as long.
func (h *hasher[K]) digest(key K) digest {
	if h.hasWords() {
		return digest{word: sortkit.BitsOf(key)}
	}
	if unsafe.Sizeof(key) != unsafe.Sizeof("") || !h.strings {
		return digest{word: maphash.Comparable(h.seed, key)}
	}
	s := *(*string)(unsafe.Pointer(&key))
	n := uint(len(s))
	if n == 0 || n > 15 {
		return digest{word: maphash.String(h.seed, s)}
	}
	// Four reads of 4 bytes cover 4 to 15 bytes, and three of one cover fewer. The
	// longer reads of such a short string are of zeros instead.
	long := (n + 12) / 16 // 1 from 4 bytes on
	text := [2]unsafe.Pointer{unsafe.Pointer(&zeros), unsafe.Pointer(unsafe.StringData(s))}[long]
	second, last := n/8*4, (n-4)*long
	head := fourBytes(text, 0)<<32 | fourBytes(text, second)
	head ^= uint64(s[0]) | uint64(s[n/2])<<8 | uint64(s[n-1])<<16
	// The length takes the place of a byte that is read twice.
	tail := fourBytes(text, last)<<32 | fourBytes(text, last-second)&^0xff | uint64(n)
	return digest{head ^ scramble(tail, h.mask, h.factor), tail}
}

var zeros [4]byte

// fourBytes is generic for the reason that scramble is.
func fourBytes[N uint](text unsafe.Pointer, at N) uint64 {
	b := (*[4]byte)(unsafe.Add(text, at))
	return uint64(uint32(b[0]) | uint32(b[1])<<8 | uint32(b[2])<<16 | uint32(b[3])<<24)
}

// golden is 2⁶⁴ over the golden ratio. Its multiples are spread as evenly as can be.
const golden = 0x9e3779b97f4a7c15

// scramble is a seeded hash, whose high half is the better mixed. It takes two
// multiplications, because with one, some seeds pile up evenly spaced words.
// It is generic so that it is inlined in loops that are compiled in the user's package.
func scramble[W uint64](word, mask, factor W) W {
	hi, lo := bits.Mul64(uint64(word^mask), golden)
	return W(hi^lo) * factor
}
