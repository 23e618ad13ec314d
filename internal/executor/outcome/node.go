// Package outcome is the state behind a future: a result that arrives once, the
// graph of results that it waits for, and those that wait for it. It is apart
// from package future so that the pools can make futures too.
package outcome

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/magpie/magpie/internal/executor"
)

// Node is the part of a result that does not depend on its type.
type Node struct {
	mu        sync.Mutex
	complete  atomic.Bool // once set, err, reported and the value never change
	reported  bool        // the handler has had err already
	excused   bool        // the reader has left, so a context's error is no news
	retriable bool        // if its task never runs, its error is to match ErrNotStarted; never changes
	err       error
	done      chan struct{}      // made when first needed
	exec      *executor.Executor // whose handler hears of an unread error; never changes
	task      *executor.Task     // what produces the result; nil once complete
	links     *links             // nil once complete
	unread    *runtime.Cleanup   // reports err unless stopped

	dormant atomic.Pointer[dormancy] // nil unless it has been left out of a chain; see flatten.go
}

// links is what a node needs only while it is pending.
type links struct {
	inputs    []*Node
	listeners []Listener
	waiters   []*executor.Waiter // tasks that wait for this result, or for one that needs it
	onCancel  func() bool        // called by Cancel; reports whether the node can be completed at once
	choices   int                // if not 0, one input is enough, and this many may yet be the one
	departed  int                // how many readers have left since the needless listeners were last dropped
	group     *executor.Task     // of a Compose: the context through which Cancel reaches all that its step started
	copies    bool               // of a Compose: its step has returned, and its one input is the node that it copies
}

// Listener is told that a node is complete. Fire must not block or call user
// code. It returns the listeners of any node that it completes in turn, so that
// a chain of any length is a loop and not a recursion.
type Listener struct {
	For  *Node // once this is complete the listener is needless; may be nil
	Fire func() []Listener

	chained bool // For is the result of a Compose, and copies the node
}

func (l Listener) needless() bool {
	return l.For != nil && (l.For.complete.Load() || l.chained && l.For.dormant.Load() != nil)
}

// Notify fires listeners, and those that they return.
func Notify(listeners []Listener) {
	for len(listeners) > 0 {
		l := listeners[0]
		listeners[0] = Listener{}
		listeners = append(listeners[1:], l.Fire()...)
	}
}

// Cell is a result of type R.
type Cell[R any] struct {
	node  Node // first, for cellOf
	value R
}

func cellOf[R any](n *Node) *Cell[R] { return (*Cell[R])(unsafe.Pointer(n)) }

// Public returns c as the *future.Future[R] that wraps it. F must be that type.
func Public[F, R any](c *Cell[R]) *F { return (*F)(unsafe.Pointer(c)) }

// Node returns the untyped part.
func (c *Cell[R]) Node() *Node { return &c.node }

// Derive returns a cell that its caller will settle from the inputs.
func Derive[R any](inputs ...*Node) *Cell[R] {
	c := new(Cell[R])
	c.node.links = &links{inputs: inputs}
	if i := slices.IndexFunc(inputs, func(n *Node) bool { return n.exec != nil }); i >= 0 {
		c.node.exec = inputs[i].exec
	}
	return c
}

// Result is what a cell is completed with.
type Result[R any] struct {
	Value    R
	Err      error
	Reported bool // Err needs no further report
}

// Settle completes c, unless it is complete already. The caller must Notify the listeners.
func (c *Cell[R]) Settle(r Result[R]) (listeners []Listener, settled bool) {
	return c.node.settle(r.Err, r.Reported, func() { c.value = r.Value })
}

func (n *Node) settle(err error, reported bool, setValue func()) (listeners []Listener, settled bool) {
	n.mu.Lock()
	if n.complete.Load() {
		n.mu.Unlock()
		return nil, false
	}
	setValue()
	n.err, n.reported = err, reported
	if err != nil && !reported && (!n.excused || !executor.IsContextError(err)) {
		n.reportWhenCollected()
	}
	l := n.links
	if l != nil && l.group != nil {
		l.group.Discard()
	}
	if n.dormant.Load() != nil {
		n.dormant.Store(nil)
	}
	n.task, n.links = nil, nil
	n.complete.Store(true)
	if n.done != nil {
		close(n.done)
	}
	n.mu.Unlock()
	if l == nil {
		return nil, true
	}
	// A node may be complete before its inputs are. It is usual to cancel those
	// then, which is no failure to report.
	for _, in := range l.inputs {
		in.Excuse()
	}
	return l.listeners, true
}

