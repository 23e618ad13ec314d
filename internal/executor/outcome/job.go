package outcome

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/magpie/magpie/internal/executor"
)

// job runs a function for a cell. The two are separate objects, so that a kept
// future does not keep the context, nor a kept context the result.
type job[R any] struct {
	executor.Job
	f     func(context.Context) (R, error)
	cell  *Cell[R]
	value R
}

func newJob[R any](ctx context.Context, e *executor.Executor, c *Cell[R], f func(context.Context) (R, error), o executor.Options) *executor.Task {
	j := &job[R]{f: f, cell: c}
	j.Init(ctx, e, j, o)
	c.node.exec, c.node.task = e, &j.Task
	return c.node.task
}

func (j *job[R]) Run(ctx context.Context) (err error) {
	j.value, err = j.f(ctx)
	return err
}

func (j *job[R]) Finish(end executor.End) {
	var zero R
	cell, value := j.cell, j.value
	j.cell, j.value = nil, zero
	if end.Started {
		j.f = nil // one that is handed back still needs it
	}
	listeners, _ := cell.Settle(Result[R]{value, end.Err, end.Reported})
	Notify(listeners)
}

// Start submits f, and returns the cell for its result.
func Start[R any](ctx context.Context, e *executor.Executor, f func(context.Context) (R, error), o executor.Options) (*Cell[R], error) {
	c := new(Cell[R])
	if err := e.Submit(ctx, newJob(ctx, e, c, f, o), executor.ByPolicy); err != nil {
		return nil, err
	}
	return c, nil
}

// Follow submits f once in is complete, unless skip then gives a result instead.
// If in is complete already the caller is the submitter, and waits for room like any other.
func Follow[R any](ctx context.Context, e *executor.Executor, in *Node, skip func() (Result[R], bool), f func(context.Context) (R, error)) *Cell[R] {
	e, later := e.ForContinuation(ctx)
	out := Derive[R](in)
	task := newJob(ctx, e, out, f, executor.Options{})
	var claimed atomic.Bool // by Cancel or by the input, whichever comes first
	out.node.links.onCancel = func() bool {
		if claimed.Swap(true) {
			return false
		}
		task.Discard()
		return true
	}
	submit := func(mode executor.Mode) []Listener {
		if claimed.Swap(true) {
			return nil
		}
		if r, ok := skip(); ok {
			task.Discard()
			listeners, _ := out.Settle(r)
			return listeners
		}
		if err := e.Submit(ctx, task, mode); err != nil {
			return out.node.Fail(err, false)
		}
		out.node.advance(&out.node)
		return nil
	}
	if !in.Listen(Listener{&out.node, func() []Listener { return submit(later) }}) {
		Notify(submit(executor.ByPolicy))
	}
	return out
}

// CopyTo returns a listener for c that gives its result to out.
func (c *Cell[R]) CopyTo(out *Cell[R]) Listener {
	return Listener{&out.node, func() []Listener {
		return c.node.pass(&out.node, func() { out.value = c.value })
	}}
}

// PassError fails out with n's error.
func (n *Node) PassError(out *Node) []Listener { return n.pass(out, func() {}) }

// pass counts n's error as read only if out takes it.
func (n *Node) pass(out *Node, setValue func()) []Listener {
	listeners, settled := out.settle(n.err, n.reported, setValue)
	if settled {
		_, _ = n.Take()
	}
	return listeners
}

var errNilFuture = errors.New("future: the function given to Compose returned a nil future and no error")

// FollowFlat is Follow for a function that produces a cell, and has that cell's
// result. The function's context lasts until then, and cancelling the result
// cancels it, and so whatever was started under it.
func FollowFlat[R any](ctx context.Context, e *executor.Executor, in *Node, f func(context.Context) (*Cell[R], error)) *Cell[R] {
	out := Derive[R]()
	out.node.exec = e
	step := Follow(ctx, e, in, SkipIfFailed[*Cell[R]](in), func(ctx context.Context) (*Cell[R], error) {
		release := executor.Hold(ctx)
		out.node.Finally(func() {
			if task, ok := ctx.(*executor.Task); ok && errors.Is(out.node.err, context.Canceled) {
				task.Cancel()
			}
			release()
		})
		return f(ctx)
	})
	out.node.mu.Lock()
	out.node.links.inputs = []*Node{&step.node}
	out.node.links.onCancel = func() bool { step.node.Cancel(); return true }
	out.node.mu.Unlock()
	Notify(step.node.When(Listener{Fire: func() []Listener {
		inner := step.value
		switch {
		case step.node.err != nil:
			return step.node.PassError(&out.node)
		case inner == nil:
			return out.node.Fail(errNilFuture, false)
		}
		out.node.advance(&inner.node)
		out.node.Finally(inner.node.Excuse)
		return inner.node.When(inner.CopyTo(out))
	}}))
	return out
}

// SkipIfFailed is the skip function of a step that needs in's value.
func SkipIfFailed[R any](in *Node) func() (Result[R], bool) {
	return func() (Result[R], bool) {
		reported, err := in.Take()
		return Result[R]{Err: err, Reported: reported}, err != nil
	}
}
