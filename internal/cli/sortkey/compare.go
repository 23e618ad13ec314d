package sortkey

import (
	"cmp"
	"strings"
	"sync"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/cli/decimal"
)

// A part is one field of a line's compound key: a word or a text.
// Sorting and comparing both start from parts, so they cannot disagree.
// It has only four fields, so that the compiler builds it in registers.
type part struct {
	word    uint64
	text    string
	kind    partKind
	reverse bool
}

type partKind uint8

const (
	wordPart partKind = iota
	textPart
	foldedPart
)

// fewParts is how many fit on the stack.
const fewParts = 6

var csvDecoders = sync.Pool{New: func() any { return new(csvDecoder) }}

// appendParts appends the compound key of line to dst.
func (o *Order) appendParts(dst []part, line string) (_ []part, err error) {
	r := record{text: line, separator: o.Separator}
	if o.CSV && strings.Contains(line, `"`) {
		decoder := csvDecoders.Get().(*csvDecoder)
		defer csvDecoders.Put(decoder)
		if r, err = decoder.decode(r); err != nil {
			return nil, err
		}
	}
	for i := range o.keys {
		k := &o.keys[i]
		lo, hi, err := o.find(&r, k)
		if err != nil {
			return nil, err
		}
		if !k.isNumber() {
			kind := textPart
			if k.Fold {
				kind = foldedPart
			}
			dst = append(dst, part{text: r.text[lo:hi], kind: kind, reverse: k.Reverse})
			continue
		}
		number, unit, err := o.number(&r, k, lo, hi)
		if err != nil {
			return nil, err
		}
		if k.Human {
			dst = append(dst, part{word: uint64(int64(unit)) + 1<<63, reverse: k.Reverse})
		}
		word := number.Key()
		dst = append(dst, part{word: word, reverse: k.Reverse})
		if !decimal.Exact(word) {
			dst = append(dst, part{text: number.FullKey(), kind: textPart, reverse: k.Reverse})
		}
	}
	return dst, nil
}

// Word returns the [decimal.Number.Key] of a line whose only key is a number, turned round under r.
// Whether it is [decimal.Exact] stays the same.
func (o *Order) Word(line string) (uint64, error) {
	r, k := record{text: line, separator: o.Separator}, &o.keys[0]
	lo, hi := 0, len(line)
	if k.spec != "" {
		var err error
		if lo, hi, err = o.find(&r, k); err != nil {
			return 0, err
		}
	}
	number, _, err := o.number(&r, k, lo, hi)
	if k.Reverse {
		return -number.Key(), err
	}
	return number.Key(), err
}

// find returns the offsets in r between which k lies, unless quotes put them in doubt.
func (o *Order) find(r *record, k *key) (lo, hi int, err error) {
	if lo, hi = r.locate(k); o.guardsQuotes {
		err = r.checkQuotes(hi)
	}
	return lo, hi, err
}

// Add adds the keys of line to k. It adds nothing if they cannot be read.
func (o *Order) Add(k *forkjoin.Key, line string) error {
	parts, err := o.appendParts(make([]part, 0, fewParts), line)
	for i := range parts {
		p := &parts[i]
		if p.reverse {
			k.Desc()
		}
		switch p.kind {
		case foldedPart:
			addFolded(k, p.text)
		case textPart:
			k.String(p.text)
		default:
			k.Uint(p.word)
		}
	}
	return err
}

func addFolded(k *forkjoin.Key, text string) {
	folded := append(make([]byte, 0, 256), text...)
	for i, c := range folded {
		folded[i] = upper(c)
	}
	k.Bytes(folded)
}

func upper(c byte) byte {
	if c-'a' <= 'z'-'a' {
		c -= 'a' - 'A'
	}
	return c
}

// Size returns the bytes that Add would add for line, or the error that it would return.
func (o *Order) Size(line string) (size int, err error) {
	parts, err := o.appendParts(make([]part, 0, fewParts), line)
	for _, p := range parts {
		if p.kind != wordPart {
			size += len(p.text) + strings.Count(p.text, "\x00") + 2 // as forkjoin.Key escapes and ends it
		} else {
			size += 8
		}
	}
	return size, err
}

// MaxSize returns the most that Size can total for lines of so many bytes in all.
func (o *Order) MaxSize(lines, bytes int64) int64 {
	const longestOverhead = 28 // of a number with a unit, and more digits than a word holds
	return int64(len(o.keys)) * (2*bytes + longestOverhead*lines)
}

