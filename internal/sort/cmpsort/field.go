package cmpsort

import (
	"cmp"
	"reflect"
	"unsafe"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/runs"
	"github.com/magpie/magpie/internal/sort/sortkit"
	"github.com/magpie/magpie/internal/sort/strsort"
)

// A field is a number or string stored inside an element. Most comparators order
// by one first, and a small sorted sample shows which. Its value then predicts
// the comparator's answers, at the price of an integer sort.
//
// Pointers are not followed: what they point to may be changing under another
// goroutine.
type field struct {
	offset, size uintptr
	kind         reflect.Kind
	descending   bool
}

// appendFields lists the first fields of t, which may itself be a number or string.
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
		for i := 0; i < min(t.Len(), maxArrayFields) && len(fields) < maxFields; i++ {
			fields = appendFields(fields, t.Elem(), offset+uintptr(i)*t.Elem().Size())
		}
	}
	return fields
}

// loadField sets keys[i] to a number that rises with the field of xs[i], or falls
// if the field is descending.
func loadField[E any](keys []uint64, xs []E, f *field) {
	switch {
	case f.kind == reflect.String:
		for i, c := 0, f.coder(); i < len(xs); i++ {
			keys[i] = strsort.TextKey(sortkit.ValueAt[string](&xs[i], f.offset), 0) ^ c.flip
		}
	case f.size == 8:
		loadNumbers[uint64](keys, xs, f.coder())
	case f.size == 4:
		loadNumbers[uint32](keys, xs, f.coder())
	case f.size == 2:
		loadNumbers[uint16](keys, xs, f.coder())
	default:
		loadNumbers[uint8](keys, xs, f.coder())
	}
}

// A coder turns the bits of a field into a key, by inverting some of them.
type coder struct {
	offset             uintptr
	flip, flipNegative uint64
}

func (f *field) coder() coder {
	c := coder{offset: f.offset}
	switch {
	case f.kind >= reflect.Int && f.kind <= reflect.Int64:
		c.flip = 1 << 63
	case f.kind == reflect.Float32 || f.kind == reflect.Float64:
		c.flip, c.flipNegative = 1<<63, 1<<63-1
	}
	if f.descending {
		c.flip = ^c.flip
	}
	return c
}

type unsigned interface {
	uint8 | uint16 | uint32 | uint64
}

// loadNumbers is loadField for a field that is as wide as T.
func loadNumbers[T unsigned, E any](keys []uint64, xs []E, c coder) {
	keys = keys[:len(xs)]
	for i := range xs {
		top := uint64(sortkit.ValueAt[T](&xs[i], c.offset)) << (64 - 8*unsafe.Sizeof(T(0)))
		keys[i] = top ^ c.flip ^ c.flipNegative&uint64(int64(top)>>63)
	}
}

// evidence is a sample that the comparator has sorted.
type evidence[E any] struct {
	sample      []E
	fields      []field
	steps       []bool   // whether each comes strictly after the one before
	unexplained int      // the steps that no chosen field accounts for
	keys        []uint64 // room for one field of each
}

// examine sorts a sample of n elements.
func (s *sorter[E]) examine(w *sched.Worker, xs []E, n int) evidence[E] {
	e := evidence[E]{
		sample: runs.SortedSample(w, xs, n, s.cmp), fields: appendFields(nil, reflect.TypeFor[E](), 0),
		steps: make([]bool, n), keys: make([]uint64, n),
	}
	for i := 1; i < n; i++ {
		if e.steps[i] = s.cmp(e.sample[i-1], e.sample[i]) < 0; e.steps[i] {
			e.unexplained++
		}
	}
	return e
}

// bestField returns the field that accounts for the most steps, and their number.
// If tied is not nil, it looks only at the elements that tie with the one before.
func (e *evidence[E]) bestField(tied []bool) (best field, moves int) {
	for _, f := range e.fields {
		if rises, falls := e.moves(&f, tied); rises+falls > moves {
			best, moves = f, rises+falls
			best.descending = falls > 0
		}
	}
	return best, moves
}

// moves counts a field's rises and falls. It returns none unless the field moves
// one way only, and never between equal elements.
func (e *evidence[E]) moves(f *field, tied []bool) (rises, falls int) {
	loadField(e.keys, e.sample, f)
	for i := 1; i < len(e.sample); i++ {
		if tied != nil && !tied[i] {
			continue
		}
		c := cmp.Compare(e.keys[i-1], e.keys[i])
		if c == 0 && f.kind == reflect.String && tied == nil {
			c = cmp.Compare(sortkit.ValueAt[string](&e.sample[i-1], f.offset), sortkit.ValueAt[string](&e.sample[i], f.offset))
		}
		rises, falls = rises+sortkit.One(c < 0), falls+sortkit.One(c > 0)
		if rises > 0 && falls > 0 || c != 0 && !e.steps[i] {
			return 0, 0
		}
	}
	return rises, falls
}
