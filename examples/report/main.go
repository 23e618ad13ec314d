// Report groups the rows of a CSV file by one column, and prints the ten groups in
// which another column has the greatest total, with their sizes and medians.
//
//	go run ./examples/report FILE GROUP VALUE
//	go run ./examples/report
//
// GROUP and VALUE are names in the file's first row. With no arguments, it reports
// on the functions of the Go installation's source, which is the Go Authors' work.
//
// It shows keyed.Group, a median by Select, and TopK.
package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"strconv"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/keyed"
)

func main() {
	log.SetFlags(0)
	if err := run(context.Background(), os.Stdout, os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer, args []string) error {
	var text []byte
	var err error
	switch len(args) {
	case 0:
		args = []string{"Go's functions", "package", "lines"}
		text, err = goFunctions(ctx)
	case 3:
		text, err = os.ReadFile(args[0])
	default:
		err = errors.New("usage: report [FILE GROUP VALUE]")
	}
	if err != nil {
		return err
	}
	rows, err := read(bytes.NewReader(text), args[1], args[2])
	if err != nil {
		return fmt.Errorf("%s: %w", args[0], err)
	}
	fmt.Fprintf(out, "%14s %9s %10s  %s\n", "total", "rows", "median", args[1])
	for _, s := range topTen(rows) {
		fmt.Fprintf(out, "%14.10g %9d %10.6g  %q\n", s.total, s.rows, s.median, s.name)
	}
	return nil
}

type row struct {
	group string
	value float64
}

func read(r io.Reader, group, value string) (rows []row, _ error) {
	file := csv.NewReader(r)
	header, err := file.Read()
	if err != nil {
		return nil, fmt.Errorf("reading the names of the columns: %w", err)
	}
	groupAt, valueAt := slices.Index(header, group), slices.Index(header, value)
	if groupAt < 0 || valueAt < 0 {
		return nil, fmt.Errorf("want columns %q and %q, and there are %q", group, value, header)
	}
	for {
		record, err := file.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, err
		}
		number, err := strconv.ParseFloat(record[valueAt], 64)
		if err != nil {
			line, _ := file.FieldPos(valueAt)
			return nil, fmt.Errorf("line %d: %q is not a number", line, record[valueAt])
		}
		rows = append(rows, row{record[groupAt], number})
	}
}

type summary struct {
	name          string
	rows          int
	total, median float64 // of an even number of rows, the greater of the middle two
}

func topTen(rows []row) []summary {
	_, groups := keyed.Group(rows, func(r row) string { return r.group })
	summaries := forkjoin.Map(groups, summarize)
	return forkjoin.TopK(summaries, 10, func(a, b summary) int { return cmp.Compare(b.total, a.total) })
}

func summarize(group []row) summary {
	s, values := summary{name: group[0].group, rows: len(group)}, make([]float64, len(group))
	for i, r := range group {
		values[i] = r.value
		s.total += r.value
	}
	s.median = forkjoin.Select(values, len(values)/2)
	return s
}
