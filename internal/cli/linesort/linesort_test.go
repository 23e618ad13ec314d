package linesort

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"golang.org/x/text/encoding/unicode"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/cli/sortkey"
	"github.com/magpie/magpie/runtime/compute"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func by(numeric, reverse bool) *sortkey.Order {
	order, _ := sortkey.New(sortkey.Config{Defaults: sortkey.Modifiers{Numeric: numeric, Reverse: reverse}})
	return order
}

func run(c Config) (string, error) {
	c.Order = cmp.Or(c.Order, by(false, false))
	if c.MaxMemory == 0 {
		c.MaxMemory = math.MaxInt32
	}
	if c.Files == nil {
		c.Files = []string{"-"}
	}
	sorted, err := Sort(context.Background(), c)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = sorted.Write(context.Background(), &out)
	return out.String(), err
}

func runOn(c Config, input string) (string, error) {
	c.Stdin = strings.NewReader(input)
	return run(c)
}

func tempFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "input.txt")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// requireSorts checks the output for input that comes as a stream and as a file.
func requireSorts(t *testing.T, c Config, input, want string) {
	t.Helper()
	c.Stdin = iotest.DataErrReader(strings.NewReader(input))
	for _, file := range []string{"-", tempFile(t, input)} {
		c.Files = []string{file}
		got, err := run(c)
		require.NoError(t, err)
		if len(want) < 1000 {
			require.Equal(t, want, got)
		}
		require.True(t, want == got, "wrong output for %s with %+v", file, c)
	}
}

var crAlone = regexp.MustCompile(`^[^\n]*\r[^\n]+$`)

var (
	smallNumber     = regexp.MustCompile(`^([+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?)([ \t]|$)`)
	spacedThousands = regexp.MustCompile(`^[+-]?\d{1,3}( \d{3})+$`)
)

// model is the sort written plainly, with bufio, math/big and slices. It fails on what is not a number.
func model(c Config, input string) (output string, ok bool) {
	type row struct {
		line  string
		value *big.Rat
	}
	c.Order = cmp.Or(c.Order, by(false, false))
	if crAlone.MatchString(input) {
		return "", false
	}
	var out strings.Builder
	var rows []row
	lines := bufio.NewScanner(strings.NewReader(strings.TrimPrefix(input, "\ufeff")))
	lines.Buffer(nil, len(input)+1)
	for n := 0; lines.Scan(); n++ {
		switch text := strings.TrimSpace(lines.Text()); {
		case n < c.Header:
			out.WriteString(lines.Text() + "\n")
		case !c.Order.Defaults.Numeric:
			rows = append(rows, row{line: lines.Text()})
		case smallNumber.MatchString(text) && !spacedThousands.MatchString(lines.Text()):
			value, _ := new(big.Rat).SetString(smallNumber.FindStringSubmatch(text)[1])
			rows = append(rows, row{lines.Text(), value})
		case text != "":
			return "", false
		}
	}
	compare := func(a, b row) int {
		if c.Order.Defaults.Reverse {
			a, b = b, a
		}
		if c.Order.Defaults.Numeric {
			return a.value.Cmp(b.value)
		}
		return strings.Compare(a.line, b.line)
	}
	slices.SortStableFunc(rows, compare)
	if c.Unique {
		rows = slices.CompactFunc(rows, func(a, b row) bool { return compare(a, b) == 0 })
	}
	for _, r := range rows {
		out.WriteString(r.line + "\n")
	}
	return out.String(), true
}

func FuzzSortAgreesWithModel(f *testing.F) {
	for flags := range byte(16) {
		f.Add("b\r\n\n\xff\x00\nb\na\rb\r\r\nc", flags)
		f.Add("\ufeff3\n-12\n\n3\n9223372036854775807\r\n", flags)
		f.Add("  3 200\n12\tb\n3 a\n", flags)
		f.Add("1.0\n 1\n1e0\n\n-.5\n18446744073709551615\n18446744073709551614.9\n1.8446744073709551615e19", flags)
	}
	hugeExponent := regexp.MustCompile(`[eE][+-]?\d{4}`) // math/big would expand it
	f.Fuzz(func(t *testing.T, input string, flags byte) {
		c := Config{Order: by(flags&1 != 0, flags&2 != 0), Unique: flags&4 != 0, Header: int(flags >> 3 & 3)}
		if strings.HasPrefix(input, "\xff\xfe") || strings.HasPrefix(input, "\xfe\xff") || hugeExponent.MatchString(input) {
			t.Skip()
		}
		want, ok := model(c, input)
		got, err := runOn(c, input)
		require.Equal(t, ok, err == nil, err)
		require.Equal(t, want, got)
	})
}

