package sortcmd

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func gnuSort(t *testing.T, input string, args ...string) (stdout, stderr string) {
	cmd := exec.Command("sort", append([]string{"-s"}, args...)...)
	var errOut strings.Builder
	cmd.Env, cmd.Stdin, cmd.Stderr = append(os.Environ(), "LC_ALL=C"), strings.NewReader(input), &errOut
	out, _ := cmd.Output()
	require.Contains(t, []int{0, 1}, cmd.ProcessState.ExitCode(), "%q: %s", args, &errOut)
	return string(out), errOut.String()
}

// A table is random input, and a random command line that suits it.
type table struct {
	*rand.Rand
	kinds     []string // of each column: "n", "h", or "" for text
	separator string
	end       string
}

func (tb *table) pick(from ...string) string { return from[tb.IntN(len(from))] }

// maybe returns each of the letters now and then.
func (tb *table) maybe(letters ...string) (some []string) {
	for _, letter := range letters {
		if tb.IntN(4) == 0 {
			some = append(some, letter)
		}
	}
	return some
}

func (tb *table) cell(kind string) string {
	if kind == "" {
		text := tb.pick("a", "A", "b", "Z", "_", "é", "\xff", "\x01", "10", "9")
		for tb.IntN(2) == 0 {
			text += tb.pick("a", "B", "b", "[", "0", tb.pick("\x00", "\n"))
		}
		switch tb.separator {
		case "":
			text = strings.ReplaceAll(text, "\n", "") // it would be a blank, and shift the columns
		case " ":
			text = tb.pick(text, text, "")
		default:
			text = tb.pick(text, text, text, "", text+" x")
		}
		return strings.ReplaceAll(text, tb.end, "")
	}
	number := tb.pick("", "", "-") + tb.pick("0", "1", "02", "10", "2000", "1234567890123456789"+tb.pick("0", "1")) + tb.pick("", "", ".0", ".5", ".25")
	if kind == "h" {
		number += tb.pick("", "K", "k", "M", "G", "Gi", "MB", "T", "E", "Y", "B")
	}
	return number
}

func (tb *table) text(rows int) string {
	var text strings.Builder
	for range rows {
		for i, kind := range tb.kinds {
			switch {
			case tb.separator == "" && i > 0:
				text.WriteString(tb.pick(" ", " ", "   ", "\t", strings.ReplaceAll(" \n", tb.end, "")))
			case i > 0:
				text.WriteString(tb.separator)
			}
			if tb.separator != " " {
				text.WriteString(tb.pick("", "", "", " "))
			}
			text.WriteString(tb.cell(kind))
		}
		text.WriteString(tb.end)
	}
	return text.String()
}

// key returns a key that may lie anywhere, even past the end of the line, unless it is a number.
func (tb *table) key() string {
	column := tb.IntN(len(tb.kinds))
	modifiers := func() string { return strings.Join(tb.maybe("b", "f", "r"), "") }
	if kind := tb.kinds[column]; kind != "" && tb.IntN(4) > 0 {
		return fmt.Sprint(column+1, tb.pick("", fmt.Sprint(",", column+1)), kind, modifiers())
	}
	start := fmt.Sprint(column+1+tb.IntN(2), tb.pick("", "", ".1", ".2", ".5"), modifiers())
	return start + tb.pick("", fmt.Sprint(",", max(1, column+tb.IntN(3)), tb.pick("", "", ".0", ".1", ".3", ".9"), modifiers()))
}

func (tb *table) args() (args []string) {
	args = tb.maybe("-b", "-f", "-r", "-u", "-s")
	if tb.separator != "" {
		args = append(args, "-t"+tb.separator)
	}
	if tb.end == "\x00" {
		args = append(args, "-z")
	}
	switch column := tb.IntN(len(tb.kinds)); {
	case tb.IntN(3) > 0:
		for range tb.IntN(4) {
			args = append(args, "-k"+tb.key())
		}
	case tb.kinds[column] != "" && column == 0:
		args = append(args, "-"+tb.kinds[0])
	case tb.kinds[column] != "":
		args = append(args, "-"+tb.kinds[column], fmt.Sprint("-k", column+1))
	}
	return args
}

func TestRandomTablesSortAsInGNUSort(t *testing.T) {
	if version, _ := exec.Command("sort", "--version").Output(); !strings.Contains(string(version), "GNU") {
		t.Skip("needs GNU sort")
	}
	for seed := range uint64(400) {
		tb := &table{Rand: rand.New(rand.NewPCG(seed, 0))}
		tb.separator, tb.end = tb.pick("", "", ",", ":", "\t", " "), tb.pick("\n", "\n", "\x00")
		for range 1 + tb.IntN(4) {
			tb.kinds = append(tb.kinds, tb.pick("", "", "n", "h"))
		}
		rows := tb.IntN(60)
		if seed%100 == 0 {
			rows = 20_000 // several buffers, blocks and pages
		}
		input, args := tb.text(rows), tb.args()
		what := fmt.Sprintf("seed %d: %q on %.2000q", seed, args, input)

		want, _ := gnuSort(t, input, args...)
		got, _, err := run(t, input, args...)
		require.NoError(t, err, what)
		require.True(t, got == want, "%s\n got %.2000q\nwant %.2000q", what, got, want)

		args = append(args, "-c")
		_, _, err = run(t, want, args...)
		require.NoError(t, err, what)
		_, complaint := gnuSort(t, input, args...)
		if _, _, err = run(t, input, args...); complaint == "" {
			require.NoError(t, err, what)
		} else {
			require.EqualError(t, err, "standard input"+complaint[len("sort: -"):len(complaint)-1], what)
		}
	}
}
