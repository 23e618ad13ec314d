package future

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/magpie/magpie/internal/executor"
	"github.com/magpie/magpie/internal/executor/outcome"
)

// All returns the values of the futures, in their order. It fails as soon as
// one of them does, with that error, and leaves the others running.
func All[R any](futures ...*Future[R]) *Future[[]R] {
	futures = slices.Clone(futures)
	return public(all(nodes(futures), func() []R {
		values := make([]R, len(futures))
		for i, f := range futures {
			values[i] = f.cell().Read().Value
		}
		return values
	}))
}

func all[R any](inputs []*outcome.Node, values func() R) *outcome.Cell[R] {
	return gather(inputs,
		func(out *outcome.Cell[R], i int) ([]outcome.Listener, bool) {
			err := inputs[i].Peek()
			if err == nil {
				return nil, false
			}
			if len(inputs) > 1 {
				err = executor.Started(err) // the others may have run
			}
			return inputs[i].PassError(out.Node(), err), true
		},
		func() outcome.Result[R] { return outcome.Result[R]{Value: values()} })
}

var errNoFutures = errors.New("future: Any needs at least one future")

// Any returns the value of the first future to succeed, and leaves the others
// running. If they all fail, it fails with their errors joined.
func Any[R any](futures ...*Future[R]) *Future[R] {
	futures = slices.Clone(futures)
	first := gather(nodes(futures),
		func(out *outcome.Cell[R], i int) ([]outcome.Listener, bool) {
			c := futures[i].cell()
			if c.Node().Peek() != nil {
				out.Node().RuleOut()
				return nil, false
			}
			return c.CopyTo(out).Fire(), true
		},
		func() outcome.Result[R] {
			if len(futures) == 0 {
				return outcome.Result[R]{Err: errNoFutures}
			}
			errs, reported := make([]error, len(futures)), true
			for i, f := range futures {
				r := f.cell().Read()
				errs[i], reported = r.Err, reported && r.Reported
			}
			return outcome.Result[R]{Err: joinFailures(errs), Reported: reported}
		})
	first.Node().AddChoices(len(futures))
	return public(first)
}

// joinFailures matches ErrNotStarted only if each of errs does.
func joinFailures(errs []error) error {
	if slices.ContainsFunc(errs, func(err error) bool { return !errors.Is(err, executor.ErrNotStarted) }) {
		return executor.Started(errors.Join(errs...))
	}
	return errors.Join(errs...)
}

// gather returns a result that depends on all the inputs. It calls decide for each as that
// completes, and decide reports whether it has settled the result. If none has, last gives it.
func gather[R any](inputs []*outcome.Node, decide func(out *outcome.Cell[R], i int) ([]outcome.Listener, bool), last func() outcome.Result[R]) *outcome.Cell[R] {
	out := outcome.Derive[R](inputs...)
	var undecided atomic.Int64
	undecided.Store(int64(len(inputs)) + 1)
	countDown := func() []outcome.Listener {
		if undecided.Add(-1) > 0 || out.Node().IsComplete() {
			return nil
		}
		listeners, _ := out.Settle(last())
		return listeners
	}
	for i, in := range inputs {
		outcome.Notify(in.When(outcome.Listener{For: out.Node(), Fire: func() []outcome.Listener {
			if listeners, decided := decide(out, i); decided {
				return listeners
			}
			return countDown()
		}}))
	}
	outcome.Notify(countDown())
	return out
}

func nodes[R any](futures []*Future[R]) []*outcome.Node {
	inputs := make([]*outcome.Node, len(futures))
	for i, f := range futures {
		inputs[i] = f.cell().Node()
	}
	return inputs
}

// Timeout returns in's result if that arrives within d, and otherwise fails with
// an error that wraps [context.DeadlineExceeded]. It leaves in running.
func Timeout[R any](in *Future[R], d time.Duration) *Future[R] {
	c := in.cell()
	out := outcome.Derive[R](c.Node())
	outcome.Notify(c.Node().When(c.CopyTo(out)))
	if !out.Node().IsComplete() {
		timer := time.AfterFunc(d, func() {
			outcome.Notify(out.Node().Fail(fmt.Errorf("future: no result within %v: %w", d, context.DeadlineExceeded), false))
		})
		out.Node().Finally(func() { timer.Stop() })
	}
	return public(out)
}
