package sortkey

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/magpie/magpie/internal/cli/decimal"
)

// number reads the number at the start of key k, which lies from lo to hi in r.
// Its unit is 0 without one, 1 for K, 2 for M and so on, and has the number's sign.
func (o *Order) number(r *record, k *key, lo, hi int) (n decimal.Number, unit int, err error) {
	if o.CSV || k.spec != "" && o.Separator != "" && isBlank(o.Separator[0]) {
		hi = min(hi, r.fieldEnd(lo)) // an empty field must not take the number of the next
	}
	text := strings.TrimSpace(r.text[lo:hi])
	n, rest, err := decimal.Cut(text)
	if k.Human {
		unit, rest = cutUnit(rest)
		unit *= n.Sign()
	}
	switch {
	case err != nil:
	case rest == "" || !o.CSV && o.Separator != "" && rest[0] == o.Separator[0]:
	case !isBlank(rest[0]):
		err = decimal.ErrSyntax
	case k.spec == "" && hasSpacedThousands(r.text):
		err = errSpacedLine
	case o.Separator != "" && hasSpacedThousands(r.text[lo:min(hi, r.fieldEnd(lo))]):
		err = errSpacedField
	}
	if err != nil {
		if k.spec != "" {
			text = strings.TrimSpace(r.text[lo:min(hi, r.fieldEnd(lo))])
		}
		return n, 0, &NumberError{key: *k, text: text, cause: err}
	}
	return n, unit, nil
}

// cutUnit takes a unit such as K, Mi, GB or TiB from the start of s.
func cutUnit(s string) (unit int, rest string) {
	if s != "" {
		if unit = strings.IndexByte("KMGTPEZYRQ", s[0]) + 1; s[0] == 'k' {
			unit = 1
		}
	}
	if unit > 0 {
		s = strings.TrimPrefix(s[1:], "i")
	}
	return unit, strings.TrimPrefix(s, "B")
}

var (
	spacedThousands = regexp.MustCompile(`^[+-]?\d{1,3}( \d{3})+$`)
	errSpacedLine   = errors.New("could be one number or several")
	errSpacedField  = errors.New("could be one number with its thousands spaced out")
)

func hasSpacedThousands(s string) bool {
	return len(s) > 4 && s[len(s)-4] == ' ' && s[0] != ' ' && spacedThousands.MatchString(s) // the first tests save time
}

// A NumberError says that a key is not a number.
type NumberError struct {
	FirstLine bool // it is in the first line of its file, which may be a title; the reader of the file sets this

	key   key
	text  string
	cause error
}

func (e *NumberError) Error() string {
	const shown = 60
	what := fmt.Sprintf("%.*q", shown, e.text)
	if len([]rune(e.text[:min(len(e.text), 4*shown+1)])) > shown {
		what += "..."
	}
	if e.key.spec != "" {
		what = fmt.Sprintf("field %d: %s", e.key.start.field, what)
	}
	return fmt.Sprintf("%s %v (%s)", what, e.cause, e.advice())
}

func (e *NumberError) advice() string {
	asText, byFirstField := "drop -n to sort as text", "-k1,1n"
	if e.key.Human {
		asText = "drop -h to sort as text"
	}
	if e.key.Reverse {
		byFirstField += "r" // a key with modifiers takes none from the command
	}
	if e.key.spec != "" {
		asText = strings.Replace(asText, "-", "the ", 1)
	}
	n, rest, err := decimal.Cut(e.text)
	unit, rest := cutUnit(rest)
	switch {
	case errors.Is(e.cause, errSpacedLine):
		return "take the spaces out, or sort by the first field with " + byFirstField
	case errors.Is(e.cause, errSpacedField):
		return "take the spaces out"
	case !errors.Is(e.cause, decimal.ErrSyntax):
	case strings.Contains(e.text, "\x00"):
		return "UTF-16 needs a byte order mark"
	case strings.Contains(e.text, ",") && strings.Trim(e.text, "0123456789+-., \t") == "":
		if e.key.spec != "" {
			return "write a point for decimals and no commas"
		}
		return "write one number a line, with a point for decimals and no commas"
	case e.text == "":
		return "fill the field in, check the key and -t, or " + asText
	case e.text[0] == '"':
		return "read quoted fields with --csv"
	case err == nil && n.Sign() != 0 && unit > 0 && (rest == "" || isBlank(rest[0])):
		return "sort sizes with -h"
	case e.FirstLine:
		return "keep a title on top with --header 1, or " + asText
	}
	return asText
}
