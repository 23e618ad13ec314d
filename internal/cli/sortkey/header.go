package sortkey

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// SeeHeader finds the columns that keys name in one file's header. Every file must have them in the same fields.
func (o *Order) SeeHeader(header []string) error {
	if !o.CSV && !slices.ContainsFunc(o.keys, func(k key) bool { return k.named }) {
		return nil
	}
	rows := make([][]string, len(header))
	for i, line := range header {
		var err error
		if rows[i], err = o.columnNames(line); err != nil {
			return fmt.Errorf("in the header, %w", err)
		}
	}
	for i, k := range o.keys {
		if !k.named {
			continue
		}
		field, letters, err := findColumn(rows, k.spec)
		if err == nil {
			k.Modifiers, err = parseModifiers(letters)
		}
		if err == nil && k.start.field != 0 && k.start.field != field {
			err = fmt.Errorf("the column is field %d here, and field %d in an earlier file", field, k.start.field)
		}
		if err != nil {
			return fmt.Errorf("-k %s: %w", k.spec, err)
		}
		k.start, k.end = position{field, 1, k.Blanks}, position{field: field}
		k.inherit(o.Defaults)
		k.start.skipBlanks = k.start.skipBlanks || o.Separator == "" // the blanks only line the columns up
		o.keys[i] = k
	}
	return nil
}

func (o *Order) columnNames(line string) (names []string, err error) {
	r := record{text: line, separator: o.Separator}
	if o.CSV {
		var decoder csvDecoder
		r, err = decoder.decode(r)
	} else if o.guardsQuotes {
		err = r.checkQuotes(len(line))
	}
	for at := 0; at < len(r.text); at = r.skip(at, 1) {
		name := strings.TrimSpace(r.text[at:r.fieldEnd(at)])
		if !o.CSV {
			name = strings.Trim(name, `"`)
		}
		names = append(names, name)
	}
	return names, err
}

// findColumn reads spec as NAME or NAME:MODIFIERS, and looks for the name in the first row that has it:
// as it is spelled, or else in any case.
func findColumn(rows [][]string, spec string) (field int, modifiers string, err error) {
	type reading struct{ name, modifiers string }
	readings := []reading{{spec, ""}}
	if colon := strings.LastIndexByte(spec, ':'); colon >= 0 {
		readings = append(readings, reading{spec[:colon], spec[colon+1:]})
	}
	for _, anyCase := range []bool{false, true} {
		for _, r := range readings {
			matches := func(name string) bool { return name == r.name || anyCase && strings.EqualFold(name, r.name) }
			for _, names := range rows {
				i := slices.IndexFunc(names, matches)
				if i >= 0 && slices.ContainsFunc(names[i+1:], matches) {
					return 0, "", errors.New("two columns have that name (give the field's number)")
				} else if i >= 0 {
					return i + 1, r.modifiers, nil
				}
			}
		}
	}
	if _, err := parsePositions(spec); byPosition.MatchString(spec) {
		return 0, "", err
	}
	const mostShown = 20
	names := slices.Concat(rows...)
	return 0, "", fmt.Errorf("no column has that name; the header has %.60q "+
		"(set the separator with -t, count any title in --header N, and write a key as NAME, NAME:nr or 2,2nr)", names[:min(len(names), mostShown)])
}
