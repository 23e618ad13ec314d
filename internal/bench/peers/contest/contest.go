// Package contest describes side-by-side benchmarks and runs them.
//
// A Suite is one table. Each Row is one piece of work, done by several
// Contestants, and says by how much Magpie should win.
package contest

import (
	"runtime"
	"sync"
	"time"
)

// Magpie names the contestant that targets, means and charts are about.
const Magpie = "Magpie"

// Workers is the worker count that every contestant is given: GOMAXPROCS,
// which Magpie's default pool follows too.
func Workers() int { return runtime.GOMAXPROCS(0) }

// A Suite is a table of related rows.
type Suite struct {
	Name  string // one lower-case word; a row is selected as "suite/row"
	Title string // the table's heading
	Note  string // Markdown that stands above the table
	Rows  []Row
	Means []Mean
}

// HeadlinePeers returns the contestants that the README compares with Magpie in row, directly or through a mean.
func (s Suite) HeadlinePeers(row Row) (names []string) {
	for _, t := range row.Targets {
		if row.Headline {
			names = append(names, t.Peer)
		}
	}
	for _, mean := range s.Means {
		if mean.Headline && mean.Group == row.Group {
			names = append(names, mean.Target.Peer)
		}
	}
	return names
}

// A Row is one piece of work.
type Row struct {
	Name     string
	Group    string // the Mean it counts towards, if any
	Headline bool   // also shown in the README, if its figures repeat
	Targets  []Target
	Runs     int  // timed runs of each contestant; 0 fits them to a time budget
	Busy     bool // another process keeps one core busy throughout
	CPU      bool // report the CPU time of each contestant as well

	// Prepare builds the input and the contestants, one of them named Magpie.
	// It is called only when the row is selected.
	Prepare func() ([]Contestant, error)
}

// A Contestant is one way to do a row's work. It has either Run or Timed.
type Contestant struct {
	Name  string
	Setup func()                        // untimed, before every run; optional
	Run   func()                        // timed; should take 100 µs or more, so batch small work and set Ops
	Timed func() (time.Duration, error) // times itself; may return a *Missing
	Check func() error                  // untimed, after every run
	Ops   int                           // times are divided by this; 0 means 1

	Remote bool // its work is done by a process that outlives the run, so its CPU time is unknown

	Figures func() []Figure // called once, after the timed runs; optional
	Close   func()          // called when the row is over; optional
}

// A Figure is a measurement other than time.
type Figure struct {
	Name    string   `json:"name"` // with its unit, as in "allocations a fork"
	Value   float64  `json:"value"`
	AtMost  *float64 `json:"at_most,omitempty"`  // its target, if it has one
	AtLeast *float64 `json:"at_least,omitempty"` // or this
}

// A Mean is the geometric mean of Magpie's lead over Target.Peer in the rows of one Group.
type Mean struct {
	Group    string
	Target   Target
	Headline bool
}

// Missing is the error of a contestant that is not installed. The row goes on without it.
type Missing struct{ Peer, Install string }

func (m *Missing) Error() string { return m.Peer + " is not installed: " + m.Install }

// Ceiling names the contestant that SerialCopies returns.
const Ceiling = "ceiling"

// SerialCopies runs one independent copy of the serial work for each worker, all
// at once. Its time a copy is the best that a scheduler could reach on this
// machine, whose cores may share caches, memory bandwidth or a hypervisor.
func SerialCopies(serial func(copyIndex int), check func() error) Contestant {
	return Contestant{Name: Ceiling, Ops: Workers(), Check: check, Run: func() {
		var copies sync.WaitGroup
		for i := range Workers() {
			copies.Go(func() { serial(i) })
		}
		copies.Wait()
	}}
}
