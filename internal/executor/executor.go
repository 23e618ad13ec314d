// Package executor runs tasks on a bounded number of places, behind a bounded
// queue. It is the whole of a blocking pool, and the part of a compute pool
// that runs work which has no caller.
//
// A place is a count, not a goroutine. A task is admitted to a place under the
// lock, which makes the bounds exact; a goroutine is found for it afterwards,
// and a burst of short tasks is served by the few that are already awake.
//
//	line ──▶ queue ──▶ ready ──▶ running
//	(not yet   (accepted,  (holds a place, or
//	accepted)   no place)   borrows one: loan.go)
package executor

import (
	"context"
	"errors"
	"runtime/pprof"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/cpu"

	"github.com/magpie/magpie/internal/sched"
)

// The errors carry the blocking package's name because only it lets them out:
// a compute pool waits when it is full and runs work on the caller once closed.
var (
	ErrFull     = errors.New("blocking: pool is full")
	ErrClosed   = errors.New("blocking: pool is closed")
	ErrDropped  = errors.New("blocking: task dropped from a full pool")
	ErrSelfWait = errors.New("blocking: a task cannot wait for its own shutdown (the shutdown has started)")
)

// Policy says what a submission does when every place is taken and the queue is full.
type Policy uint8

// The policies, as package blocking documents them.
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
	Queue      int
	MinWorkers int           // idle goroutines that never retire
	KeepAlive  time.Duration // 0: a goroutine ends as soon as it has no task
	Policy     Policy
	Handler    func(error) // nil: log/slog

	// Follow, if set, gives the number of places anew at each submission.
	Follow func() int
	// CallerRunsWhenClosed runs late work on its submitter instead of refusing it.
	CallerRunsWhenClosed bool
}

// Executor is a set of places and the tasks that hold or want them.
type Executor struct {
	config Config          // never changes; places and capacity hold the current limits
	labels context.Context // the pprof labels of a worker between tasks
	family *Family         // set before the first task, if at all
	annex  *Executor       // set with family: a twin outside it, for work that comes after the close
	closed atomic.Bool     // written under mu: the phase is not open

	_     cpu.CacheLinePad
	inbox atomic.Pointer[Task] // the latest task accepted without the lock; nil if that is not allowed
	_     cpu.CacheLinePad

	mu        sync.Mutex // guards everything below; never held while user code runs
	waking    bool       // a goroutine is on its way to the ready list
	phase     phase
	places    int
	capacity  int
	active    int // places taken
	spares    int // extra places that stand in for blocked tasks
	inPlace   int // tasks that run on a borrowed place or on their caller
	late      int // tasks that run on their caller because the executor had closed; not in inPlace
	ready     list
	queue     list           // not empty only while every place is taken
	line      list           // not empty only while the queue is full too
	inboxBase *Task          // not nil while the inbox is open
	relay     []chan verdict // submitters who have yet to hear that they are accepted
	relaying  bool           // one who has heard is going to tell the next
	lastWatch *watch         // the one that takes more tasks, if any
	loans     map[*Task]*loan
	blocked   map[*Task]int // the tasks that spares stand in for, and how many of their goroutines are blocked
	counts    Counts
	sampler   sampler

	workers  int                  // goroutines that will look for another task
	idle     []*worker            // longest idle first
	runners  map[*worker]struct{} // every goroutine that may be inside a task, until it leaves
	errands  int                  // goroutines that are settling a task which never ran
	reaper   *time.Timer
	reaping  bool
	drainers chan struct{} // closed, and set to nil, when the last runner or errand ends
}

// New returns an executor with no goroutine yet.
func New(c Config) *Executor {
	return &Executor{
		config:   c,
		labels:   pprof.WithLabels(context.Background(), pprof.Labels(sched.PoolLabel, c.Name)),
		places:   c.Places,
		capacity: c.Queue,
		loans:    map[*Task]*loan{},
		blocked:  map[*Task]int{},
		runners:  map[*worker]struct{}{},
		sampler:  sampler{epoch: time.Now()},
	}
}

// Name returns the name that the executor was given.
func (e *Executor) Name() string { return e.config.Name }

// Resize changes the limits. Tasks that were accepted under the old ones stay.
func (e *Executor) Resize(places, queue int) {
	e.lock()
	defer e.unlock()
	e.places, e.capacity = places, queue
	e.refill()
	e.retire(func(*worker) bool { return e.workers > places })
}

// Handle gives a pool type that embeds it the Host interface, without adding
// to the pool's exported methods.
type Handle struct{ e *Executor }

// NewHandle wraps e.
func NewHandle(e *Executor) Handle { return Handle{e} }

func (h Handle) executor() *Executor { return h.e }

// Host is a pool that is built on an executor.
type Host interface{ executor() *Executor }

// Of returns the executor of a pool.
func Of(h Host) *Executor { return h.executor() }
