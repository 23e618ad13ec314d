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
	copyOf func(source *Node) Listener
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

// forward has out copy inner, which its step has returned. Either of the two may be a mere
// link already, depending on which step ran first, and is then left out of the chain.
func forward[R any](out, inner *Cell[R]) []Listener {
	chains.Lock()
	head, tail := out, cellOf[R](inner.node.pastDormant())
	if copier := out.node.skipIfCopied(&tail.node, copyOf(out)); copier != nil {
		head = cellOf[R](copier)
	}
	if source := tail.node.skipIfCopying(&head.node, copyOf(tail)); source != nil {
		tail = cellOf[R](source)
	}
	head.node.mu.Lock()
	if l := head.node.links; l != nil {
		l.inputs, l.copies, l.onCancel = []*Node{&tail.node}, true, nil
	}
	head.node.mu.Unlock()
	copying := copyOf(head)(&tail.node)
	copying.chained = true
	pending := tail.node.add(copying)
	chains.Unlock()

	if head.node.complete.Load() {
		tail.node.Excuse()
	}
	if !pending {
		return []Listener{copying}
	}
	head.node.advance(&tail.node)
	return nil
}

// copyOf returns what makes a listener that gives out a source's result. The
// function given to Compose has run by then, so a retry is not safe.
func copyOf[R any](out *Cell[R]) func(source *Node) Listener {
	return func(source *Node) Listener {
		return Listener{For: &out.node, Fire: func() []Listener {
			return cellOf[R](source).copyTo(out, executor.Started(source.err))
		}}
	}
}

// skipIfCopied makes n dormant if its only reader is the node that copies it, and returns that node.
func (n *Node) skipIfCopied(source *Node, copyOf func(*Node) Listener) (copier *Node) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.readers() != 1 || !n.links.listeners[0].chained {
		return nil
	}
	copier = n.links.listeners[0].For
	n.goDormant(&dormancy{source, copier, copyOf})
	return copier
}

// skipIfCopying makes n dormant if it copies another node and has no reader, and returns that node.
func (n *Node) skipIfCopying(copier *Node, copyOf func(*Node) Listener) (source *Node) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.readers() != 0 || !n.links.copies || n == copier {
		return nil
	}
	source = n.links.inputs[0].pastDormant()
	n.goDormant(&dormancy{source, copier, copyOf})
	return source
}

// readers returns how many listeners n has, or -1 if it cannot be a mere link: it is
// complete, it has a Done channel, or its list is long. It needs n's lock.
func (n *Node) readers() int {
	if n.links == nil || n.done != nil || len(n.links.listeners) > 2 {
		return -1
	}
	n.links.listeners = slices.DeleteFunc(n.links.listeners, Listener.needless)
	return len(n.links.listeners)
}

// goDormant needs n's lock.
func (n *Node) goDormant(d *dormancy) {
	if n.links.group != nil {
		n.links.group.Discard()
	}
	n.links = &links{inputs: []*Node{d.source}}
	n.dormant.Store(d)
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
		Notify(source.When(d.copyOf(source)))
	}
}
