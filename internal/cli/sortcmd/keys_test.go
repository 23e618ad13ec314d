package sortcmd

import (
	"cmp"
	"encoding/csv"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/stretchr/testify/require"
)

const prices = "../../../testdata/prices.csv"

func TestCommandsThatPeopleType(t *testing.T) {
	for _, tc := range []struct{ args, input, want string }{
		{"-rn", "      3 200\n     12 404\n", "     12 404\n      3 200\n"},
		{"-n", "120\t./docs\n\n8\t./cmd\n", "8\t./cmd\n120\t./docs\n"},
		{"-k1,1n", "12 404\n3 200\n", "3 200\n12 404\n"},
		{"-h", "1.5M\ta\n2000K\tb\n2G\tc\n-1K\n0G\n512B\n", "-1K\n0G\n512B\n2000K\tb\n1.5M\ta\n2G\tc\n"},
		{"-t: -k3n", "a:x:10:1\nb:x:9:2\n", "b:x:9:2\na:x:10:1\n"},
		{"-t. -k1,1n -k2,2n", "10.10\n10.9\n9.20\n", "9.20\n10.9\n10.10\n"},
		{`-t\t -k2`, "a b\t2\nb a\t1\n", "b a\t1\na b\t2\n"},
		{`-t\0 -k2`, "a\x002\nb\x001\n", "b\x001\na\x002\n"},
		{"-k99999999999999999999.99999999999999999999", "b\na\n", "b\na\n"},
		{"-z", "\xff\xfeb\r\x00a\nc", "a\nc\x00\xff\xfeb\r\x00"},
		{"-zn --header 1", "n\x0010\x009\x00", "n\x009\x0010\x00"},
		{"--header 1 -k SIZE:h -k NAME", "NAME SIZE\n  b 1K\na    1K\nc 9\n", "NAME SIZE\nc 9\na    1K\n  b 1K\n"},
		{"--header 2 -t; -rn -k 2nd", "title\n1st;\"2nd\"\na;9\nb;10\n", "title\n1st;\"2nd\"\nb;10\na;9\n"},

		{"-t, -k1,1", "b,\"x,y\"\n\"a\",5\" disk,z\n", "\"a\",5\" disk,z\nb,\"x,y\"\n"},
		{"-t, -k2,2", "\"a\"\"\",2\n5\" disk,1\n", "5\" disk,1\n\"a\"\"\",2\n"},
		{"-t, -k2,2 --ignore-quotes", "\"a,z\",1\nb,c,2\n", "b,c,2\n\"a,z\",1\n"},
		{"-t| -k2,2", "\"a|z\"|1\nb|c|2\n", "b|c|2\n\"a|z\"|1\n"},

		{"--csv", "\"b\",1\r\n\r\na,\"2\r\n\r\n\"\r\nc", "a,\"2\r\n\r\n\"\n\"b\",1\nc\n"},
		{"--csv --header 1 -k Ab -k C", "ab,Ab,c\n1,2,2\n2,1,2\n3,1,1\n", "ab,Ab,c\n3,1,1\n2,1,2\n1,2,2\n"},
		{"--csv", "\"a\rb\"", "\"a\rb\"\n"},
		{"--csv -u", "\"a\",1\na,\"1\"\n", "\"a\",1\n"},
		{"--csv -n", "\"10\",1\n9,500\n", "9,500\n\"10\",1\n"},
		{"--csv -k2,2", "b,x\na\n", "a\nb,x\n"},
		{"--csv -t; --header 1 -k a:b", "\"x\ny\";a:b\n1;z\n\"2;\";y\n", "\"x\ny\";a:b\n\"2;\";y\n1;z\n"},
		{"--csv --header 1 -k price:nr -k name " + prices, "", "name,price,note\n\"Scope, 60 mm\",420,\n" +
			"Field guide,24.50,\"second edition,\nwith maps\"\n\"Notebook, 5\"\" tall\",24.5,waterproof\nFeeder,9.99,\n"},
	} {
		out, _, err := run(t, tc.input, strings.Fields(tc.args)...)
		require.NoError(t, err, tc.args)
		require.Equal(t, tc.want, out, tc.args)
	}
}

