package outcome

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/magpie/magpie/internal/executor"
)

// A function given to Compose may return the result of another Compose, without end, as
// a loop over pages does. Each result in such a chain only copies the next one:
//
//	head ◀── copies ── link ◀── copies ── link ◀── copies ── tail
//
// So that the chain takes constant memory, the head is made to copy the tail directly. The
// links between go dormant: nothing points to them, and they listen to nothing. One that
// somebody has kept takes up copying again when it is next looked at.

// chains is held while a chain is extended, which its two ends may do at once.
var chains sync.Mutex

// dormancy is how a dormant node comes by its result.
type dormancy struct {
	source *Node // what it copied; it may have gone dormant since
	copier *Node // what copied it, and so is cancelled with it
	copyOf func(out, source *Node) Listener
}

var errNilFuture = errors.New("future: the function given to Compose returned a nil future and no error")

// FollowFlat is Follow for a function that produces a cell, and has that cell's
// result. Cancelling the result cancels the function's context, and so whatever
// was started under it.
func FollowFlat[R any](ctx context.Context, e *executor.Executor, in *Node, f func(context.Context) (*Cell[R], error)) *Cell[R] {
	group := e.NewGroup(ctx, nil)
	step := Follow(group, e, in, SkipIfFailed[*Cell[R]](in), f)
	out := Derive[R](&step.node)
	out.node.exec, out.node.links.group = e, group
	out.node.links.onCancel = func() bool { step.node.Cancel(); return true }
	Notify(step.node.When(Listener{Fire: func() []Listener {
		switch {
		case step.node.err != nil:
			return step.node.PassError(&out.node, step.node.err)
		case step.value == nil:
			return out.node.Fail(errNilFuture, false)
		}
		return forward(out, step.value)
	}}))
	return out
}

// forward has out copy inner, which its step has returned. If out is a mere link, whatever
// is at the head of its chain copies inner instead.
func forward[R any](out, inner *Cell[R]) []Listener {
	chains.Lock()
	head, tail := &out.node, inner.node.pastDormant()
	for head != tail { // they meet if a result depends on itself
		copier := head.skipIfLink(tail, copyOf[R])
		if copier == nil {
			break
		}
		head = copier
	}
	head.mu.Lock()
	if l := head.links; l != nil {
		l.inputs, l.onCancel = []*Node{tail}, nil
	}
	head.mu.Unlock()
	copying := copyOf[R](head, tail)
	copying.chained = true
	pending := tail.add(copying)
	chains.Unlock()

	if head.complete.Load() {
		tail.Excuse()
	}
	if !pending {
		return []Listener{copying}
	}
	head.advance(tail)
	return nil
}

// copyOf returns a listener that gives out the result of source. The function given
// to Compose has run by then, so a retry is not safe.
func copyOf[R any](out, source *Node) Listener {
	return Listener{For: out, Fire: func() []Listener {
		return cellOf[R](source).copyTo(cellOf[R](out), executor.Started(source.err))
	}}
}

// skipIfLink makes n dormant if its only reader is the node that copies it, and returns that node.
func (n *Node) skipIfLink(source *Node, copyOf func(out, source *Node) Listener) (copier *Node) {
	n.mu.Lock()
	defer n.mu.Unlock()
	l := n.links
	if l == nil || n.done != nil || len(l.listeners) > 2 { // so that a much-read head is not searched at each step
		return nil
	}
	if l.listeners = slices.DeleteFunc(l.listeners, Listener.needless); len(l.listeners) != 1 || !l.listeners[0].chained {
		return nil
	}
	copier = l.listeners[0].For
	if l.group != nil {
		l.group.Discard()
	}
	n.links = &links{inputs: []*Node{source}}
	n.dormant.Store(&dormancy{source, copier, copyOf})
	return copier
}

func (n *Node) pastDormant() *Node {
	for d := n.dormant.Load(); d != nil && !n.complete.Load(); d = n.dormant.Load() {
		n = d.source
	}
	return n
}

// wake has n copy its source again, if it is dormant.
func (n *Node) wake() {
	if d := n.dormant.Load(); d != nil && n.dormant.CompareAndSwap(d, nil) {
		source := d.source.pastDormant()
		n.mu.Lock()
		if n.links != nil {
			n.links.inputs = []*Node{source}
			n.links.onCancel = func() bool { d.copier.Cancel(); return true }
		}
		n.mu.Unlock()
		Notify(source.When(d.copyOf(n, source)))
	}
}
