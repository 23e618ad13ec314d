package sched

// These calls are for tasks that wait for each other in an order that no fork shows.

// MeterOf returns the Meter that times w's job, or nil.
func MeterOf(w *Worker) *Meter { return w.meter }

// Follow times f as coming after start, and returns the path to its end.
func (m *Meter) Follow(start Path, f func()) Path {
	m.endStrand()
	m.Path = m.Path.merge(start)
	f()
	m.endStrand()
	return m.Path
}

// Include makes p the path of something that also waits for q.
func (p *Path) Include(q Path) { *p = p.merge(q) }
