package outcome

import (
	"context"
	"sync/atomic"

	"github.com/magpie/magpie/internal/executor"
)

// producer is a task that runs a function for a cell. The two are separate objects,
// so that a kept future does not keep the context, nor a kept context the result.
type producer[R any] struct {
	executor.Detailed
	f     func(context.Context) (R, error)
	cell  *Cell[R]
	value R
}

func newProducer[R any](ctx context.Context, e *executor.Executor, c *Cell[R], f func(context.Context) (R, error), o *executor.Options) *producer[R] {
	p := &producer[R]{f: f, cell: c}
	p.Init(ctx, e, p, o)
	c.node.exec, c.node.task = e, &p.Task
	return p
}

func (p *producer[R]) Run(ctx context.Context) (err error) {
	p.value, err = p.f(ctx)
	return err
}

func (p *producer[R]) Finish(end executor.End) {
	var zero R
	cell, value := p.cell, p.value
	p.cell, p.value = nil, zero
	if end.Started {
		p.f = nil // one that is handed back still needs it
	} else if cell.node.retriable {
		end.Err = executor.NotStarted(end.Err)
	}
	listeners, _ := cell.Settle(Result[R]{value, end.Err, end.Reported})
	Notify(listeners)
}

// Start submits f, and returns the cell for its result. If retriable is set and f does
// not run, the cell's error matches ErrNotStarted. o may be nil.
func Start[R any](ctx context.Context, e *executor.Executor, f func(context.Context) (R, error), o *executor.Options, mode executor.Mode, retriable bool) (*Cell[R], error) {
	c := new(Cell[R])
	p := newProducer(ctx, e, c, f, o)
	c.node.retriable = retriable
	if err := e.Submit(ctx, &p.Task, mode); err != nil {
		return nil, err
	}
	return c, nil
}

// step is a continuation that waits for its input.
type step struct {
	out     *Node
	task    *executor.Task
	claimed atomic.Bool // by the input, the end of the context or Cancel, whichever comes first
}

// ContextEnded fails the step at once, so that a pending input does not keep it.
func (s *step) ContextEnded() {
	if !s.claimed.Swap(true) {
		Notify(s.refuse(executor.ContextError(s.task)))
	}
}

func (s *step) refuse(err error) []Listener {
	s.task.Discard()
	return s.out.Fail(err, s.task.IsSubmittersEnd(err))
}

func (s *step) claim() bool {
	if s.claimed.Swap(true) {
		return false
	}
	s.task.StopListening()
	return true
}

func (s *step) cancel() bool {
	claimed := s.claim()
	if claimed {
		s.task.Discard()
	}
	return claimed
}

// Follow submits f once in is complete, unless skip then gives a result instead.
// If in is complete already the caller is the submitter, and waits for room like any other.
func Follow[R any](ctx context.Context, e *executor.Executor, in *Node, skip func() (Result[R], bool), f func(context.Context) (R, error)) *Cell[R] {
	e, later := e.ForContinuation(ctx)
	out := Derive[R](in)
	s := &step{out: &out.node, task: &newProducer(ctx, e, out, f, nil).Task}
	out.node.links.onCancel = s.cancel
	submit := func(mode executor.Mode) []Listener {
		if !s.claim() {
			return nil
		}
		if r, ok := skip(); ok {
			s.task.Discard()
			listeners, _ := out.Settle(r)
			return listeners
		}
		if err := e.Submit(ctx, s.task, mode); err != nil {
			return s.refuse(err)
		}
		out.node.advance(&out.node)
		return nil
	}
	if !in.IsComplete() {
		s.task.Listen(s)
	}
	if !in.Listen(Listener{For: &out.node, Fire: func() []Listener { return submit(later) }}) {
		Notify(submit(executor.ByPolicy))
	}
	return out
}

// SkipIfFailed is the skip function of a step that needs in's value.
func SkipIfFailed[R any](in *Node) func() (Result[R], bool) {
	return func() (Result[R], bool) {
		reported, err := in.Take()
		return Result[R]{Err: err, Reported: reported}, err != nil
	}
}

// CopyTo returns a listener for c that gives its result to out.
func (c *Cell[R]) CopyTo(out *Cell[R]) Listener {
	return Listener{For: &out.node, Fire: func() []Listener { return c.copyTo(out, c.node.err) }}
}

func (c *Cell[R]) copyTo(out *Cell[R], err error) []Listener {
	return c.node.pass(&out.node, err, func() { out.value = c.value })
}

// PassError fails out with err, which stands for n's error.
func (n *Node) PassError(out *Node, err error) []Listener { return n.pass(out, err, func() {}) }

// pass counts n's error as read only if out takes it.
func (n *Node) pass(out *Node, err error, setValue func()) []Listener {
	listeners, settled := out.settle(err, n.reported, setValue)
	if settled {
		_, _ = n.Take()
	}
	return listeners
}