// Fail is Settle with an error, for a node of any type.
func (n *Node) Fail(err error, reported bool) []Listener {
	listeners, _ := n.settle(err, reported, func() {})
	return listeners
}

func (n *Node) reportWhenCollected() {
	label := ""
	if n.task != nil {
		label = n.task.Label()
	}
	n.unread = new(executor.ReportWhenCollected(n, n.exec, label, n.err))
}

// IsComplete reports whether the result has arrived.
func (n *Node) IsComplete() bool {
	n.wake()
	return n.complete.Load()
}

// Peek returns a complete node's error without counting as having read it.
func (n *Node) Peek() error { return n.err }

// Take returns a complete node's error, which is then the caller's to pass on.
func (n *Node) Take() (reported bool, err error) {
	if n.err != nil {
		n.mu.Lock()
		n.markRead()
		n.mu.Unlock()
	}
	return n.reported, n.err
}

// Read is Take with the value.
func (c *Cell[R]) Read() Result[R] {
	reported, err := c.node.Take()
	return Result[R]{c.value, err, reported}
}

func (n *Node) markRead() {
	if n.unread != nil {
		n.unread.Stop()
		n.unread = nil
	}
}

// Excuse notes that a reader has stopped waiting. A real failure is still
// reported if nobody reads it, but the end of a context is not.
func (n *Node) Excuse() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.excused = true
	if executor.IsContextError(n.err) {
		n.markRead()
	}
	if l := n.links; l != nil {
		if l.departed++; 2*l.departed > len(l.listeners) {
			l.listeners, l.departed = slices.Clone(slices.DeleteFunc(l.listeners, Listener.needless)), 0
		}
	}
}

// Done returns a channel that is closed once the node is complete.
func (n *Node) Done() <-chan struct{} {
	defer n.wake()
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.done == nil {
		n.done = make(chan struct{})
		if n.complete.Load() {
			close(n.done)
		}
	}
	return n.done
}

// Listen adds l, or returns false if the node is complete.
func (n *Node) Listen(l Listener) bool {
	defer n.wake()
	return n.add(l)
}

func (n *Node) add(l Listener) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.complete.Load() {
		return false
	}
	if n.links == nil {
		n.links = new(links)
	}
	n.links.listeners = executor.AppendLive(n.links.listeners, l, Listener.needless)
	return true
}

// When is Listen, but returns l for the caller to Notify if the node is complete.
func (n *Node) When(l Listener) []Listener {
	if n.Listen(l) {
		return nil
	}
	return []Listener{l}
}

// Finally calls f, which must not block, once the node is complete.
func (n *Node) Finally(f func()) {
	Notify(n.When(Listener{Fire: func() []Listener { f(); return nil }}))
}

// snapshot returns n's task and a copy of its links. Both are zero once it is complete.
func (n *Node) snapshot() (task *executor.Task, l links) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.links != nil {
		l = *n.links
	}
	return n.task, l
}

// Cancel asks the node's task to stop. A node that has none under way is completed at once.
func (n *Node) Cancel() {
	n.wake()
	n.mu.Lock()
	n.excused = true
	n.mu.Unlock()
	task, l := n.snapshot()
	now := task == nil
	if l.onCancel != nil {
		now = l.onCancel()
	}
	for _, t := range []*executor.Task{task, l.group} {
		if t != nil {
			t.Cancel(nil)
		}
	}
	if now {
		Notify(n.Fail(context.Canceled, true))
	}
}

// Withdraw is Cancel, and reports whether that has kept the node's task from starting.
func (n *Node) Withdraw() bool {
	task, _ := n.snapshot()
	n.Cancel()
	return task != nil && task.NeverStarts()
}
