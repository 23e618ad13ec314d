package sched

import (
	"context"
	"math/bits"
	"slices"
	"time"

	"github.com/magpie/magpie/internal/sched/shim"
)

// Meter times a job that runs on one goroutine, and adds up its strands as if every
// fork had run in parallel. A strand is what runs between one fork or join and the next.
type Meter struct {
	Work   time.Duration // all strands
	Serial time.Duration // the strands outside every fork
	Path   Path          // the longest chain of strands that must run in turn
	Forks  int

	depth     int
	last      time.Duration
	clockCost time.Duration
	ends      map[*Group]Path // for each open scope, its longest finished path
}

// AsTaskOf calls f, which is work that another member of g could have done. A meter
// counts it as a task of g.
func AsTaskOf(g *Group, w *Worker, f func()) {
	if w.meter == nil {
		f()
		return
	}
	_ = w.meter.spawn(g, plainTask(f)).Run(w)
}

type plainTask func()

func (f plainTask) Run(*Worker) error {
	f()
	return nil
}

// Path is a chain of strands.
type Path struct {
	Span  time.Duration
	Forks int // the most forks on any chain that leads here
}

func (p Path) merge(q Path) Path { return Path{max(p.Span, q.Span), max(p.Forks, q.Forks)} }

// Measure runs f once on the caller, splitting as it would for width workers.
func Measure(ctx context.Context, width int, f func(*Worker) error) (*Meter, error) {
	pool := NewPool("", width)
	m := &Meter{clockCost: clockCost(), ends: map[*Group]Path{}}
	err := Run(ctx, &Config{Options: Options{Pool: pool}, Meter: m}, func(w *Worker) error {
		m.last = shim.Now()
		defer m.endStrand()
		return f(w)
	})
	return m, err
}

func clockCost() time.Duration {
	var gaps [101]time.Duration
	for i := range gaps {
		start := shim.Now()
		gaps[i] = shim.Now() - start
	}
	slices.Sort(gaps[:])
	return gaps[len(gaps)/2]
}

func (m *Meter) endStrand() {
	now := shim.Now()
	strand := max(0, now-m.last-m.clockCost)
	m.last = now
	m.Work += strand
	m.Path.Span += strand
	if m.depth == 0 {
		m.Serial += strand
	}
}

func (m *Meter) fork() Path {
	m.endStrand()
	m.Forks++
	m.Path.Forks++
	return m.Path
}

func meterJoin[A, R any](w *Worker, fn func(*Worker, A) R, a, b A) (R, R) {
	m := w.meter
	start := m.fork()
	m.depth++
	defer func() { m.depth-- }()
	ra := fn(w, a)
	m.endStrand()
	first := m.Path
	m.Path = start
	rb := fn(w, b)
	m.endStrand()
	m.Path = m.Path.merge(first)
	return ra, rb
}

// siblings times the ranges of a loop, or the calls of a JoinAll, as if they all ran at
// once below a tree of forks.
type siblings struct {
	*Meter
	start, longest Path
	pair           bool // the current range has two items
}

func (m *Meter) siblings(width int) *siblings {
	m.endStrand()
	m.depth++
	m.Path.Forks += bits.Len(uint(width))
	return &siblings{Meter: m, start: m.Path, longest: m.Path}
}

// next starts a sibling of that many items. It does nothing if s is nil.
func (s *siblings) next(items int) {
	if s != nil {
		s.endOne()
		s.Path, s.pair = s.start, items == 2
	}
}

func (s *siblings) endOne() {
	s.endStrand()
	// A loop now and then pairs two slow items, to learn their set-up. They could run apart.
	if s.pair {
		s.Path.Span -= (s.Path.Span - s.start.Span) / 2
	}
	s.longest = s.longest.merge(s.Path)
}

func (s *siblings) end() {
	s.endOne()
	s.Path = s.longest
	s.depth--
}

func (m *Meter) scope(g *Group) (end func()) {
	m.endStrand()
	m.depth++
	return func() {
		m.endStrand()
		m.depth--
		m.Path = m.Path.merge(m.ends[g])
		delete(m.ends, g)
	}
}

type meteredTask struct {
	Spawned
	group *Group
	start Path
}

func (m *Meter) spawn(g *Group, task Spawned) Spawned { return meteredTask{task, g, m.fork()} }

func (t meteredTask) Run(w *Worker) error {
	m := w.meter
	m.endStrand()
	resume := m.Path
	m.Path = t.start
	defer func() {
		m.endStrand()
		m.ends[t.group] = m.ends[t.group].merge(m.Path)
		m.Path = resume
	}()
	return t.Spawned.Run(w)
}
