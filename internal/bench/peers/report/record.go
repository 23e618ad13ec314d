// Package report keeps the measured figures, and writes them into the documentation.
package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/magpie/magpie/internal/bench/measure"
	"github.com/magpie/magpie/internal/bench/peers/contest"
)

// recordPath is where the figures are kept, so that a run of some rows can redraw all tables.
const recordPath = "internal/bench/peers/results.json"

// The pages under docs.
const (
	methodPage  = "performance.md" // written by hand, but for its charts
	resultsPage = "results.md"     // written whole
)

// figures are what one pass measured, by suite and then by row.
type figures map[string]map[string]contest.Result

func (f figures) set(suite, row string, result contest.Result) {
	if f[suite] == nil {
		f[suite] = map[string]contest.Result{}
	}
	f[suite][row] = result
}

// A Record holds the latest figures of every row, all from one machine.
type Record struct {
	Machine  measure.Machine   `json:"machine"`
	Versions map[string]string `json:"versions"`          // by peer
	Missing  map[string]string `json:"missing,omitempty"` // how to install, by peer
	Results  figures           `json:"results"`
	Repeats  []figures         `json:"repeats,omitempty"` // later passes over the rows behind the README
}

// NewRecord returns an empty record for this machine.
func NewRecord() *Record {
	return &Record{
		Machine:  measure.ThisMachine(),
		Versions: map[string]string{},
		Missing:  map[string]string{},
		Results:  figures{},
	}
}

// Load returns the record kept under the repository's root, to add to it.
// It refuses one from another machine, whose figures must not share a table with ours.
func Load(root string) (*Record, error) {
	r := NewRecord()
	here := r.Machine
	text, err := os.ReadFile(filepath.Join(root, recordPath))
	if errors.Is(err, fs.ErrNotExist) {
		return r, nil
	}
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(text, r); err != nil {
		return nil, fmt.Errorf("%s: %w", recordPath, err)
	}
	if r.Machine != here {
		return nil, fmt.Errorf("the published figures are from %v, and this is %v (time every row, or print only with -n)", r.Machine, here)
	}
	return r, nil
}

// Set replaces one row's figures. A nil result leaves the row out of the tables.
func (r *Record) Set(suite, row string, result contest.Result, missing []*contest.Missing) {
	r.Results.set(suite, row, result)
	for _, pass := range r.Repeats {
		delete(pass[suite], row)
	}
	for _, score := range result {
		delete(r.Missing, score.Name)
	}
	for _, m := range missing {
		r.Missing[m.Peer] = m.Install
	}
}

// Repeat adds the figures of one more pass over a row.
func (r *Record) Repeat(suite, row string, result contest.Result) {
	free := slices.IndexFunc(r.Repeats, func(pass figures) bool { return pass[suite][row] == nil })
	if free < 0 {
		free, r.Repeats = len(r.Repeats), append(r.Repeats, figures{})
	}
	r.Repeats[free].set(suite, row, result)
}

// Publish saves the record, and rewrites the tables and charts under the repository's root.
func (r *Record) Publish(root string, suites []contest.Suite) error {
	text, err := json.MarshalIndent(r, "", "\t")
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(root, recordPath), append(text, '\n'), 0o644); err != nil {
		return err
	}
	suites = slices.DeleteFunc(slices.Clone(suites), func(s contest.Suite) bool { return len(r.measured(s)) == 0 })
	headlines, unsteady := r.headlines(suites)
	charts := r.charts(suites, headlines)
	for _, name := range slices.Sorted(maps.Keys(charts)) {
		if err := charts[name].save(filepath.Join(root, "docs", chartPath(name))); err != nil {
			return err
		}
	}
	return errors.Join(
		os.WriteFile(filepath.Join(root, "docs", resultsPage), []byte(r.tables(suites, unsteady)), 0o644),
		replaceBetween(filepath.Join(root, "docs", methodPage), "charts", gallery(suites, charts)),
		replaceBetween(filepath.Join(root, "README.md"), "headline", r.readme(headlines, charts)),
	)
}
