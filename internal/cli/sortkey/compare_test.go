package sortkey

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

// A sequence has quicker ways for one number, which must agree with the sort's keys.
func TestSequenceOfNumbersAgreesWithTheKeys(t *testing.T) {
	numbers := []string{
		"0", "-0", "7", "07", "-7", " 7", "7.0", "7.5", "10", "", "x", "7x", `"7`, "7 000",
		"1234567890123456788", "1234567890123456789", "1234567890123456789.5", "-1234567890123456789",
	}
	r := rand.New(rand.NewPCG(1, 1))
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	for range 3000 {
		config := Config{Separator: pick("", " ", ",", "\t"), Defaults: Modifiers{Numeric: true, Reverse: r.IntN(2) == 0}}
		if key := pick("", "1,1", "2", "2,2n", "2,2nr", "1.2,1.3", "3,3"); key != "" {
			config.Keys = []string{key}
		}
		order, err := New(config)
		require.NoError(t, err)
		sequence, between := order.NewSequence(), config.Separator+pick("", " ")
		var last []part
		for range 8 {
			line := pick(numbers[:4+r.IntN(len(numbers)-3)]...) + pick("", between+pick(numbers...), between+pick(numbers...))
			parts, wantErr := order.appendParts(nil, line)
			got, err := sequence.Next(line)
			if require.Equal(t, wantErr, err, "%+v: %q", config, line); err != nil {
				break
			}
			want := 1
			if last != nil {
				want = compareParts(parts, last)
			}
			require.Equal(t, want, got, "%+v: %q after %v", config, line, last)
			last = parts
		}
	}
}
