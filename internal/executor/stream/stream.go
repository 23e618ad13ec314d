// Package stream is the engine behind the streams of forkjoin and blocking.
//
// The consumer is the goroutine that ranges over a stream. It reads items from the source
// into a buffer, posts the buffer for the workers, and yields their results. The workers,
// which a [Crew] finds on a pool, map the items a run at a time. A run is consecutive items
// of one buffer: all of it, until an error or a slow item splits it. A buffer holds one
// item, unless items are so quick that the stream's lock would cost more than they do.
//
//	source ──▶ open buffer ──▶ waiting ──▶ mapping ──▶ early ──▶ ready ──▶ yield
//	           (consumer)      └───────── under the lock ────────────┘
//
// The window is the most items that may be anywhere on that line. An item's position is
// its index in the source.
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
	// MapOne, if set, lets the consumer map a run where it would otherwise sleep. It calls
	// [Stream.Work] as Consumer, for one run, and reports whether that mapped any.
	// Without it, a stream of ten quick items takes twice as long.
	MapOne func() bool
	// KeepsPlace says that such a consumer cannot lend its place to another worker while it
	// sleeps. It then maps any run, and otherwise only one that holds up no result.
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
	canEnd bool // ctx has a Done channel; to ask it for Err regardless costs quick items a tenth

	// The consumer's alone.
	yield     func(U, error) bool
	phase     phase
	err       error       // what ended the stream
	allRead   bool        // the source has ended
	recycle   func(T)     // the source's
	unwatch   func() bool // stops the end of Calls from waking the consumer; nil until it first sleeps
	open      *buffer[T, U]
	spare     *buffer[T, U] // the first of a list; to reuse them saves quick items a sixth of their time
	collected []run[T, U]   // taken from ready, and still to be yielded
	posted    int64         // items so far
	held      int           // items posted and not yet yielded

	// The consumer's too, for pacing.
	size       int // how many items the open buffer is to take
	window     int
	openedAt   time.Duration // moved forward by the time that the consumer sleeps
	reading    cost          // of reading and yielding
	resultWait time.Duration // how long to wait for results before the next read; see slowRead

	// The consumer's too, for the results that it yields in the middle of mapping a run.
	inYield      bool
	yieldedEarly int64 // the position after the last of them

	late shim.Bool // the timer has fired since the last buffer was posted
	_    cpu.CacheLinePad

	mu shim.Mutex
	shared[T, U]

	timerMu shim.Mutex // held while the timer hires, and taken before mu
	closed  bool       // written under both locks: the timer is not to hire or be set again
}

// A phase is how near a stream is to its end, as the consumer knows it. It never goes back.
type phase int

const (
	active   phase = iota
	draining       // an item has failed: no more are read, but the results before it are yielded
	ended          // no more results are yielded, but an error may be
	unwanted       // nothing more is yielded, since the loop's body has had enough
)

// A buffer is the memory of items that were read together, and of their results.
type buffer[T, U any] struct {
	in        []T
	out       []U
	first     int64         // the position of in[0] in the source
	unyielded int           // the consumer's alone
	next      *buffer[T, U] // the spare after this one
}

// A run is part of a buffer.
type run[T, U any] struct {
	*buffer[T, U]
	lo, hi int
	err    error // of the last item
	fatal  bool  // err ends the stream
}

func (r run[T, U]) position() int64 { return r.first + int64(r.lo) }

func (r run[T, U]) part(lo, hi int) run[T, U] { return run[T, U]{buffer: r.buffer, lo: lo, hi: hi} }

// New returns a stream that is to give its results to yield.
func New[T, U any](ctx context.Context, config Config, yield func(U, error) bool) *Stream[T, U] {
	s := &Stream[T, U]{config: config, ctx: ctx, canEnd: ctx.Done() != nil, yield: yield, open: new(buffer[T, U]), size: 1}
	s.failedAt, s.early = math.MaxInt64, map[int64]run[T, U]{}
	s.link(s, stageAfter(yield))
	return s
}

// Consume reads the source and yields results until either ends. When it returns or
// panics nobody more is hired, and the caller must wait for those who were.
func (s *Stream[T, U]) Consume(source Source[T]) {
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
	if s.catchUp() {
		readErr = source.read(&s.stage, s.put)
	}
	s.allRead = true
	// A source that watches the context may have ended early because of it, so
	// the consumer catches up once even if nothing is held.
	for s.catchUp(); s.phase < ended && s.held > 0; s.catchUp() {
		s.await()
	}
	if s.phase < ended {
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
	case s.phase == unwanted:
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
