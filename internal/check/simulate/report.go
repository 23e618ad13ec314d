package simulate

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"runtime"
	"slices"
	"strings"
	"time"
)

// Report describes a run, up to the return of its program.
type Report struct {
	Cores   int
	Elapsed time.Duration
	Work    time.Duration // all that the program declared
	// HalfBusy and AllBusy are the times by which half and all of the cores had
	// begun declared work, or Never.
	HalfBusy, AllBusy time.Duration
	Stalled           time.Duration // the time that all cores spent waiting for lines and locks
	Stalls            []Stall       // where they did, longest first
}

// Never is the time of something that did not happen.
const Never time.Duration = -1

// Speedup is how many times faster the run was than its declared work in a row.
func (r Report) Speedup() float64 { return float64(r.Work) / float64(r.Elapsed) }

// Stall is the time lost at one line of source.
type Stall struct {
	Line   string // directory/file.go:line
	Caller string // the line in another file from which it was reached at the greatest cost
	Time   time.Duration
}

func (m *machine) report() *Report {
	var began []time.Duration
	for _, c := range m.cores {
		if c.worked {
			began = append(began, c.firstWork)
		}
	}
	slices.Sort(began)
	for len(began) < len(m.cores) {
		began = append(began, Never)
	}
	return &Report{
		Cores: len(m.cores), Elapsed: m.current.now, Work: m.work,
		HalfBusy: began[(len(began)-1)/2], AllBusy: began[len(began)-1],
		Stalled: m.stalls.total, Stalls: m.stalls.byLine(),
	}
}

// A look at the stack is dear, so one is taken only each time the stalls have grown
// by about this fraction, and stands for all of that growth.
const sampleFraction = 4096

type stack [12]uintptr

// stalls is a profile of the time spent waiting for lines and locks.
type stalls struct {
	total      time.Duration
	nextSample time.Duration // a value of total
	jitter     rand.PCG      // keeps the samples out of step with any loop
	byStack    map[stack]time.Duration
}

func (s *stalls) note(d time.Duration) {
	s.total += d
	if s.total < s.nextSample {
		return
	}
	var calls stack
	runtime.Callers(3, calls[:])
	for s.nextSample <= s.total {
		gap := 1 + time.Duration(s.jitter.Uint64()%uint64(1+2*s.total/sampleFraction))
		s.nextSample += gap
		s.byStack[calls] += gap
	}
}

func (s *stalls) byLine() (all []Stall) {
	routes := map[[2]string]time.Duration{}
	for calls, d := range s.byStack {
		routes[calls.route()] += d
	}
	lines := map[string]int{} // indexes in all
	for _, route := range slices.SortedFunc(maps.Keys(routes), func(a, b [2]string) int {
		return cmp.Or(cmp.Compare(routes[b], routes[a]), slices.Compare(a[:], b[:]))
	}) {
		if _, seen := lines[route[0]]; !seen {
			lines[route[0]], all = len(all), append(all, Stall{Line: route[0], Caller: route[1]})
		}
		all[lines[route[0]]].Time += routes[route]
	}
	slices.SortStableFunc(all, func(a, b Stall) int { return cmp.Compare(b.Time, a.Time) })
	return all
}

// route returns the first line of the program on the stack, and its caller in another file.
func (s stack) route() (route [2]string) {
	frames, firstFile := runtime.CallersFrames(s[:]), ""
	for more := true; more && route[1] == ""; {
		var f runtime.Frame
		f, more = frames.Next()
		dir := path.Base(path.Dir(f.File))
		line := fmt.Sprintf("%s/%s:%d", dir, path.Base(f.File), f.Line)
		switch {
		case dir == "shim", dir == "iter", dir == "runtime", dir == "simulate" && !strings.HasSuffix(f.File, "_test.go"):
		case firstFile == "":
			firstFile, route[0] = f.File, line
		case f.File != firstFile && dir != "deque":
			route[1] = line
		}
	}
	return route
}
