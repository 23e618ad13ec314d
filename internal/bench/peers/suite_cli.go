package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/bench/peers/contest"
	"github.com/magpie/magpie/internal/bench/sortinput"
)

const gnuSort = "GNU sort"

func init() {
	register(contest.Suite{
		Name:  "cli",
		Title: "The command line",
		Note: "`magpie sort` beside `LC_ALL=C sort -s --parallel=P`: the whole process, from a file in the page cache " +
			"to standard output redirected to a file. The memory target is the input's size plus 64 bytes a line. " +
			"The table is sorted with `-t, -k2,2 -k4,4nr`: by a name, then by a decimal.",
		Rows: []contest.Row{
			{
				Name: "sort, all Go source lines", Headline: true, Runs: 5,
				Targets: []contest.Target{contest.Faster(3.5, gnuSort)},
				Prepare: sortRace{input: goSourceText, boundMemory: true}.prepare,
			},
			{
				Name: "sort, the same from a pipe", Runs: 3,
				Targets: []contest.Target{contest.Beside(gnuSort)},
				Prepare: sortRace{input: goSourceText, boundMemory: true, pipe: true}.prepare,
			},
			{
				Name: "sort, the headers under /usr/include", Runs: 5,
				Targets: []contest.Target{contest.Faster(3.5, gnuSort)},
				Prepare: sortRace{input: systemHeaderText, boundMemory: true}.prepare,
			},
			{
				Name: "sort, one 100 MB line from a pipe", Runs: 7,
				Targets: []contest.Target{contest.Faster(1, gnuSort)},
				Prepare: sortRace{input: longLineText, pipe: true}.prepare,
			},
			{
				Name: "sort by two keys, a 100 MB table", Headline: true, Runs: 3,
				Targets: []contest.Target{contest.Faster(5, gnuSort)},
				Prepare: sortRace{input: tableText, flags: "-t, -k2,2 -k4,4nr"}.prepare,
			},
			{
				Name: "sort -n, 5 million integers", Headline: true, Runs: 3,
				Targets: []contest.Target{contest.Faster(8, gnuSort)},
				Prepare: sortRace{input: numberText(5_000_000, 1e12, plainInteger), flags: "-n"}.prepare,
			},
			{
				Name: "sort -n, 2 million decimals", Runs: 3,
				Targets: []contest.Target{contest.Beside(gnuSort)},
				Prepare: sortRace{input: numberText(2_000_000, 1e8, thousandths), flags: "-n"}.prepare,
			},
			{
				Name:    "sort -n, 10 integers",
				Targets: []contest.Target{contest.Beside(gnuSort)},
				Prepare: sortRace{input: numberText(10, 1000, plainInteger), flags: "-n"}.prepare,
			},
		},
	})
}

// A textInput returns the lines of a file, and the same lines sorted.
type textInput func() (lines, sorted []string, err error)

func goSourceText() (lines, sorted []string, err error) {
	return asText(sortinput.GoSource())
}

func systemHeaderText() (lines, sorted []string, err error) {
	err = filepath.WalkDir("/usr/include", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		text, err := os.ReadFile(path)
		lines = append(lines, strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")...)
		return err
	})
	return asText(lines, err)
}

func longLineText() (lines, sorted []string, err error) {
	return asText([]string{strings.Repeat("magpie ", 100_000_000/7)}, nil)
}

// tableText is a table of sales, ordered by one of 5,000 towns and then by falling price.
func tableText() (lines, sorted []string, err error) {
	random := rand.New(rand.NewPCG(3, 4))
	word := func() string {
		letters := make([]byte, 4+random.IntN(10))
		for i := range letters {
			letters[i] = byte('a' + random.IntN(26))
		}
		return string(letters)
	}
	towns := make([]string, 5000)
	for i := range towns {
		towns[i] = word()
	}
	type sale struct {
		town, line string
		cents      int
	}
	var sales []sale
	for size := 0; size < 100e6; {
		s := sale{town: towns[random.IntN(len(towns))], cents: random.IntN(1e6)}
		s.line = fmt.Sprintf("%d,%s,2025-%02d-%02d,%d.%02d,%s %s",
			len(sales), s.town, 1+random.IntN(12), 1+random.IntN(28), s.cents/100, s.cents%100, word(), word())
		sales, lines, size = append(sales, s), append(lines, s.line), size+len(s.line)+1
	}
	forkjoin.SortStableFunc(sales, func(a, b sale) int { return cmp.Or(strings.Compare(a.town, b.town), b.cents-a.cents) })
	for _, s := range sales {
		sorted = append(sorted, s.line)
	}
	return lines, sorted, nil
}

func asText(lines []string, err error) (_, sorted []string, _ error) {
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, "\r") // text to GNU sort, and part of the line end to Magpie
	}
	return lines, slices.Sorted(slices.Values(lines)), err
}

