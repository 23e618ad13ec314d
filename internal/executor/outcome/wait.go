package outcome

import (
	"context"
	"slices"

	"github.com/magpie/magpie/internal/executor"
)

// Get waits for the result, or for ctx to end.
func (c *Cell[R]) Get(ctx context.Context) (R, error) {
	if !c.node.IsComplete() {
		if err := c.node.wait(ctx); err != nil {
			var zero R
			return zero, err
		}
	}
	r := c.Read()
	return r.Value, r.Err
}

func (n *Node) wait(ctx context.Context) (err error) {
	w := executor.BeginWait(ctx, (*goal)(n))
	if w != nil {
		defer func() {
			if n.complete.Load() {
				w.End(n.err)
			} else {
				w.End(err)
			}
		}()
		awaitUpstream(w, n)
	} else if ctx.Done() == nil {
		<-n.Done()
		return nil
	}
	select {
	case <-n.Done():
		return nil
	case <-w.Stuck():
		return w.Err()
	case <-ctx.Done():
	}
	n.Excuse()
	task, _ := n.snapshot()
	if task != nil {
		task.Expire() // if it shares ctx, its room is free by the time we return
	}
	if n.IsComplete() {
		return nil
	}
	if n.retriable && task.NeverStarts() {
		return executor.NotStarted(executor.ContextError(ctx))
	}
	return executor.ContextError(ctx)
}

// awaitUpstream has w await every task that root depends on, so that they can borrow its
// place. Nodes with inputs remember w, since their task or their next input may come later.
func awaitUpstream(w *executor.Waiter, root *Node) {
	var tasks []*executor.Task
	for pending := []*Node{root}; len(pending) > 0; pending = pending[1:] {
		n := pending[0]
		n.mu.Lock()
		if n.task != nil {
			tasks = append(tasks, n.task)
		}
		if l := n.links; l != nil && len(l.inputs) > 0 && !slices.Contains(l.waiters, w) {
			l.waiters = executor.AppendLive(l.waiters, w, (*executor.Waiter).Left)
			pending = append(pending, l.inputs...)
		}
		n.mu.Unlock()
	}
	w.Await(tasks...)
}

// advance has n's waiters await next too, on which n has come to depend.
// Given n itself, it says that n's own task has been submitted.
func (n *Node) advance(next *Node) {
	for _, w := range n.waiters() {
		awaitUpstream(w, next)
		w.Reconsider() // next may be one that w already awaits by another route
	}
}

// RuleOut says that one of n's choices will not complete it after all.
func (n *Node) RuleOut() {
	n.AddChoices(-1)
	for _, w := range n.waiters() {
		w.Reconsider()
	}
}

// AddChoices says that n does not need all its inputs: any one of count more things, which
// must include the inputs, can complete it. It precedes any wait for n.
func (n *Node) AddChoices(count int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.links != nil {
		n.links.choices += count
	}
}

func (n *Node) waiters() []*executor.Waiter {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.links == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(n.links.waiters), (*executor.Waiter).Left)
}

// goal is a node as what a task waits for.
type goal Node

func (g *goal) Reached() bool { return g.complete.Load() }

func (g *goal) Needs(stuck func(*executor.Task) bool) bool {
	return (*Node)(g).needs(stuck, map[*Node]bool{})
}

// needs keeps its answers in known, since several nodes may share an input.
func (n *Node) needs(stuck func(*executor.Task) bool, known map[*Node]bool) bool {
	if answer, ok := known[n]; ok {
		return answer
	}
	known[n] = false
	task, l := n.snapshot()
	stuckInputs := 0
	for _, in := range l.inputs {
		if in.needs(stuck, known) {
			stuckInputs++
		}
	}
	known[n] = task != nil && stuck(task) || stuckInputs >= max(l.choices, 1)
	return known[n]
}
