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
// A batch is the items that were read together, and starts as one run. The window bounds the items that are anywhere on that line.
package stream

import (
	"context"
	"errors"
	"math"
	"slices"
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

	Window    int // 0 follows the cost of the items
	Widest    int // the most that a Window of 0 grows to for quick items
	OneByOne  bool
	Unordered bool
	KeepGoing bool
}

// Stream is one pass over a source.
type Stream[T, U any] struct {
	stage
	config Config
	ctx    context.Context
	canEnd bool // ctx can

	// The consumer's alone.
	yield     func(U, error) bool
	recycle   func(T)
	unwatch   func() bool // stops the end of Calls from waking the consumer; nil until it first sleeps
	open      *batch[T, U]
	openedAt  time.Duration // moved forward by the time that the consumer sleeps
	size      int           // how many items the open batch is to take
	window    int
	held      int   // items posted and not yet yielded
	read      int64 // items posted
	yielded   int64 // the position after the last result of yieldEarly
	reading   cost  // of reading and yielding
	spare     *batch[T, U]
	collected []run[T, U]
	inYield   bool  // yieldEarly is under way
	soon      bool  // a run is under way that is so quick that polling for it beats sleeping
	allRead   bool  // the source has ended
	doomed    bool  // an item has failed, so there is no use in reading more
	ended     bool  // no more results will be yielded
	unwanted  bool  // nor will an error, since the loop's body has had enough
	err       error // what ended the stream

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
	s.failedAt = math.MaxInt64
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

// put takes an item from the source, and reports whether to read another.
func (s *Stream[T, U]) put(item T) bool {
	b := s.open
	if len(b.in) == cap(b.in) {
		b.in = slices.Grow(b.in, max(1, s.size))
	}
	b.in = append(b.in, item)
	if len(b.in) < s.size && !s.late.Load() {
		return true
	}
	return s.makeRoom()
}

// makeRoom posts the open batch, and yields results until there is room for another.
func (s *Stream[T, U]) makeRoom() bool {
	if !s.wantsMore() {
		return false
	}
	if patience := s.post(); patience > 0 && !s.attentive {
		s.awaitAll(patience)
	}
	for s.deliver() && s.held >= s.window {
		s.await()
		s.collect()
	}
	return s.wantsMore()
}

func (s *Stream[T, U]) wantsMore() bool { return !s.ended && !s.doomed }

// awaitAll yields what is held, unless that takes longer than patience.
func (s *Stream[T, U]) awaitAll(patience time.Duration) {
	var expired shim.Bool
	timer := shim.AfterFunc(patience, func() {
		expired.Store(true)
		s.wake()
	})
	defer timer.Stop()
	for s.deliver() && s.held > 0 && !expired.Load() {
		s.await()
		s.collect()
	}
}

// attend does all that the consumer can without waiting, and reports whether the
// stream wants more items.
func (s *Stream[T, U]) attend() bool {
	if len(s.open.in) > 0 && s.wantsMore() {
		s.post()
	} else {
		s.collect()
	}
	return s.deliver()
}

// post gives the open batch to the workers. If its results are worth waiting for
// before the source is read again, it returns for how long.
func (s *Stream[T, U]) post() (patience time.Duration) {
	b, now := s.open, shim.Now()
	n, took := len(b.in), now-s.openedAt
	b.out = slices.Grow(b.out, n)[:n]
	b.first, b.unyielded = s.read, n
	s.read += int64(n)
	s.held += n
	s.reading.add(n, took)
	s.open, s.openedAt = s.newBatch(), now

	width := s.config.Crew.Width()
	s.mu.Lock()
	if took >= slowRead && s.busy+len(s.waiting) == 0 && s.mapping.of(n) < took/patienceShare {
		patience = took / patienceShare
	}
	s.offer(run[T, U]{batch: b, hi: n})
	s.collectAndUnlock(width)
	return patience
}

func (s *Stream[T, U]) newBatch() *batch[T, U] {
	b := s.spare
	if b == nil {
		return new(batch[T, U])
	}
	s.spare = b.next
	return b
}

// collect takes the runs that are ready, for deliver to yield.
func (s *Stream[T, U]) collect() {
	width := s.config.Crew.Width()
	s.mu.Lock()
	s.collectAndUnlock(width)
}

func (s *Stream[T, U]) collectAndUnlock(width int) {
	s.news.Store(false)
	s.collected, s.ready = s.ready, s.collected[:0]
	s.doomed = s.failedAt < math.MaxInt64
	s.ended = s.ended || s.aborted
	s.width, s.resting = width, false
	s.resize()
	s.late.Store(false)
	if s.size > 1 {
		s.startTimer()
	}
	s.unlock(s.config.Consumer)
}

// deliver yields the runs collected, and reports whether the stream wants more items.
func (s *Stream[T, U]) deliver() bool {
	for i := 0; i < len(s.collected) && !s.ended; i++ {
		s.ended = !s.yieldRun(&s.collected[i])
	}
	clear(s.collected)
	s.collected = s.collected[:0]
	if s.cancelled() {
		s.ended = true
	}
	if s.size = min(s.size, s.window-s.held); !s.wantsMore() {
		s.size = 0
	}
	return s.wantsMore()
}

func (s *Stream[T, U]) cancelled() bool {
	if s.ctx.Err() == nil {
		return false
	}
	if s.err == nil {
		s.err = executor.ContextError(s.ctx)
	}
	return true
}

// yieldAll reports whether the stream goes on.
func (s *Stream[T, U]) yieldAll(results []U) bool {
	for _, result := range results {
		if s.canEnd && s.cancelled() {
			return false
		}
		if !s.yield(result, nil) {
			s.unwanted = true
			return false
		}
	}
	return true
}

// yieldEarly yields results of a run that the consumer is mapping, up to that position.
func (s *Stream[T, U]) yieldEarly(results []U, end int64) bool {
	s.inYield = true
	s.ended = !s.yieldAll(results)
	s.inYield, s.yielded = false, end
	return !s.ended
}

// InYield tells the consumer whether a panic in its call of Work is that of the loop's body.
func (s *Stream[T, U]) InYield() bool { return s.inYield }

// yieldRun reports whether the stream goes on.
func (s *Stream[T, U]) yieldRun(r *run[T, U]) bool {
	results := r.out[r.lo:r.hi]
	if r.err != nil {
		results = results[:len(results)-1]
	}
	if early := max(0, s.yielded-r.position()); !s.yieldAll(results[min(early, int64(len(results))):]) {
		return false
	}
	if r.err != nil {
		if s.cancelled() {
			return false
		}
		if r.fatal {
			s.err = r.err
			return false
		}
		if s.unwanted = !s.yieldError(r.err, false); s.unwanted {
			return false
		}
	}
	s.retire(r)
	return true
}

// retire frees the window and the memory of a run that has been yielded.
func (s *Stream[T, U]) retire(r *run[T, U]) {
	items := r.in[r.lo:r.hi]
	if s.recycle != nil {
		for _, item := range items {
			s.recycle(item)
		}
	}
	clear(items)
	clear(r.out[r.lo:r.hi])
	s.held -= len(items)
	if r.unyielded -= len(items); r.unyielded == 0 {
		r.in, r.out = r.in[:0], r.out[:0]
		r.next, s.spare = s.spare, r.batch
	}
}

// await returns when there may be something to collect.
func (s *Stream[T, U]) await() {
	for i := 0; s.soon && i < polls; i++ {
		if s.news.Load() {
			return
		}
	}
	start := shim.Now()
	s.idle(nil)
	s.openedAt += shim.Now() - start
}

func (s *Stream[T, U]) rest(wait func()) {
	if s.unwatch == nil {
		s.unwatch = context.AfterFunc(s.config.Calls, s.wake)
	}
	s.config.Crew.Rest(wait)
}

func (s *Stream[T, U]) help() bool     { return s.config.Help != nil && s.config.Help() }
func (s *Stream[T, U]) abandon()       { s.ended, s.unwanted = true, true }
func (s *Stream[T, U]) batching() bool { return len(s.open.in) > 0 }