func plainInteger(v int64) string { return strconv.FormatInt(v, 10) }
func thousandths(v int64) string  { return strconv.FormatFloat(float64(v)/1000, 'f', 3, 64) }

// numberText spells n numbers drawn evenly from within ±bound.
func numberText(n int, bound int64, spell func(int64) string) textInput {
	return func() (lines, sorted []string, err error) {
		random := rand.New(rand.NewPCG(1, 2))
		values := make([]int64, n)
		for i := range values {
			values[i] = random.Int64N(2*bound) - bound
			lines = append(lines, spell(values[i]))
		}
		slices.Sort(values)
		for _, v := range values {
			sorted = append(sorted, spell(v))
		}
		return lines, sorted, nil
	}
}

// A sortRace runs the two commands on one input.
type sortRace struct {
	input       textInput
	flags       string
	pipe        bool
	boundMemory bool

	dir  string
	want []byte
}

func (r sortRace) prepare() (_ []contest.Contestant, err error) {
	lines, sorted, err := r.input()
	if err != nil {
		return nil, err
	}
	if r.dir, err = os.MkdirTemp("", "magpie-peers"); err != nil {
		return nil, err
	}
	cleanUp := func() { _ = os.RemoveAll(r.dir) }
	r.want = []byte(strings.Join(sorted, "\n") + "\n")
	binary := filepath.Join(r.dir, "magpie")
	build := exec.Command("go", "build", "-o", binary, "./cmd/magpie")
	build.Dir, build.Stderr = "../../..", os.Stderr
	if err := errors.Join(build.Run(), os.WriteFile(filepath.Join(r.dir, "in"), []byte(strings.Join(lines, "\n")+"\n"), 0o600)); err != nil {
		cleanUp()
		return nil, err
	}

	var memoryTarget *float64
	if r.boundMemory {
		memoryTarget = new(float64(len(r.want)+64*len(lines)) / (1 << 20))
	}
	workers := strconv.Itoa(contest.Workers())
	magpie := r.contestant(contest.Magpie, memoryTarget, binary, "sort", "--workers="+workers)
	magpie.Close = cleanUp
	command := []string{"sort", "-s", "--parallel=" + workers}
	if r.pipe {
		command = append(command, "--buffer-size=1G") // it cannot size its buffer from a pipe, and would spill to disk
	}
	gnu := r.contestant(gnuSort, nil, command...)
	if version, _ := exec.Command("sort", "--version").Output(); !bytes.Contains(version, []byte("GNU")) {
		gnu.Timed = func() (time.Duration, error) {
			return 0, &contest.Missing{Peer: gnuSort, Install: "install GNU coreutils"}
		}
	}
	return []contest.Contestant{magpie, gnu}, nil
}

func (r sortRace) contestant(name string, memoryTarget *float64, command ...string) contest.Contestant {
	command = append(command, strings.Fields(r.flags)...)
	return contest.Contestant{
		Name:  name,
		Timed: func() (time.Duration, error) { return r.run(command) },
		Check: func() error {
			got, err := os.ReadFile(filepath.Join(r.dir, "out"))
			if err == nil && !bytes.Equal(got, r.want) {
				err = errors.New("the output is not the sorted input")
			}
			return err
		},
		Figures: func() []contest.Figure {
			peak, err := r.peakMiB(command)
			if err != nil {
				fmt.Fprintln(os.Stderr, "peak memory needs GNU time (apt-get install time):", err)
				return nil
			}
			return []contest.Figure{{Name: "MiB at peak", Value: peak, AtMost: memoryTarget}}
		},
	}
}

// peakMiB asks time(1), because Linux counts the memory of this large process in the peak of a direct child.
func (r sortRace) peakMiB(command []string) (float64, error) {
	if _, err := r.run(append([]string{"time", "-f", "%M", "-o", "peak"}, command...)); err != nil {
		return 0, err
	}
	text, err := os.ReadFile(filepath.Join(r.dir, "peak"))
	if err != nil {
		return 0, err
	}
	kib, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
	return kib / 1024, err
}

func (r sortRace) run(command []string) (time.Duration, error) {
	// A new file each time: ext4 flushes one that was truncated as soon as it is closed.
	outPath := filepath.Join(r.dir, "out")
	_ = os.Remove(outPath)
	out, err := os.Create(outPath)
	if err != nil {
		return 0, err
	}
	defer out.Close()
	if r.pipe {
		command = append([]string{"sh", "-c", `cat in | "$@"`, "sh"}, command...)
	} else {
		command = append(slices.Clip(command), "in")
	}
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Env = r.dir, append(os.Environ(), "LC_ALL=C")
	cmd.Stdout, cmd.Stderr = out, os.Stderr
	start := time.Now()
	err = cmd.Run()
	return time.Since(start), err
}
