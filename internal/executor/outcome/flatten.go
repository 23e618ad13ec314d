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
// is at the head of its chain copies inner instead. The last result of a Compose is
// never skipped, so that Cancel still reaches what its step started.
func forward[R any](out, inner *Cell[R]) []Listener {
	chains.Lock()
	head, tail := &out.node, inner.node.pastDormant()
	_, ofTail := tail.snapshot()
	for head != tail && ofTail.group != nil { // they meet if a result depends on itself
		copier := head.skipIfLink(tail, copyOf[R])
		if copier == nil {
			break
		}
		head = copier
	}
	if head != tail {
		tail = tail.skipIfFormerHead(head, copyOf[R])
	}
	head.mu.Lock()
	if l := head.links; l != nil {
		l.inputs, l.copies, l.onCancel = []*Node{tail}, true, nil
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
	if !n.hasReaders(1) || !n.links.listeners[0].chained {
		return nil
	}
	copier = n.links.listeners[0].For
	n.goDormant(&dormancy{source, copier, copyOf})
	return copier
}

// skipIfFormerHead is for a chain that grows at its head. It returns what the new head is
// to copy: n's source, if n has no reader and that source is a copy too, and otherwise n.
func (n *Node) skipIfFormerHead(head *Node, copyOf func(out, source *Node) Listener) *Node {
	source := n.source()
	if source == nil || source.source() == nil {
		return n
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if !n.hasReaders(0) {
		return n
	}
	n.goDormant(&dormancy{source, head, copyOf})
	return source
}

// source returns the node that n copies, or nil.
func (n *Node) source() *Node {
	if _, l := n.snapshot(); l.copies {
		return l.inputs[0].pastDormant()
	}
	return nil
}

// hasReaders reports whether n is pending, with that many listeners and no other reader. It needs n's lock.
func (n *Node) hasReaders(count int) bool {
	l := n.links
	if l == nil || n.done != nil || len(l.listeners) > 2 { // so that a much-read head is not searched at each step
		return false
	}
	l.listeners = slices.DeleteFunc(l.listeners, Listener.needless)
	return len(l.listeners) == count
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
		Notify(source.When(d.copyOf(n, source)))
	}
}