func TestSmallInputs(t *testing.T) {
	numeric := Config{Order: by(true, false)}
	for _, tc := range []struct {
		name        string
		config      Config
		input, want string
	}{
		{"nothing", Config{}, "", ""},
		{"no numbers", numeric, "\n \n", ""},
		{"byte order", Config{}, "b\né\nB\na\n10\n9\n", "10\n9\nB\na\nb\né\n"},
		{"text keeps blank lines", Config{}, "a\n\n \n", "\n \na\n"},
		{"other bytes pass through", Config{}, "\xe9\na\x00b\na\rb\n", "a\x00b\na\rb\n\xe9\n"},
		{"other bytes pass through after a mark", Config{}, "\ufeff\xe9\n\xff\xfe\n\ufeff\n", "\xe9\n\ufeff\n\xff\xfe\n"},
		{"only a mark", Config{}, "\xff\xfe", ""},
		{"reverse and unique", Config{Order: by(false, true), Unique: true}, "a\nb\na\nc\n", "c\nb\na\n"},
		{"equal numbers keep their order", numeric, "1.0\n2\n+1\n01\n1\n", "1.0\n+1\n01\n1\n2\n"},
		{"and do so in reverse", Config{Order: by(true, true)}, "1.0\n2\n+1\n1\n", "2\n1.0\n+1\n1\n"},
		{"unique keeps the first", Config{Order: by(true, true), Unique: true}, "1.0\n-0\n1\n0\n", "1.0\n-0\n"},
		{"spaces do not count", numeric, " 10\n\t9 \n\n  \n8\u00a0\n", "8\u00a0\n\t9 \n 10\n"},
		{"int64 and uint64 together", numeric,
			"18446744073709551615\n-9223372036854775808\n18446744073709551614\n9223372036854775807\n",
			"-9223372036854775808\n9223372036854775807\n18446744073709551614\n18446744073709551615\n"},
		{"huge exponents", numeric, "2e999999999\n1e999999999\n1e-999999999\n0\n-1e999999999\n5\n",
			"-1e999999999\n0\n1e-999999999\n5\n1e999999999\n2e999999999\n"},
		{"header", Config{Order: by(true, false), Header: 2}, "price\r\n\r\n2\n1\n", "price\n\n1\n2\n"},
		{"header longer than the file", Config{Header: 5}, "b\na", "b\na\n"},
	} {
		t.Run(tc.name, func(t *testing.T) { requireSorts(t, tc.config, tc.input, tc.want) })
	}
}

func TestLargeInputsAgreeWithModel(t *testing.T) {
	pool, err := compute.New(compute.Workers(4))
	require.NoError(t, err)
	defer pool.Close()
	random := rand.New(rand.NewPCG(1, 2))
	for name, tc := range map[string]struct {
		lines int
		line  func(i int) string
	}{
		"text on many pages": {20*rowsPerTask + 7, func(int) string { return strconv.Itoa(random.IntN(1000)) }},
		"text with lines longer than a page": {9000, func(i int) string {
			if i%3000 == 0 {
				return strings.Repeat("8", maxPageSize+i) + "\r"
			}
			return strings.Repeat("9", i%5)
		}},
		"int64":  {9000, func(int) string { return strconv.FormatInt(int64(random.Uint64())>>random.IntN(64), 10) }},
		"uint64": {9000, func(int) string { return strconv.FormatUint(random.Uint64(), 10) + "\n"[:random.IntN(2)] }},
		"decimals that differ late": {9000, func(int) string {
			return fmt.Sprintf("%d00000000000000000%d.%s", random.IntN(5)-2, random.IntN(900), "00"[:random.IntN(3)])
		}},
	} {
		t.Run(name, func(t *testing.T) {
			var input strings.Builder
			for i := range tc.lines {
				input.WriteString(tc.line(i) + "\n")
			}
			for _, both := range []bool{false, true} {
				c := Config{Order: by(!strings.HasPrefix(name, "text"), both), Unique: both, Options: []forkjoin.Option{forkjoin.On(pool)}}
				want, ok := model(c, input.String())
				require.True(t, ok)
				requireSorts(t, c, input.String(), want)
			}
		})
	}
}

func TestHundredMegabyteLine(t *testing.T) {
	long := strings.Repeat("m", 100_000_000)
	requireSorts(t, Config{}, "z\n"+long+"\na\n", "a\n"+long+"\nz\n")
}

