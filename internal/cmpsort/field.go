package cmpsort

import (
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
			keys[i] = sortkit.Prefix(*(*string)(unsafe.Add(unsafe.Pointer(&xs[i]), f.offset)), 0)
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

// loadBits puts the T at offset in each element into the top of a key.
func loadBits[T uint8 | uint16 | uint32 | uint64, E any](keys []uint64, xs []E, offset uintptr) {
	for i := range xs {
		value := *(*T)(unsafe.Add(unsafe.Pointer(&xs[i]), offset))
		keys[i] = uint64(value) << (64 - 8*unsafe.Sizeof(value))
	}
}

// guessField returns the field that best predicts the order of xs, or nil.
func (s *sorter[E]) guessField(xs []E) *field {
	if len(xs) < guessMin || len(s.fields) == 0 {
		return nil
	}
	var spare [guessSample]uint16
	var order [guessSample]uint16
	var sample [guessSample]E
	for i := range sample {
		sample[i] = xs[sortkit.SamplePosition(i, guessSample, len(xs))]
	}
	sortedOrder(sample[:], order[:], spare[:], s.cmp)
	var steps uint // bit i: the comparator puts the i-th strictly after the one before
	for i := 1; i < guessSample; i++ {
		steps |= uint(isNegative(s.cmp(sample[order[i-1]], sample[order[i]]))) << i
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
			_, rise := bits.Sub64(keys[order[i-1]], keys[order[i]], 0)
			_, fall := bits.Sub64(keys[order[i]], keys[order[i-1]], 0)
			rises, falls = rises|uint(rise)<<i, falls|uint(fall)<<i
		}
		moves := bits.OnesCount(rises | falls)
		if (rises == 0 || falls == 0) && (rises|falls)&^steps == 0 && moves > bestMoves {
			best, bestMoves = &field{f.offset, f.size, f.kind, falls != 0}, moves
		}
	}
	return best
}

// sortByField sorts at most sortkit.MaxWords elements by the field, and those
// that it cannot tell apart by the comparator. If the comparator disagrees with
// the result, it moves nothing and reports false.
func sortByField[E any](xs []E, guide *field, cmp func(a, b E) int) bool {
	scratch := sortkit.Borrow()
	defer scratch.Return()

	words := scratch.Words[:len(xs)]
	loadKeys(words, xs, guide)
	least, most := words[0], words[0]
	for _, key := range words {
		least, most = min(least, key), max(most, key)
	}
	shift := uint(bits.LeadingZeros64(most-least)) & 63
	for i, key := range words {
		words[i] = (key-least)<<shift&^sortkit.IndexMask | uint64(i)
	}
	scratch.SortWords(words)

	order, spare := scratch.Indexes[:len(xs)], scratch.Indexes[len(xs):]
	for i, word := range words {
		order[i] = uint16(word & sortkit.IndexMask)
	}
	confirmed := firstDisorder(xs, order, cmp)
	if confirmed < len(order) {
		for from, to := sortkit.NextTie(words, 0); from < to; from, to = sortkit.NextTie(words, to) {
			if to > confirmed {
				sortIndexes(xs, order[from:to], spare, cmp)
			}
		}
		if firstDisorder(xs, order, cmp) < len(order) {
			return false
		}
	}
	sortkit.Permute(xs, order)
	return true
}

// firstDisorder returns the first i at which order departs from the stable order
// of xs, or len(order).
func firstDisorder[E any](xs []E, order []uint16, cmp func(a, b E) int) int {
	for i := 1; i < len(order); i++ {
		a, b := order[i-1], order[i]
		// Equal elements are in order only if their indexes are.
		if cmp(xs[a], xs[b]) >= isNegative(int(a)-int(b)) {
			return i
		}
	}
	return len(order)
}
