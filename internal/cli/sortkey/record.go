package sortkey

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A record is a line seen as fields.
type record struct {
	text      string
	separator string
	ends      []int // where each field ends, if some may hold the separator
}

// isBlank is true of a line feed too, which under -z a line may hold.
func isBlank(c byte) bool { return c <= ' ' && (c == ' ' || c == '\t' || c == '\n') }

func (r *record) skipBlanks(at int) int {
	for at < len(r.text) && isBlank(r.text[at]) {
		at++
	}
	return at
}

// fieldEnd returns the end of the field that holds the offset at.
func (r *record) fieldEnd(at int) int {
	switch {
	case r.ends != nil:
		i, _ := slices.BinarySearch(r.ends, at)
		return r.ends[i]
	case r.separator != "":
		if i := strings.IndexByte(r.text[at:], r.separator[0]); i >= 0 {
			return at + i
		}
		return len(r.text)
	}
	for at = r.skipBlanks(at); at < len(r.text) && !isBlank(r.text[at]); {
		at++
	}
	return at
}

// skip returns the start of the nth field after the one that starts at the offset at.
func (r *record) skip(at, n int) int {
	for ; n > 0 && at < len(r.text); n-- {
		at = min(r.fieldEnd(at)+len(r.separator), len(r.text))
	}
	return at
}

// advance returns the offset n characters into the field that starts at the offset at. It may lie in a later field.
func (r *record) advance(at, n int, skipBlanks bool) int {
	if skipBlanks {
		at = r.skipBlanks(at)
	}
	return at + min(n, len(r.text)-at)
}

// locate returns the offsets between which k lies.
func (r *record) locate(k *key) (lo, hi int) {
	first := r.skip(0, k.start.field-1)
	lo = r.advance(first, k.start.char-1, k.start.skipBlanks)
	var last int
	switch {
	case k.end.field == 0:
		return lo, len(r.text)
	case k.end.field >= k.start.field:
		last = r.skip(first, k.end.field-k.start.field)
	default:
		last = r.skip(0, k.end.field-1)
	}
	if k.end.char == 0 {
		return lo, max(lo, r.fieldEnd(last))
	}
	return lo, max(lo, r.advance(last, k.end.char, k.end.skipBlanks))
}

// checkQuotes fails if a quoted field holds a separator at or before the offset end, or goes on in the next line.
func (r *record) checkQuotes(end int) error {
	if strings.IndexByte(r.text, '"') < 0 {
		return nil
	}
	const advice = "read quoted fields with --csv, or split regardless with --ignore-quotes"
	field, open := 0, false
	for at := 0; at < len(r.text); at = r.skip(at, 1) {
		stop := r.fieldEnd(at)
		if !open {
			field++
		}
		// A quote inside a quoted field is doubled, so an odd count opens or closes the field.
		if text := r.text[at:stop]; open || strings.HasPrefix(strings.TrimLeft(text, " "), `"`) {
			open = open != (strings.Count(text, `"`)%2 == 1)
		}
		if open && stop <= end && stop < len(r.text) {
			return fmt.Errorf("field %d: a %q stands inside quotes (%s)", field, r.separator, advice)
		}
	}
	if open {
		return fmt.Errorf("field %d: the line ends inside quotes (%s)", field, advice)
	}
	return nil
}

// A csvDecoder takes the quotes out of one record after another, with the same buffers.
type csvDecoder struct {
	source   strings.Reader
	buffered bufio.Reader
	reader   *csv.Reader
	ends     []int
}

// decode returns r with each field as its plain text. The result is good until the next call.
func (d *csvDecoder) decode(r record) (record, error) {
	if r.text == "" {
		return r, nil
	}
	d.source.Reset(r.text)
	d.buffered.Reset(&d.source)
	if d.reader == nil {
		d.reader = csv.NewReader(&d.buffered)
		d.reader.FieldsPerRecord, d.reader.ReuseRecord = -1, true
	}
	d.reader.Comma = rune(r.separator[0])
	fields, err := d.reader.Read()
	if parseErr, ok := errors.AsType[*csv.ParseError](err); ok {
		return r, fmt.Errorf("field %d: %w (put the whole field in quotes and double those inside it, or name another separator with -t)",
			len(fields)+1, parseErr.Err)
	} else if err != nil {
		return r, nil // only a CR, which the reader takes for an empty line
	}
	d.ends = d.ends[:0]
	end := -1
	for _, field := range fields {
		end += 1 + len(field)
		d.ends = append(d.ends, end)
	}
	return record{strings.Join(fields, r.separator), r.separator, d.ends}, nil
}

// rightmost returns the key that starts in the latest field.
func (o *Order) rightmost() key {
	return slices.MaxFunc(o.keys, func(a, b key) int { return cmp.Compare(a.start.field, b.start.field) })
}

// HasFields reports whether line has separators enough for every key.
func (o *Order) HasFields(line string) bool {
	return strings.Count(line, o.Separator) >= o.rightmost().start.field-1
}

// MissingField returns the error for input in which no line [Order.HasFields].
func (o *Order) MissingField() error {
	k := o.rightmost()
	return fmt.Errorf("-k %s: no record has a field %d (if the separator is not %q, name it with -t)", k.spec, k.start.field, o.Separator)
}