func TestWhatIsNotANumberIsNamed(t *testing.T) {
	for input, want := range map[string]string{
		"1\n\nn/a\nx\n":            `:3: "n/a" is not a number (drop -n to sort as text)`,
		"price\n1\n":               `:1: "price" is not a number (keep a title on top with --header 1, or drop -n to sort as text)`,
		"1\n1,5\n":                 `:2: "1,5" is not a number (write one number a line, with a point for decimals and no commas)`,
		"1\x00\n\x00":              `:1: "1\x00" is not a number (UTF-16 needs a byte order mark)`,
		"1\n1e1000000000000000000": `:2: "1e1000000000000000000" has an exponent of more than 18 digits (drop -n to sort as text)`,
		strings.Repeat("12\n", 100_000) + strings.Repeat(strings.Repeat("x", 99)+"\n", 9000): `:100001: "` +
			strings.Repeat("x", 60) + `"... is not a number (drop -n to sort as text)`,
	} {
		path := tempFile(t, input)
		_, err := run(Config{Order: by(true, false), Files: []string{tempFile(t, "1\n2\n"), path}})
		require.EqualError(t, err, path+want)
	}
}

func TestEachHeaderIsKeptOnce(t *testing.T) {
	var files []string
	for _, text := range []string{"name\n--\nd\nb", "", "\ufeffname\r\n--\r\nc\r\n", "title\n--\na\n"} {
		files = append(files, tempFile(t, text))
	}
	got, err := run(Config{Header: 2, Files: files})
	require.NoError(t, err)
	require.Equal(t, "name\n--\ntitle\n--\na\nb\nc\nd\n", got)
}

func TestEverySavedFormGivesTheSameLines(t *testing.T) {
	for _, copies := range []int{1, 2000} {
		clean := strings.Repeat("wren\n🐦\n\ufffd\n\nmésange\n", copies)
		want, _ := model(Config{}, clean)
		for _, text := range []string{clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.TrimSuffix(clean, "\n")} {
			requireSorts(t, Config{}, text, want)
			requireSorts(t, Config{}, "\ufeff"+text, want)
			for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
				wide, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
				require.NoError(t, err)
				requireSorts(t, Config{}, wide, want)
				got, err := run(Config{Stdin: iotest.OneByteReader(strings.NewReader(wide))})
				require.NoError(t, err)
				require.Equal(t, want, got)
			}
		}
	}
}

func TestLinesThatEndInCRAloneAreRefused(t *testing.T) {
	for _, input := range []string{"b\ra", "b\ra\r"} {
		_, err := runOn(Config{}, input)
		require.ErrorContains(t, err, "standard input: its lines end in CR alone")
	}
}

func TestMalformedUTF16IsRefused(t *testing.T) {
	for input, line := range map[string]int{
		"\xff\xfea\x00\n\x00b":                 2, // half a code unit
		"\xff\xfea\x00\n\x00\x3d\xd8b\x00":     2, // a lone surrogate
		"\xfe\xff\xff\xfd\x00\n\x00\n\xdc\x00": 3, // the same after a real U+FFFD
		"\xff\xfe\x00\x00a\x00\x00\x00":        1, // UTF-32
		"\xff\xfex":                            1,
	} {
		_, err := runOn(Config{}, input)
		require.ErrorIs(t, err, errEncoding)
		require.ErrorContains(t, err, fmt.Sprintf("standard input:%d: ", line))
	}
}

func TestStandardInputIsReadFromItsPositionAndOnce(t *testing.T) {
	line := strings.Repeat("x", pieceSize) + "\n"
	file, err := os.Open(tempFile(t, "skipped\n"+line+"a\n"))
	require.NoError(t, err)
	defer file.Close()
	_, err = file.Seek(int64(len("skipped\n")), io.SeekStart)
	require.NoError(t, err)
	got, err := run(Config{Stdin: file, Files: []string{"-", "-"}})
	require.NoError(t, err)
	require.True(t, got == "a\n"+line)
}

// endless repeats one byte, and counts how often.
type endless struct {
	fill byte
	read int
}

func (e *endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = e.fill
	}
	e.read += len(p)
	return len(p), nil
}

func TestInputPastTheMemoryLimitIsRefusedEarly(t *testing.T) {
	const limit = 1 << 20
	for _, c := range []Config{{Stdin: &endless{fill: '\n'}}, {Stdin: &endless{fill: 'x'}}, {Stdin: &endless{fill: '\n'}, Header: math.MaxInt}} {
		c.MaxMemory = limit
		_, err := run(c)
		require.ErrorContains(t, err, "more memory than the limit of 1.0 MiB (raise it with --max-memory)")
		require.Less(t, c.Stdin.(*endless).read, 2*limit)
	}

	first, half := &endless{}, tempFile(t, strings.Repeat("x", limit/2+1))
	_, err := run(Config{MaxMemory: limit, Stdin: first, Files: []string{"-", half, half}})
	require.ErrorContains(t, err, "--max-memory")
	require.Zero(t, first.read, "the sizes of the files were enough to know")

	requireSorts(t, Config{MaxMemory: 4 + 2*textLineCost}, "b\na\n", "a\nb\n")

	tight := Config{Order: by(true, false), MaxMemory: 5 + 2*integerLineCost}
	requireSorts(t, tight, "2\n11\n", "2\n11\n")
	_, err = runOn(tight, "2\n.1\n")
	require.ErrorContains(t, err, "--max-memory", "decimals take more room")
}

