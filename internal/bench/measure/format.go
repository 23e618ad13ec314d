package measure

import (
	"fmt"
	"math"
	"strconv"

	"github.com/dustin/go-humanize"
)

// String gives the median and its spread, as in "12.3 ms ±2%".
func (s Summary) String() string {
	return fmt.Sprintf("%s ±%.0f%%", Time(s.Nanos), 100*s.Spread)
}

// Time writes nanoseconds to three significant digits, in the unit that suits them.
func Time(nanos float64) string {
	if nanos < 1 {
		return Digits(nanos) + " ns"
	}
	value, prefix := humanize.ComputeSI(nanos / 1e9)
	return Digits(value) + " " + prefix + "s"
}

// Digits writes x without an exponent, with the decimals that three significant digits need.
func Digits(x float64) string {
	if x == 0 {
		return "0"
	}
	magnitude := math.Floor(math.Log10(math.Abs(x) / 0.9995)) // 99.96 rounds up to 100, not 100.0
	return strconv.FormatFloat(x, 'f', max(0, 2-int(magnitude)), 64)
}
