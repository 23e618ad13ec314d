package cmpsort

import (
	"cmp"
	"math/bits"
	"reflect"
	"unsafe"

	"github.com/magpie/magpie/internal/sortkit"
)

// A field is a number or string stored inside an element. Most comparators order
// by one first, and a small sorted sample shows which. Its value then predicts
// the comparator's answers, at the price of an integer sort.
//
// A field is only ever a guess. No element is placed until the comparator has
// confirmed the place, so a wrong guess costs time and nothing else. Pointers
// are not followed: what they point to may be changing under another goroutine.
type field struct {
	offset, size uintptr
	kind         reflect.Kind
	descending   bool
}

const (
	maxFields   = 24
	guessSample = 12
	guessMin    = 96 // the shortest range that repays a guess
)

// fieldsOf lists the first fields of E, which may itself be a number or string.
func fieldsOf[E any]() []field {
	return appendFields(make([]field, 0, 4), reflect.TypeFor[E](), 0)
}

func appendFields(fields []field, t reflect.Type, offset uintptr) []field {
	switch kind := t.Kind(); {
	case kind >= reflect.Bool && kind <= reflect.Float64, kind == reflect.String:
		fields = append(fields, field{offset: offset, size: t.Size(), kind: kind})
	case kind == reflect.Struct:
		for i := 0; i < t.NumField() && len(fields) < maxFields; i++ {
			f := t.Field(i)
			fields = appendFields(fields, f.Type, offset+f.Offset)
		}
	case kind == reflect.Array:
		for i := 0; i < min(t.Len(), 4) && len(fields) < maxFields; i++ {
			fields = appendFields(fields, t.Elem(), offset+uintptr(i)*t.Elem().Size())
		}
	}
	return fields
}

// loadKeys sets keys[i] to a number that rises with the field of xs[i], or falls
// if the field is descending.
func loadKeys[E any](keys []uint64, xs []E, f *field) {
	keys = keys[:len(xs)]
	switch {
	case f.kind == reflect.String:
		for i := range xs {
			keys[i] = sortkit.TextKey(valueAt[string](&xs[i], f.offset), 0)
		}
	case f.size == 8:
		loadBits[uint64](keys, xs, f.offset)
	case f.size == 4:
		loadBits[uint32](keys, xs, f.offset)
	case f.size == 2:
		loadBits[uint16](keys, xs, f.offset)
	default:
		loadBits[uint8](keys, xs, f.offset)
	}

	var flip, flipNegative uint64
	switch {
	case f.kind >= reflect.Int && f.kind <= reflect.Int64:
		flip = 1 << 63
	case f.kind == reflect.Float32 || f.kind == reflect.Float64:
		flip, flipNegative = 1<<63, 1<<63-1
	}
	if f.descending {
		flip = ^flip
	}
	if flip != 0 {
		for i, key := range keys {
			keys[i] = key ^ flip ^ flipNegative&-(key>>63)
		}
	}
}

func valueAt[T, E any](x *E, offset uintptr) T {
	return *(*T)(unsafe.Add(unsafe.Pointer(x), offset))
}

// loadBits puts the T at offset in each element into the top of a key.
func loadBits[T uint8 | uint16 | uint32 | uint64, E any](keys []uint64, xs []E, offset uintptr) {
	for i := range xs {
		value := valueAt[T](&xs[i], offset)
		keys[i] = uint64(value) << (64 - 8*unsafe.Sizeof(value))
	}
}

// guessField returns the field that best predicts the order of xs, or nil.
func (s *sorter[E]) guessField(xs []E) *field {
	if len(xs) < guessMin || len(s.fields) == 0 {
		return nil
	}
	var sample [guessSample]E
	sortkit.Sample(sample[:], xs)
	sortSmall(sample[:], s.cmp)
	var steps uint // bit i: the comparator puts the i-th strictly after the one before
	for i := 1; i < guessSample; i++ {
		steps |= uint(isNegative(s.cmp(sample[i-1], sample[i]))) << i
	}

	// A field must move one way only, never between equal elements, and at most
	// of the steps.
	var best *field
	bestMoves := bits.OnesCount(steps) / 2
	for _, f := range s.fields {
		var keys [guessSample]uint64
		loadKeys(keys[:], sample[:], &f)
		var rises, falls uint
		for i := 1; i < guessSample; i++ {
			c := cmp.Compare(keys[i-1], keys[i])
			if c == 0 && f.kind == reflect.String {
				c = cmp.Compare(valueAt[string](&sample[i-1], f.offset), valueAt[string](&sample[i], f.offset))
			}
			rises, falls = rises|uint(isNegative(c))<<i, falls|uint(isNegative(-c))<<i
		}
		moves := bits.OnesCount(rises | falls)
		if (rises == 0 || falls == 0) && (rises|falls)&^steps == 0 && moves > bestMoves {
			best, bestMoves = &field{f.offset, f.size, f.kind, falls != 0}, moves
		}
	}
	return best
}