func TestReadErrorsNameTheFile(t *testing.T) {
	dir := t.TempDir()
	for _, path := range []string{dir, filepath.Join(dir, "missing")} {
		_, err := run(Config{Files: []string{path}})
		require.ErrorContains(t, err, "cannot read "+path+": ")
	}
	_, err := run(Config{Stdin: io.MultiReader(strings.NewReader("b\na\nc\n"), iotest.ErrReader(io.ErrUnexpectedEOF))})
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
}

func TestCancelledSortStopsReading(t *testing.T) {
	ctx, cancel := context.WithCancel(context.Background())
	_, err := Sort(ctx, Config{
		Order: by(false, false), Files: []string{"-"}, Stdin: &endless{fill: '\n'}, MaxMemory: math.MaxInt32,
		Progress: func(p Progress) {
			if p.Bytes > 0 {
				cancel()
			}
		},
	})
	require.ErrorIs(t, err, context.Canceled)
}

func TestKeysCountTowardsTheMemoryLimit(t *testing.T) {
	order, err := sortkey.New(sortkey.Config{Keys: []string{"2", "1,1"}})
	require.NoError(t, err)
	const input = "a zzzz\nb yyyy\n"
	c := Config{Order: order, MaxMemory: int64(len(input) + 2*(keyedLineCost+len(" zzzz")+2+len("a")+2))}
	requireSorts(t, c, input, "b yyyy\na zzzz\n")
	c.MaxMemory--
	_, err = runOn(c, input)
	require.ErrorContains(t, err, "--max-memory")

	c = Config{Order: by(true, false), MaxMemory: 2 * (20 + numberLineCost)}
	requireSorts(t, c, "2.00000000000000001\n1.00000000000000001\n", "1.00000000000000001\n2.00000000000000001\n")
	_, err = runOn(c, "1.00000000000000002\n1.00000000000000001\n")
	require.ErrorContains(t, err, "--max-memory", "numbers that agree in 16 digits need keys as well")
}

func TestCheckTakesInputPastTheMemoryLimit(t *testing.T) {
	const limit = 1 << 16
	input := io.MultiReader(io.LimitReader(&endless{fill: '\n'}, 10*limit), strings.NewReader("b\na\n"))
	err := Check(t.Context(), Config{Order: by(false, false), Files: []string{"-"}, Stdin: input, MaxMemory: limit})
	require.EqualError(t, err, fmt.Sprintf("standard input:%d: disorder: a", 10*limit+2))
}

func TestCheckComparesAcrossBlocks(t *testing.T) {
	long := "2" + strings.Repeat(" ", blockSize) + "\n" // ends a block
	blank := strings.Repeat(" ", blockSize) + "\n"
	for input, line := range map[string]int{long + "1\n": 2, long + blank + blank + "1\n": 4, long + "3\n2\n": 3} {
		err := Check(t.Context(), Config{Order: by(true, false), Files: []string{tempFile(t, input)}, MaxMemory: math.MaxInt32})
		require.ErrorIs(t, err, ErrDisorder)
		require.ErrorContains(t, err, fmt.Sprintf(":%d: disorder", line))
	}
}

func TestCheckRemembersTheLastLineWhenItsBufferIsFilledAgain(t *testing.T) {
	for _, numeric := range []bool{false, true} {
		for _, width := range []int{8, 9} { // lines end with a buffer, or lie across two
			var sorted []byte
			for i := 0; len(sorted) < 4*checkBuffer; i++ {
				sorted = fmt.Appendf(sorted, "%0*d\n", width-1, i)
			}
			check := func(input []byte) error {
				return Check(t.Context(), Config{Order: by(numeric, false), Files: []string{"-"}, Stdin: strings.NewReader(string(input)), MaxMemory: math.MaxInt32})
			}
			require.NoError(t, check(sorted))
			line := (3*checkBuffer - firstBuffer) / width // the buffers before the first full one add up to a little less
			copy(sorted[line*width:], sorted[(line-2)*width:][:width])
			require.ErrorContains(t, check(sorted), fmt.Sprintf(":%d: disorder", line+1))
		}
	}
}

func TestCheckComparesPlainIntegersWithOtherNumbers(t *testing.T) {
	for input, sorted := range map[string]bool{"1\n2\n3\n3.5\n4\n5\n": true, "1\n2\n3\n2.5\n": false, "1\n2.5\n2\n": false, "1\n10\n9\n": false} {
		err := Check(t.Context(), Config{Order: by(true, false), Files: []string{tempFile(t, input)}, MaxMemory: math.MaxInt32})
		require.Equal(t, sorted, err == nil, "%q: %v", input, err)
	}
}
