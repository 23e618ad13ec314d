package executor

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/magpie/magpie/internal/executor/lifetime"
	"github.com/magpie/magpie/internal/sched/chain"
)

// A state is how far a task has got. See the diagram in the package's comment.
type state uint8

const (
	fresh    state = iota // not yet submitted
	lined                 // it waits for room in the queue
	inTurn                // it is part of a batch, and waits for a place without taking room
	queued                // it is accepted, and waits for a place
	ready                 // it has a place, but no worker yet
	running               // it has a place and a goroutine
	onCaller              // it runs on its submitter, by the policy
	late                  // it runs on its submitter, because the executor had closed
	over
)

func (s state) waitsForPlace() bool { return s >= lined && s <= queued }

// Task is one submission. It is also the context that its function receives, so a
// task costs one allocation, and the executor can tell from a context which task is
// calling.
type Task struct {
	// Fixed once the task is submitted.
	*details
	exec      *Executor
	plain     func(context.Context) // the function of a plain task, until it has returned
	values    context.Context       // the submitter's context or, if that is a task, the one whose values it has
	since     time.Duration         // when a sampled task was submitted
	number    uint32                // in order of submission; it wraps
	weight    uint8                 // how many tasks this one's times stand for; 0 if it is not sampled
	follows   bool                  // its context ends when values does
	outsider  bool                  // a shutdown does not count its context as the executor's own
	placeless bool                  // it is a group, or runs on its submitter

	lifetime atomic.Pointer[lifetime.Lifetime] // made when first needed
	finished atomic.Bool                       // its function has returned, or will never be called

	// Guarded by exec.mu.
	state           state
	inState, inFlow chain.Link[Task]
	sharer          *sharer // nil unless it is running and has waited, lent or borrowed
}

// details is the part of a Task that most plain tasks do without.
type details struct {
	// Fixed once the task is submitted.
	work    Work               // nil for a plain task
	options *Options           // never nil
	above   *lifetime.Lifetime // that of the submitter, if it is a task whose end this one follows

	parent  atomic.Pointer[Task]            // the nearest task behind its context, less some that have finished
	alias   atomic.Pointer[context.Context] // a context derived from this one that adds no value
	cleared atomic.Bool                     // set just before the last look at its context, after which it starts

	// Guarded by exec.mu.
	unwatched bool            // its submitter calls Expire when the context ends
	deferred  bool            // it is in line, but its submitter has been told that it is accepted
	submitter chan struct{}   // where somebody waits for it to leave the line
	flow      *Flow           // that of its key or priority; nil once it has given up its key
	watch     *lifetime.Entry // see Listen
}

// noDetails is shared by the plain tasks that have no option and no parent, and is never written.
var noDetails = details{options: &noOptions}

// Detailed is a task with details of its own, to be embedded in the Work it runs.
type Detailed struct {
	Task
	own details
}

// Work is what a task does, if somebody needs to hear of its end. A plain task, which
// is one from Go, has a function instead.
type Work interface {
	Run(ctx context.Context) error
	// Finish is called once for a task that was accepted, after its place is
	// free and the counters show it. It must not block or call user code.
	Finish(End)
}

// End says how a task ended.
type End struct {
	Err     error
	Started bool
	// Reported is set if the handler or the caller of Abort has been told, or if
	// Err only repeats that the submitter's context has ended.
	Reported bool
}

// Options are the settings of one task.
type Options struct {
	Label    string
	key      string // if keyed
	Priority int
	Timeout  time.Duration // from now, if Timed
	Flow     *Flow         // that of the task's batch, if it has one; a key overrides it
	Timed    bool
	keyed    bool
	hash     uint32 // of key
}

// SetKey gives the task a key.
func (o *Options) SetKey(key string) { o.key, o.hash, o.keyed = key, hashKey(key), true }

var noOptions Options

// Init prepares t to run work under ctx. It must then be submitted or discarded.
// It keeps o, which may be nil.
func (t *Detailed) Init(ctx context.Context, e *Executor, work Work, o *Options) {
	t.details = &t.own
	t.exec, t.work, t.options = e, work, cmp.Or(o, &noOptions)
	t.inherit(ctx)
	if t.options.Timed {
		t.lifetime.Store(t.newLifetime(time.Now().Add(o.Timeout)))
	}
}

// NewGroup returns a context under ctx for the tasks of a batch or a schedule. It
// is a task that never runs: Cancel ends it, until Discard says that it is over.
// owner is what [Task.Owner] returns.
func (e *Executor) NewGroup(ctx context.Context, owner any) *Task {
	g := &group{owner: owner}
	g.Init(ctx, e, g, nil)
	g.outsider, g.placeless, g.state = true, true, over
	return &g.Task
}

// group is the Work of a task made by NewGroup.
type group struct {
	Detailed
	Work  // nil, since a group is never submitted
	owner any
}

// Owner returns what a group was made with, and nil for another task.
func (t *Task) Owner() any {
	if g, ok := t.work.(*group); ok {
		return g.owner
	}
	return nil
}

// Label returns the task's label, if it has one.
func (t *Task) Label() string { return t.options.Label }

func (t *Task) isPlain() bool    { return t.work == nil }
func (t *Task) isFinished() bool { return t.finished.Load() }
func (t *Task) keyed() bool      { return t.options.keyed }

// These need the lock of the task's executor.
func (t *Task) needsKey() bool  { return t.keyed() && t.state.waitsForPlace() }
func (t *Task) holdsKey() bool  { return t.keyed() && !t.gaveUpKey() }
func (t *Task) gaveUpKey() bool { return t.flow == nil }

func (t *Task) call(ctx context.Context) error {
	if t.isPlain() {
		t.plain(ctx)
		return nil
	}
	return t.work.Run(ctx)
}

// deliver tells those who wait for t that it is over.
func (t *Task) deliver(end End) {
	if !t.isPlain() {
		end.Reported = end.Reported || end.Err != nil && t.IsSubmittersEnd(end.Err)
		t.work.Finish(end)
	}
}
