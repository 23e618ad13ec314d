// Package stream is the engine behind the streams of forkjoin and blocking.
//
// The consumer is the goroutine that ranges over a stream. It reads the source
// and yields the results. Workers, which a [Crew] finds on a pool, map the items
// in between, a run at a time. A run is some consecutive items: one, unless they
// are so quick that the stream's lock would cost more than they do.
//
//	source ──▶ open batch ──▶ waiting ──▶ mapping ──▶ early ──▶ ready ──▶ yield
//	           (consumer)     └───────── under the lock ────────────┘
//
// A batch is the items that were read together, and starts as one run. The window
// bounds the items that are anywhere on that line.
package stream

import (
	"context"
	"errors"
	"math"
	_ "sync/atomic" // lets a user's package, where this code is compiled, inline atomic operations
	"time"

	"golang.org/x/sys/cpu"

	"github.com/magpie/magpie/internal/executor"
	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sched/shim"
)

// Crew is a pool, as a stream sees it.
type Crew interface {
	// Width returns how many items may be mapped at once.
	Width() int
	// Hire has some worker call [Stream.Work] and then [Stream.Stay], until Stay
	// says no. It must not wait. by is the caller's worker, if it has one.
	Hire(by *sched.Worker)
	// Rest calls wait, in which the consumer sleeps.
	Rest(wait func())
}

// Config describes one pass over a source.
type Config struct {
	Crew     Crew
	Consumer *sched.Worker // the consumer's worker, if it has one
	// Help, if set, makes the consumer one of the crew's workers. It is called in place
	// of sleeping, and returns the answer of a [Stream.Work] by Consumer for one run.
	Help func() bool
	// KeepsPlace says that no other worker stands in for such a consumer while it sleeps.
	// It then maps any run, and otherwise only one that can keep nothing waiting.
	KeepsPlace bool

	// Calls is the context of the calls, derived from the stream's. The stream
	// calls Cancel when it ends in any way but success.
	Calls  context.Context
	Cancel func(cause error)
	// Reword, if set, is given each error before that is yielded.
	Reword func(err error, last bool) error

	Window    int  // 0 follows the cost of the items
	Widest    int  // the most that a Window of 0 grows to for quick items
	OneByOne  bool // every run is one item
	Unordered bool
	KeepGoing bool
}

// Stream is one pass over a source.
type Stream[T, U any] struct {
	stage
	config Config
	ctx    context.Context
	canEnd bool // ctx has a Done channel

	// The consumer's alone.
	yield     func(U, error) bool
	recycle   func(T)
	unwatch   func() bool // stops the end of Calls from waking the consumer; nil until it first sleeps
	open      *batch[T, U]
	openedAt  time.Duration // moved forward by the time that the consumer sleeps
	patience  time.Duration // how long the results of the batch just posted are worth waiting for
	size      int           // how many items the open batch is to take
	window    int
	held      int          // items posted and not yet yielded
	read      int64        // items posted
	yielded   int64        // the position after the last result of yieldEarly
	reading   cost         // of reading and yielding
	spare     *batch[T, U] // the first of a list
	collected []run[T, U]  // taken from ready, and still to be yielded
	inYield   bool         // yieldEarly is under way
	soon      bool         // a run is under way that is so quick that polling for it beats sleeping
	allRead   bool         // the source has ended
	doomed    bool         // an item has failed, so there is no use in reading more
	ended     bool         // no more results will be yielded
	unwanted  bool         // nor will an error, since the loop's body has had enough
	err       error        // what ended the stream

	late shim.Bool // the timer has fired since the last batch was posted
	_    cpu.CacheLinePad

	mu shim.Mutex
	board[T, U]

	timerMu shim.Mutex // held while the timer hires, and taken before mu
	closed  bool       // under timerMu: the crew takes no more hires
}

// A batch is the memory of items that were read together, and of their results.
type batch[T, U any] struct {
	in        []T
	out       []U
	first     int64        // the position of in[0] in the source
	unyielded int          // the consumer's alone
	next      *batch[T, U] // the spare after this one
}

// A run is part of a batch.
type run[T, U any] struct {
	*batch[T, U]
	lo, hi int
	err    error // of the last item
	fatal  bool  // err ends the stream
}

func (r run[T, U]) position() int64 { return r.first + int64(r.lo) }

func (r run[T, U]) part(lo, hi int) run[T, U] { return run[T, U]{batch: r.batch, lo: lo, hi: hi} }

// New returns a stream that is to give its results to yield.
func New[T, U any](ctx context.Context, config Config, yield func(U, error) bool) *Stream[T, U] {
	s := &Stream[T, U]{config: config, ctx: ctx, canEnd: ctx.Done() != nil, yield: yield, open: new(batch[T, U]), size: 1}
	s.failedAt, s.early = math.MaxInt64, map[int64]run[T, U]{}
	s.join(s, stageAfter(yield))
	return s
}

// Pump reads the source and yields results until either ends. When it returns or
// panics nobody more is hired, and the caller must wait for those who were.
func (s *Stream[T, U]) Pump(source Source[T]) {
	succeeded := false
	defer func() {
		if s.unwatch != nil {
			s.unwatch()
		}
		s.stopTimer()
		if !succeeded {
			s.Abort(nil)
		}
	}()
	s.recycle, s.openedAt = source.recycle, shim.Now()
	var readErr error
	if s.attend() {
		readErr = source.read(&s.stage, s.put)
	}
	s.allRead = true
	// A source that watches the context may have ended early because of it, so
	// the consumer attends once even if nothing is held.
	for s.attend(); !s.ended && s.held > 0; s.attend() {
		s.await()
	}
	if !s.ended {
		s.err, succeeded = readErr, readErr == nil
	}
}

// Finish yields the error that ended the stream, if any, or else crewErr. It is
// called once the last worker has gone.
func (s *Stream[T, U]) Finish(crewErr error) {
	s.mu.Lock()
	err, abortErr, realErr := s.err, s.abortErr, s.realErr
	s.mu.Unlock()
	switch {
	case s.unwanted:
		return
	case err == nil && abortErr != nil:
		err = abortErr
	case err == nil && crewErr != nil && errors.Is(crewErr, s.ctx.Err()):
		err = executor.ContextError(s.ctx)
	case err == nil:
		err = crewErr
	case errors.Is(err, context.Canceled) && realErr != nil && !errors.Is(err, realErr):
		err = realErr
	}
	if err != nil {
		s.yieldError(err, true)
	}
}

func (s *Stream[T, U]) yieldError(err error, last bool) bool {
	if s.config.Reword != nil {
		err = s.config.Reword(err, last)
	}
	var zero U
	return s.yield(zero, err)
}
