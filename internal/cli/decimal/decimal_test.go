package decimal

import (
	"cmp"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// ladder holds values in ascending order, each in several spellings.
var ladder = [][]string{
	{"-1e999999999999999999"}, {"-2e999999999"}, {"-1e999999999", "-10e999999998"}, {"-1e255"}, {"-9e254"},
	{"-18446744073709551616"}, {"-9223372036854775809"}, {"-9223372036854775808"}, {"-9223372036854775807"},
	{"-1.00000000000000000123"}, {"-1.0000000000000000012"}, {"-1", "-1.0", "-01", "-.1e1"}, {"-1e-256"}, {"-1e-999999999"},
	{"0", "-0", "+0", "0.0", ".0", "0.", "000", "0e999999999", "-0e-5"},
	{"1e-999999999"}, {"9.9e-257"}, {"1e-256"}, {"1.1e-256"}, {"0.1", ".1", "1e-1", "0.10"}, {"0.10000000000000000001"},
	{"0.9999999999999999"}, {"0.99999999999999999"}, {"1", "+1", "1.", "1E0", "1e+00000000000000000000", "0.001e3"},
	{"12345678.12345678", "1234567812345678e-8"}, {"9007199254740992"}, {"9007199254740992.5"}, {"9007199254740993"},
	{"9223372036854775807"}, {"9223372036854775808"}, {"18446744073709551614"},
	{"18446744073709551615", "1.8446744073709551615e19"}, {"18446744073709551616"},
	{"9.999999999999999e254"}, {"9.9999999999999999e254"}, {"1e255"}, {"1e999999999"}, {"1e999999999999999999"},
}

func requireOrder(t *testing.T, a, b string, want int) {
	t.Helper()
	x, err := parse(a)
	require.NoError(t, err, a)
	y, err := parse(b)
	require.NoError(t, err, b)
	require.Equal(t, want, cmp.Compare(x.FullKey(), y.FullKey()), "full keys of %s and %s", a, b)
	if x.Key() != y.Key() || Exact(x.Key()) {
		require.Equal(t, want, cmp.Compare(x.Key(), y.Key()), "keys of %s and %s", a, b)
	}
}

func TestKeysFollowExactValue(t *testing.T) {
	for i, as := range ladder {
		for j, bs := range ladder {
			for _, a := range as {
				for _, b := range bs {
					requireOrder(t, a, b, cmp.Compare(i, j))
				}
			}
		}
	}
}

func TestEverydayNumbersHaveExactKeys(t *testing.T) {
	for _, s := range []string{"0", "-19.99", "1700000000123456", "6.02e23", "1.500000000000000000000"} {
		n, err := parse(s)
		require.NoError(t, err)
		require.True(t, Exact(n.Key()), s)
	}
}

var notNumbers = []string{
	"", "-", "+", ".", "-.", "e5", ".e5", "1e", "1e+", "1e5.0", "1.2.3", "--1", "1-", "1,5", "1 000", "1_000",
	"0x10", "n/a", "NaN", "inf", "5%", "١٢", "1234567/", "1234567:", "1234567\xb5", "1e99999999999999999999x",
}

func TestParseRefusesWhatIsNotANumber(t *testing.T) {
	for _, s := range notNumbers {
		_, err := parse(s)
		require.ErrorIs(t, err, ErrSyntax, s)
	}
	_, err := parse("1e1000000000000000000")
	require.ErrorIs(t, err, ErrExponent)
}

var grammar = regexp.MustCompile(`^([+-]?(?:\d+\.?\d*|\.\d+))(?:[eE]([+-]?\d+))?$`)

// split reads s with math/big, keeping the exponent apart so that it is never expanded.
func split(s string) (mantissa *big.Rat, exponent *big.Int, err error) {
	parts := grammar.FindStringSubmatch(s)
	if parts == nil {
		return nil, nil, ErrSyntax
	}
	mantissa, _ = new(big.Rat).SetString(parts[1])
	exponent, _ = new(big.Int).SetString(cmp.Or(parts[2], "0"), 10)
	if exponent.CmpAbs(big.NewInt(exponentLimit)) >= 0 {
		return nil, nil, ErrExponent
	}
	return mantissa, exponent, nil
}

func FuzzOrderAgreesWithBig(f *testing.F) {
	for i := 1; i < len(ladder); i++ {
		f.Add(ladder[i-1][0], ladder[i][len(ladder[i])-1])
	}
	for _, s := range notNumbers {
		f.Add(s, "1")
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		x, xExponent, want := split(a)
		_, err := parse(a)
		require.Equal(t, want, err)
		y, yExponent, yErr := split(b)
		if err != nil || yErr != nil {
			return
		}
		// Exponents that differ by more than all the digits decide the order as any larger difference would.
		bound := int64(len(a) + len(b))
		shift := max(-bound, min(bound, xExponent.Int64()-yExponent.Int64()))
		scale, _ := new(big.Rat).SetString("1e" + strconv.FormatInt(shift, 10))
		requireOrder(t, a, b, x.Mul(x, scale).Cmp(y))
	})
}

func FuzzPlainAgreesWithBig(f *testing.F) {
	for _, spellings := range append(ladder, notNumbers, []string{"99999999999999999999", strings.Repeat("1", 24)}) {
		for _, s := range spellings {
			f.Add(s)
		}
	}
	f.Fuzz(func(t *testing.T, s string) {
		want, plain := new(big.Int).SetString(s, 10)
		plain = plain && want.String() == s
		requirePlain[int64](t, s, plain && want.IsInt64())
		requirePlain[uint64](t, s, plain && want.IsUint64())
	})
}

func TestAppendPlainAgreesWithStrconvForEveryFourDigitsInEveryPosition(t *testing.T) {
	for four := range uint64(10000) {
		for scale := uint64(1); scale <= 1e19/10; scale *= 10 {
			for _, value := range []uint64{four * scale, four*scale - 1} {
				if got := string(AppendPlain(nil, value)); got != strconv.FormatUint(value, 10) {
					t.Fatalf("%d is spelled %s", value, got)
				}
				if got := string(AppendPlain(nil, -int64(value))); got != strconv.FormatInt(-int64(value), 10) {
					t.Fatalf("%d is spelled %s", -int64(value), got)
				}
			}
		}
	}
}

func requirePlain[T Integer](t *testing.T, s string, want bool) {
	value, ok := ParsePlain[T](s)
	require.Equal(t, want, ok)
	if ok {
		require.Equal(t, "x"+s, string(AppendPlain([]byte("x"), value)))
	}
}

// parse reads a number that is all of s.
func parse(s string) (Number, error) {
	n, rest, err := Cut(s)
	if rest != "" {
		return n, ErrSyntax
	}
	return n, err
}