// Equal reports whether two lines, whose keys can be read, sort as equals.
func (o *Order) Equal(a, b string) bool {
	as, _ := o.appendParts(make([]part, 0, fewParts), a)
	bs, _ := o.appendParts(make([]part, 0, fewParts), b)
	return compareParts(as, bs) == 0
}

// A Sequence compares each line that it is given with the one before, as the sort would.
// It has two short cuts for a key that is one number. Without the one for plain integers, a check
// of those takes 1.7 times as long; without the one for words, a check of decimals takes 1.2 times.
type Sequence struct {
	order                *Order
	plainText, oneNumber bool

	started     bool
	last        string
	lastInteger int64 // the key of last, if isInteger
	isInteger   bool
	lastWord    uint64 // of last, if oneNumber and not isInteger
	parts       []part // of last, or empty if they must be found again
	spare       []part
}

// NewSequence returns a sequence of no lines.
func (o *Order) NewSequence() *Sequence {
	return &Sequence{order: o, plainText: o.IsPlainText(), oneNumber: o.IsOneNumber()}
}

// Next returns a positive number if line sorts after the one before it or is the first, and 0 if they are equal.
func (s *Sequence) Next(line string) (c int, err error) {
	last, lastInteger, wasInteger := s.last, s.lastInteger, s.isInteger
	// Once one line has not been a plain integer, the later ones are not tried.
	if s.last = line; s.oneNumber && (wasInteger || !s.started) {
		s.lastInteger, s.isInteger = s.order.plainInteger(line)
	}
	switch {
	case s.plainText && s.started:
		c = strings.Compare(line, last)
	case s.isInteger && wasInteger:
		c = cmp.Compare(s.lastInteger, lastInteger)
	case s.oneNumber:
		return s.nextByWord(last, line, wasInteger)
	default:
		return s.nextByParts(last, line)
	}
	if s.order.keys[0].Reverse {
		c = -c
	}
	return c, nil
}

// plainInteger returns the only key of line, if it is an integer in its usual spelling.
func (o *Order) plainInteger(line string) (value int64, ok bool) {
	if k := &o.keys[0]; k.spec != "" {
		r := record{text: line, separator: o.Separator}
		lo, hi, err := o.find(&r, k)
		if err != nil {
			return 0, false
		}
		if o.Separator == "" {
			lo = min(r.skipBlanks(lo), hi)
		}
		line = line[lo:hi]
	}
	return decimal.ParsePlain[int64](line)
}

// Detach copies what s needs of the last line, whose memory may then be reused.
func (s *Sequence) Detach() { s.last, s.parts = strings.Clone(s.last), s.parts[:0] }

func (s *Sequence) nextByWord(last, line string, wasInteger bool) (_ int, err error) {
	lastWord := s.lastWord
	if wasInteger {
		lastWord, _ = s.order.Word(last) // it was read before
	}
	if s.lastWord, err = s.order.Word(line); err != nil {
		return 0, err
	}
	if s.parts = s.parts[:0]; !s.started || s.lastWord == lastWord && !decimal.Exact(lastWord) {
		return s.nextByParts(last, line)
	}
	return cmp.Compare(s.lastWord, lastWord), nil
}

func (s *Sequence) nextByParts(last, line string) (_ int, err error) {
	if s.started && len(s.parts) == 0 {
		s.parts, _ = s.order.appendParts(s.parts, last) // it was read before
	}
	s.parts, s.spare = s.spare[:0], s.parts
	if s.parts, err = s.order.appendParts(s.parts, line); err != nil {
		return 0, err
	}
	if !s.started {
		s.started = true
		return 1, nil
	}
	return compareParts(s.parts, s.spare), nil
}

func compareParts(as, bs []part) int {
	for i := range min(len(as), len(bs)) {
		x, y := &as[i], &bs[i]
		if x.reverse {
			x, y = y, x
		}
		if c := cmp.Or(cmp.Compare(x.word, y.word), compareText(x.text, y.text, x.kind == foldedPart)); c != 0 {
			return c
		}
	}
	return 0
}

func compareText(a, b string, fold bool) int {
	if !fold {
		return strings.Compare(a, b)
	}
	for i := range min(len(a), len(b)) {
		if x, y := upper(a[i]), upper(b[i]); x != y {
			return cmp.Compare(x, y)
		}
	}
	return cmp.Compare(len(a), len(b))
}
