package explore

// Mutex stands in for sync.Mutex.
type Mutex struct{ held bool }

// Lock waits until m is free, and takes it.
func (m *Mutex) Lock() {
	Await(func() bool { return !m.held })
	m.held = true
}

// Unlock frees m.
func (m *Mutex) Unlock() {
	if !m.held {
		panic("unlock of an unlocked mutex")
	}
	m.held = false
}

// Cond stands in for sync.Cond. Waiters are woken in the order in which they came.
type Cond struct {
	L           *Mutex
	came, woken int
}

// Wait frees the lock until a later Signal or Broadcast.
func (c *Cond) Wait() {
	c.came++
	turn := c.came
	c.L.Unlock()
	Await(func() bool { return c.woken >= turn && !c.L.held })
	c.L.held = true
}

// Signal wakes one waiter, and is lost if there is none.
func (c *Cond) Signal() { c.woken = min(c.woken+1, c.came) }

// Broadcast wakes every waiter.
func (c *Cond) Broadcast() { c.woken = c.came }

// Pool stands in for a sync.Pool that drops nothing, and is empty when a run starts.
type Pool struct{ New func() any }

// Get returns the value last put, or else a new one, or nil.
func (p *Pool) Get() (v any) {
	Yield()
	if kept := Local[[]any](p); len(*kept) > 0 {
		v, *kept = (*kept)[len(*kept)-1], (*kept)[:len(*kept)-1]
	} else if p.New != nil {
		v = p.New()
	}
	return v
}

// Put keeps v.
func (p *Pool) Put(v any) {
	Yield()
	kept := Local[[]any](p)
	*kept = append(*kept, v)
}
