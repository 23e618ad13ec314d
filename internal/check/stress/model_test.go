package stress

import (
	"context"
	"errors"
	"slices"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/runtime/blocking"
	"github.com/magpie/magpie/runtime/future"
)

// mix depends on the order of its calls, so a lost, doubled or misplaced item changes a value.
func mix(sum, item uint64) uint64 { return (sum^item)*0x9e3779b97f4a7c15 + 1 }

// serially is the model: what n gives if its items are run one after another.
func serially(n *node) (value uint64, fails bool) {
	value, fails = uint64(n.id), n.is(faulty)
	if n.is(lenient) {
		return value, false
	}
	for i := range n.items() {
		item, failed := uint64(i), false
		if i%n.stride == 0 {
			item, failed = serially(n.kids[i/n.stride])
		}
		value, fails = mix(value, item), fails || failed
	}
	return value, fails
}

// An ending is how a node's run ended.
type ending struct {
	result
	panicked any
	exited   bool
}

func (e *ending) crashed() bool { return e.panicked != nil || e.exited }
func (e *ending) failed() bool  { return e.crashed() || e.err != nil }

// judge returns what is wrong with the way that s ended, or "". Which failure
// wins is a matter of timing, so it goes by how the kids did end: each failure
// must have a cause, and each cause its effect.
func (s step) judge(e *ending) string {
	if value, fails := serially(s.node); !e.failed() && (fails || e.value != value) {
		return "succeeded, but not as the serial model does"
	}
	var kids []*ending
	for _, k := range s.kids {
		switch ended := s.states[k.id].ended.Load(); {
		case ended != nil:
			kids = append(kids, ended)
		case s.ran(k) && !s.is(detached):
			return "ended while a kid ran"
		case s.is(runsAll) && !e.crashed():
			return "skipped a kid"
		}
	}
	switch {
	case s.is(faulty):
		return ""
	case e.exited:
		return unless(s.has(s.ranOne(goexit)), "called Goexit for no reason")
	case e.panicked != nil:
		return s.judgePanic(e.panicked, kids)
	case slices.ContainsFunc(kids, (*ending).crashed) && !s.is(pooled|recovers):
		return "swallowed a panic or Goexit"
	case e.err != nil:
		return s.judgeError(e.err, kids)
	}
	return ""
}

func (s step) judgePanic(panicked any, kids []*ending) string {
	_, wrapped := panicked.(*forkjoin.PanicError)
	switch _, ours := bare(panicked).(fault); {
	case !ours:
		return "raised a panic that is not the program's, or wrapped one twice"
	case s.is(wrapsPanics) && !wrapped:
		return "let a bare panic out"
	case s.is(pooled):
		return "let a panic out of a pool"
	}
	return unless(slices.ContainsFunc(kids, func(k *ending) bool { return bare(k.panicked) == bare(panicked) }), "raised a panic that no kid did")
}

func bare(panicked any) any {
	if p, ok := panicked.(*forkjoin.PanicError); ok {
		return p.Value
	}
	return panicked
}

func (s step) judgeError(err error, kids []*ending) string {
	cancelled := errors.Is(err, context.Canceled)
	if cancelled && s.is(ranksErrors) && slices.ContainsFunc(kids, func(k *ending) bool {
		return k.err != nil && !errors.Is(k.err, context.Canceled)
	}) {
		return "put cancellation before a real error"
	}
	fromKid := slices.ContainsFunc(kids, func(k *ending) bool {
		p, _ := errors.AsType[*forkjoin.PanicError](err)
		return k.err != nil && errors.Is(err, k.err) ||
			k.exited && errors.Is(err, future.ErrGoexit) ||
			p != nil && p.Value == bare(k.panicked)
	})
	fromAround := s.ctx.Err() != nil && (cancelled || errors.Is(err, context.Cause(s.ctx))) || s.w != nil && s.w.Err() != nil
	fromBelow := s.has(s.ranOne(failJob)) || cancelled && s.has(s.ranOne(cancel))
	fromPool := s.is(pooled) && (s.closing.Load() && (cancelled || errors.Is(err, blocking.ErrClosed)) ||
		s.policy == blocking.Reject && errors.Is(err, blocking.ErrFull) ||
		s.policy >= blocking.DropNewest && errors.Is(err, blocking.ErrDropped))
	return unless(fromKid || fromAround || fromBelow || fromPool, "returned an error with no cause")
}

// ranOne goes by name, because naming a construct here would be an initialization cycle.
func (r *run) ranOne(name string) func(*node) bool {
	return func(n *node) bool { return n.name == name && r.ran(n) }
}

func unless(ok bool, complaint string) string {
	if ok {
		return ""
	}
	return complaint
}