func TestWhatCouldBeMisreadIsRefused(t *testing.T) {
	for _, tc := range []struct{ args, input, want string }{
		{"-k2n", "a 1\nb n/a c\n", `:2: field 2: "n/a" is not a number (drop the n to sort as text)`},
		{"-k2,2h", "a 1\nb\n", `:2: field 2: "" is not a number (fill the field in, check the key and -t, or drop the h to sort as text)`},
		{`-t\t -k2n`, "a\t1\nb\t\t2\n", `:2: field 2: "" is not a number`},
		{"-t; -k2n", "a;1,5\n", `:1: field 2: "1,5" is not a number (write a point for decimals and no commas)`},
		{"-t; -k2n", "a;1 500;b\n", `:1: field 2: "1 500" could be one number with its thousands spaced out`},
		{"-n", "1\n12abc\n", `:2: "12abc" is not a number`},
		{"-n", "1\n1e\n", `:2: "1e" is not a number`},
		{"-n", "4.0K\t.\n", `:1: "4.0K\t." is not a number (sort sizes with -h)`},
		{"-h", "1\n5m\n", `:2: "5m" is not a number (drop -h to sort as text)`},
		{"-h", "1\nK\n", `:2: "K" is not a number`},
		{"-n", "5\n-1 234 567\n", `:2: "-1 234 567" could be one number or several (take the spaces out, or sort by the first field with -k1,1n)`},
		{"-rn", "12 404\n", `-k1,1nr)`},
		{"-cn", "1\nx\n0\n", `:2: "x" is not a number`},

		{"-t, -k2,2", "a,b\n\"c,d\",e\n", `:2: field 1: a "," stands inside quotes (read quoted fields with --csv, or split regardless with --ignore-quotes)`},
		{"-t, -k1,1", "a,\"b,\nc\"\n", `:1: field 2: the line ends inside quotes`},
		{"-t, -k1n", "\"1\"\n", `is not a number (read quoted fields with --csv)`},
		{"-t; -k2,2", "a; \"b\"\";c\"\n", `:1: field 2: a ";" stands inside quotes`},
		{"-t, --header 1 -k c", "\"a,b\",c\n", `in the header, field 1: a "," stands inside quotes`},

		{"--csv -k2n", "\"a\nb\",1\nc,\"1,234\"\n", `:3: field 2: "1,234" is not a number`},
		{"--csv", "a,b\nc,5\" disk\ne,f\n", `:2: field 2: bare " in non-quoted-field`},
		{"--csv", "a\n\"b\n", `:2: field 1: extraneous or missing " in quoted-field`},
		{"--csv --header 2", "\"a\nc\nb\n", `in the header, field 1: extraneous or missing "`},
		{"--csv", "b,\"\n\"\ra,1\r", "its lines end in CR alone"},
		{"-c --csv -k2", "b;2\na;1\n", "no record has a field 2"},
		{"--csv -k2", "b;2\na;1\n", `-k 2: no record has a field 2 (if the separator is not ",", name it with -t)`},
		{"--csv --header 1 -k cost", "name,price\n", `-k cost: no column has that name; the header has ["name" "price"]`},
		{"--csv --header 1 -k a", "a,a\n", `two columns have that name`},
		{"--csv --header 1 -k a:x", "a\n", `-k a:x: its modifiers can be`},
		{"--csv --header 1 -k 1V", "a\n", `-k 1V: its modifiers can be`},
		{"--csv --header 1 -k price - " + prices, "price\n", `prices.csv: -k price: the column is field 2 here, and field 1 in an earlier file`},

		{"-k price", "", "names a column under --header 1"},
		{"-k0", "", "count from 1"},
		{"-k1.0", "", "count from 1"},
		{"-k1,0", "", "count from 1"},
		{"-k1nVr", "", "its modifiers can be b, f, h, n and r"},
		{"-k1n,1h", "", "n and h exclude each other"},
		{"-nh", "", "-n and -h exclude each other"},
		{"-t ab", "", "-t takes one byte"},
		{"-t, -t;", "", "-t is given twice"},
		{"-o a -o a", "", "-o is given twice"},
		{"-c -o a", "", "takes no -o"},
		{"-c a b", "", "one file at a time"},
		{"--csv -z", "", "exclude each other"},
		{`--csv -t"`, "", "cannot take"},
	} {
		out, _, err := run(t, tc.input, strings.Fields(tc.args)...)
		require.ErrorContains(t, err, tc.want, tc.args)
		require.Empty(t, out)
	}
}

func TestOnlyTheLongFlagIsHelp(t *testing.T) {
	out, _, err := run(t, "", "--help")
	require.NoError(t, err)
	require.Contains(t, out, "-h, --human-numeric-sort")
}

// Most line ends here are inside quotes, so nearly every buffer and block would be cut inside a record.
func TestCSVRecordsStayWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	records := make([][]string, 8000)
	for i := range records {
		records[i] = []string{strings.Repeat("\"x,\n", random.IntN(40)), strconv.Itoa(random.IntN(500)), strconv.Itoa(i)}
	}
	records[100][0] = strings.Repeat("\n", 1<<20)
	text := func() string {
		var out strings.Builder
		require.NoError(t, csv.NewWriter(&out).WriteAll(records))
		return out.String()
	}
	input, path := text(), filepath.Join(t.TempDir(), "table.csv")
	require.NoError(t, os.WriteFile(path, []byte(input), 0o600))
	slices.SortStableFunc(records, func(a, b []string) int {
		x, _ := strconv.Atoi(a[1])
		y, _ := strconv.Atoi(b[1])
		return cmp.Or(y-x, strings.Compare(a[0], b[0]))
	})
	for _, file := range []string{"-", path} {
		out, _, err := run(t, input, "--csv", "-k2,2nr", "-k1,1", file)
		require.NoError(t, err)
		require.True(t, out == text(), file)
	}
	_, _, err := run(t, input+"a,b\n", "--csv", "-k2n")
	require.ErrorContains(t, err, ":"+strconv.Itoa(strings.Count(input, "\n")+1)+": field 2")
}

func TestDefaultMemoryLimitFollowsTheEnvironment(t *testing.T) {
	none := func() (uint64, error) { return 0, errors.ErrUnsupported }
	require.Contains(t, []uint64{1 << 30, 4 << 30}, defaultMemoryLimit(math.MaxInt64, none, memlimit.Limit(1<<40)))
	require.EqualValues(t, 300, defaultMemoryLimit(math.MaxInt64, memlimit.Limit(400), memlimit.Limit(800)))
	require.EqualValues(t, 300, defaultMemoryLimit(1000, memlimit.Limit(400)))
	require.Equal(t, uint64(16<<30), defaultMemoryLimit(16<<30, none))

	defer debug.SetMemoryLimit(debug.SetMemoryLimit(64 << 20))
	input := strings.Repeat("\n", 2<<20)
	_, _, err := run(t, input)
	require.ErrorContains(t, err, "limit of 64 MiB")
}
