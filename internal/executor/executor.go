package executor

import (
	"context"
	"runtime/pprof"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/cpu"

	"github.com/magpie/magpie/internal/executor/lifetime"
	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sched/chain"
)

// Policy says what a submission does when every place is taken and the queue is full.
type Policy uint8

// The policies, in the order in which package blocking declares and documents them.
const (
	Wait Policy = iota
	Reject
	CallerRuns
	DropNewest
	DropOldest
)

// Config describes an executor. The packages that build one check the values.
type Config struct {
	Name       string
	Places     int
	Follow     func() int // if set, it gives the number of places anew at each submission
	Queue      int
	PerKey     int
	MinWorkers int           // idle workers that never retire
	KeepAlive  time.Duration // 0: a worker ends as soon as it has no task
	Policy     Policy
	Handler    func(error)                 // nil: log/slog
	Observer   func(Observation)           // may be nil
	RateLimit  func(context.Context) error // waits until a task may start; may be nil

	compute bool // once closed, it runs late work instead of refusing it
}

// Executor is a set of places and the tasks that hold or want them.
type Executor struct {
	// Fixed before the first task.
	serial        uint64          // gives all executors one order, for a caller that needs places in two
	config        Config          // places and capacity hold the current limits
	labels        context.Context // the pprof labels of a task whose submitter has none
	family        *Family         // may be nil
	continuations *Executor       // e itself, unless they have places of their own
	annex         *Executor       // may be nil; see ForTimer
	reporter      *Executor       // whose handler and shutdown cover e's failures: e, unless it is an annex
	bubbles       *bubbles        // nil except in the default pool

	// These watch the submitters' contexts, which keep them and must not keep e. There are two
	// because a watcher tells its listeners one by one, and an expiry calls the observer.
	expiries      *lifetime.Watcher // withdraws the tasks that have yet to start
	cancellations *lifetime.Watcher // ends the contexts of tasks

	closed      atomic.Bool       // written under mu: the phase is not open
	waitsFor    map[*Executor]int // guarded by cycles.mu: how many of its waits are for each other executor
	reports     *Executor         // calls the handler with unread errors, one at a time
	makeReports sync.Once

	_         cpu.CacheLinePad
	inbox     inbox
	_         cpu.CacheLinePad
	parked    [parkedLeases]atomic.Pointer[lease] // written under mu
	_         cpu.CacheLinePad
	callbacks callbacks

	mu       sync.Mutex // guards everything below; never held while user code runs
	waking   bool       // a worker is on its way to the ready list
	phase    phase
	places   int
	capacity int                       // of the queue
	active   int                       // places taken
	inPlace  int                       // tasks that share another's place or run on their caller
	late     int                       // tasks that run on their caller because the executor had closed; not in inPlace
	batches  int                       // how many are under way
	tasks    [running]chain.List[Task] // those in each state from lined to ready, oldest first
	fetched  fetched
	gated    *Task // the task that waits for the rate limit; no other starts meanwhile
	counts   Counts
	sampler  sampler
	queue    queue
	line     line
	lending  lending

	unusedLeases stock[lease]
	parkedCount  int // how many of parked are not nil

	workers  int                  // goroutines that will look for another task
	idle     []*worker            // longest idle first
	runners  map[*worker]struct{} // every goroutine that may be inside a task, until it leaves
	errands  int                  // goroutines that are calling the handler, or settling a task which never ran
	reaper   *time.Timer          // nil unless an idle worker is due to end
	drainers chan struct{}        // closed, and set to nil, when the executor falls quiet
	drained  bool                 // a shutdown has succeeded, so the handler is not called again
}

var executorsMade atomic.Uint64

// New returns an executor with no goroutine yet.
func New(c Config) *Executor {
	e := &Executor{
		serial:   executorsMade.Add(1),
		config:   c,
		labels:   pprof.WithLabels(context.Background(), pprof.Labels(sched.PoolLabel, c.Name)),
		waitsFor: map[*Executor]int{},
		places:   c.Places,
		capacity: c.Queue,
		sampler:  sampler{epoch: time.Now(), samplesAll: c.Observer != nil},
		queue:    queue{perKey: c.PerKey, levels: map[int]*level{}},
		lending:  lending{foreign: map[*Executor]*requests{}},
		runners:  map[*worker]struct{}{},
	}
	e.continuations, e.reporter = e, e
	e.expiries, e.cancellations = new(lifetime.Watcher), new(lifetime.Watcher)
	return e
}

// lock takes the lock with every accepted task in the queue, and every free place counted.
func (e *Executor) lock() {
	e.mu.Lock()
	e.closeInbox()
	e.recallLeases()
}

// lockAndFollow is lock, and brings the number of places up to date.
func (e *Executor) lockAndFollow() {
	if e.config.Follow == nil {
		e.lock()
		return
	}
	places := e.config.Follow()
	e.lock()
	e.places = places
	e.dispatch()
}

// Name returns the name that the executor was given.
func (e *Executor) Name() string { return e.config.Name }

// Places returns the current number of places.
func (e *Executor) Places() int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.places
}

// CountsTasks reports whether e has a rate limit or an observer, so that it matters how work is cut into tasks.
func (e *Executor) CountsTasks() bool { return e.config.RateLimit != nil || e.config.Observer != nil }

// Resize changes the limits. Tasks that were accepted under the old ones stay.
func (e *Executor) Resize(places, queue int) {
	e.lock()
	defer e.unlock()
	e.places, e.capacity = places, queue
	e.dispatch()
	e.retire(func(*worker) bool { return e.workers > places })
}

// Handle gives a pool type that embeds it the Host interface, without adding
// to the pool's exported methods.
type Handle struct{ e *Executor }

// NewHandle wraps e.
func NewHandle(e *Executor) Handle { return Handle{e} }

func (h Handle) executor() *Executor {
	if h.e.bubbles == nil {
		return h.e
	}
	return h.e.forCaller()
}

// Host is a pool that is built on an executor.
type Host interface{ executor() *Executor }

// Of returns the executor of a pool.
func Of(h Host) *Executor { return h.executor() }
