// Package decimal turns numbers written in base ten into sort keys that follow their exact value.
// The work is linear in the length of the text, however large the value.
package decimal

import (
	"encoding/binary"
	"errors"
	"strings"
)

// The errors of Cut. Each reads as the end of a sentence that starts with the text.
var (
	ErrSyntax   = errors.New("is not a number")
	ErrExponent = errors.New("has an exponent of more than 18 digits")
)

// exponentLimit leaves room in an int64 to add the position of the point to an exponent.
const exponentLimit int64 = 1e18

// A Number is ±0.digits × 10^exponent. The zero Number is 0.
type Number struct {
	digits   string // first to last non-zero digit as written, so a point may stand among them
	exponent int64
	negative bool
}

// Cut reads the number at the start of s, and returns what follows it. A number is an optional sign,
// digits with an optional point, and an optional exponent: 7, -.5, +1.25E-3.
func Cut(s string) (n Number, rest string, err error) {
	negative, s := cutSign(s)
	point := skipDigits(s, 0)
	end, count := point, point
	if point < len(s) && s[point] == '.' {
		end = skipDigits(s, point+1)
		count = end - 1
	}
	if count == 0 {
		return Number{}, "", ErrSyntax
	}
	exponent, rest, err := cutExponent(s[end:])
	if err != nil {
		return Number{}, rest, err
	}

	first := 0
	for first < end && s[first] <= '0' { // a zero or the point
		first++
	}
	if first == end {
		return Number{}, rest, nil
	}
	for s[end-1] <= '0' {
		end--
	}
	if first > point {
		point++
	}
	return Number{s[first:end], exponent + int64(point-first), negative}, rest, nil
}

// cutExponent returns 0 and all of s unless s starts with a whole exponent.
func cutExponent(s string) (exponent int64, rest string, err error) {
	if s == "" || s[0] != 'e' && s[0] != 'E' {
		return 0, s, nil
	}
	negative, digits := cutSign(s[1:])
	count := skipDigits(digits, 0)
	if count == 0 {
		return 0, s, nil
	}
	for i := range count {
		if exponent >= exponentLimit/10 {
			return 0, digits[count:], ErrExponent
		}
		exponent = exponent*10 + int64(digits[i]-'0')
	}
	if negative {
		exponent = -exponent
	}
	return exponent, digits[count:], nil
}

// cutSign has no branch on the minus, which would be unpredictable.
func cutSign(s string) (negative bool, rest string) {
	if s == "" || s[0] == '+' {
		return false, strings.TrimPrefix(s, "+")
	}
	var minus int
	if s[0] == '-' {
		minus = 1
	}
	return minus == 1, s[minus:]
}

// skipDigits returns the index of the first byte from i on that is not a digit.
func skipDigits(s string, i int) int {
	for i+8 <= len(s) && allDigits(load8(s[i:])) {
		i += 8
	}
	for i < len(s) && s[i]-'0' <= 9 {
		i++
	}
	return i
}

// Sign returns -1, 0 or 1.
func (n Number) Sign() int {
	switch {
	case n.digits == "":
		return 0
	case n.negative:
		return -1
	}
	return 1
}

// Each number of at most keyDigits digits, with an exponent within ±keyExponent, has an even key of its own:
// zeroKey for 0, and 2 more or less for each next such number. Any other number shares the odd key between its neighbours.
const (
	keyDigits   = 16
	keyExponent = 255
	leastLead   = 1e15          // the least value of keyDigits digits that do not start with 0
	perExponent = 9 * leastLead // how many such values there are
	zeroKey     = 1 << 63
)

// Key returns a key that never orders two numbers against their values.
// Numbers with the same key are equal if the key is [Exact]; otherwise [Number.FullKey] tells them apart.
func (n Number) Key() uint64 {
	var steps uint64
	switch {
	case n.digits == "":
	case n.exponent < -keyExponent:
		steps = 1
	case n.exponent > keyExponent:
		steps = zeroKey - 1
	default:
		lead, more := n.lead()
		steps = 2 * (uint64(n.exponent+keyExponent)*perExponent + lead - leastLead + 1)
		if more {
			steps++
		}
	}
	if n.negative {
		steps = -steps
	}
	return zeroKey + steps
}

// Exact reports whether only one value has the given [Number.Key].
func Exact(key uint64) bool { return key%2 == 0 }

var powersOfTen = [keyDigits + 1]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16}

// lead returns the first keyDigits digits, padded with zeros, and whether more follow.
func (n Number) lead() (lead uint64, more bool) {
	s, wanted := n.digits, keyDigits
	for s != "" && wanted > 0 {
		if wanted >= 8 && len(s) >= 8 && allDigits(load8(s)) {
			lead = lead*1e8 + valueOf8(load8(s))
			s, wanted = s[8:], wanted-8
			continue
		}
		if s[0] != '.' {
			lead = lead*10 + uint64(s[0]-'0')
			wanted--
		}
		s = s[1:]
	}
	return lead * powersOfTen[wanted], s != ""
}

// FullKey returns a string whose byte order is the order of the values, and that equal values share.
func (n Number) FullKey() string {
	if n.digits == "" {
		return "\x80"
	}
	whole, fraction, _ := strings.Cut(n.digits, ".")
	key := append(make([]byte, 0, 64), 0xff)
	key = binary.BigEndian.AppendUint64(key, uint64(n.exponent)+1<<63)
	key = append(append(key, whole...), fraction...)
	if n.negative {
		// The inverted terminator puts -0.12 after -0.123, of which it would otherwise be a prefix.
		key = append(key, 0)
		for i := range key {
			key[i] = ^key[i]
		}
	}
	return string(key)
}
