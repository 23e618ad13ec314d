// Package sortkey says how magpie sort orders two lines: it reads the specifications given to -k,
// finds those keys in a line, and hands them to forkjoin's sort by compound keys.
package sortkey

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Modifiers say how a key is compared.
type Modifiers struct {
	Numeric bool // n
	Human   bool // h: a number with a unit, such as 1.5M
	Fold    bool // f: a to z count as A to Z
	Reverse bool // r
	Blanks  bool // b: blanks at the start of a field do not count
}

func (m Modifiers) isNumber() bool { return m.Numeric || m.Human }

// A key is a part of a line, and the way to compare it.
type key struct {
	start, end position
	Modifiers
	spec  string // as it was given to -k; empty for the whole line, which is the key when there is no other
	named bool   // spec names a column, so the positions wait for a header
}

// A position is one end of a key.
type position struct {
	field      int // from 1; as an end, 0 is the end of the line
	char       int // from 1; as an end, 0 is the end of the field
	skipBlanks bool
}

var (
	byPosition  = regexp.MustCompile(`^(\d+)(?:\.(\d+))?([a-zA-Z]*)(?:,(\d+)(?:\.(\d+))?([a-zA-Z]*))?$`)
	errModifier = errors.New("its modifiers can be b, f, h, n and r")
	errTwoKinds = errors.New("n and h exclude each other")
)

// parsePositions reads FIELD[.CHAR][MODIFIERS][,FIELD[.CHAR][MODIFIERS]].
func parsePositions(spec string) (k key, err error) {
	parts := byPosition.FindStringSubmatch(spec)
	if parts == nil {
		return k, errors.New("a key looks like 2,2 or 3.1,3.4nr, or names a column under --header 1")
	}
	number := func(digits string) int {
		n, _ := strconv.Atoi(digits) // 0 if absent; the greatest int if too large, which is past any line
		return n
	}
	k.start = position{number(parts[1]), number(parts[2]), strings.Contains(parts[3], "b")}
	k.end = position{number(parts[4]), number(parts[5]), strings.Contains(parts[6], "b")}
	if parts[2] == "" {
		k.start.char = 1
	}
	if k.start.field == 0 || k.start.char == 0 || k.end.field == 0 && parts[4] != "" {
		return k, errors.New("fields and characters count from 1")
	}
	k.Modifiers, err = parseModifiers(parts[3] + parts[6])
	return k, err
}

func parseModifiers(letters string) (Modifiers, error) {
	has := func(letter string) bool { return strings.Contains(letters, letter) }
	m := Modifiers{Numeric: has("n"), Human: has("h"), Fold: has("f"), Reverse: has("r"), Blanks: has("b")}
	switch {
	case strings.Trim(letters, "bfhnr") != "":
		return m, errModifier
	case m.Numeric && m.Human:
		return m, errTwoKinds
	}
	return m, nil
}

// inherit gives k the command's modifiers if it has none of its own, as POSIX has it.
func (k *key) inherit(defaults Modifiers) {
	if k.Modifiers == (Modifiers{}) {
		k.Modifiers = defaults
		k.start.skipBlanks, k.end.skipBlanks = defaults.Blanks, defaults.Blanks
	}
}

// Config is the command line's account of an order.
type Config struct {
	Keys         []string  // the arguments of -k
	Defaults     Modifiers // for a key that has none
	Separator    string    // one byte; if empty, a field is some blanks and the text up to the next ones
	CSV          bool      // fields may be quoted
	IgnoreQuotes bool      // split at a separator even if it seems to be inside quotes
	HasHeader    bool      // a key may name its column
}

// An Order compares lines. Once it has seen its headers, any number of goroutines may use it.
type Order struct {
	Config
	keys         []key
	guardsQuotes bool // the input may be CSV that nobody announced
}

// New returns the order that config describes, or an error worded for the command's user.
func New(config Config) (*Order, error) {
	o := &Order{Config: config}
	if o.Defaults.Numeric && o.Defaults.Human {
		return nil, errors.New("-n and -h exclude each other")
	}
	if o.CSV && o.Separator == "" {
		o.Separator = ","
	}
	if o.CSV && (strings.ContainsAny(o.Separator, "\"\r\n\x00") || o.Separator[0] >= 0x80) {
		return nil, fmt.Errorf("--csv cannot take %q as its separator", o.Separator)
	}
	o.guardsQuotes = (o.Separator == "," || o.Separator == ";") && len(o.Keys) > 0 && !o.CSV && !o.IgnoreQuotes
	for _, spec := range o.Keys {
		k, err := parsePositions(spec)
		switch {
		case err == nil:
			k.inherit(o.Defaults)
		case o.HasHeader && spec != "":
			k = key{named: true}
		default:
			return nil, fmt.Errorf("-k %s: %w", spec, err)
		}
		k.spec = spec
		o.keys = append(o.keys, k)
	}
	if len(o.keys) == 0 {
		o.keys = []key{{start: position{field: 1, char: 1}}}
		o.keys[0].inherit(o.Defaults)
	}
	return o, nil
}

// IsPlainText reports whether whole lines are compared byte by byte, so that equal lines are identical.
func (o *Order) IsPlainText() bool {
	return len(o.Keys) == 0 && !o.CSV && o.Defaults == Modifiers{Reverse: o.Defaults.Reverse}
}

// IsPlainNumber reports whether the only key is the number at the start of the line.
func (o *Order) IsPlainNumber() bool { return len(o.Keys) == 0 && !o.CSV && o.Defaults.Numeric }

// IsOneNumber reports whether the only key is a number without a unit, so that lines have a [Order.Word].
func (o *Order) IsOneNumber() bool { return len(o.keys) == 1 && o.keys[0].Numeric && !o.CSV }

// Drops reports whether line is left out of the output. A blank line has no number, and an empty one is no CSV record.
func (o *Order) Drops(line string) bool {
	if line != "" && line[0] > ' ' && line[0] < 0x80 {
		return false
	}
	for i := range o.keys {
		if o.keys[i].isNumber() {
			return strings.TrimSpace(line) == ""
		}
	}
	return o.CSV && line == ""
}
