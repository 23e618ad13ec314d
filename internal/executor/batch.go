package executor

import (
	"context"
	"sync/atomic"
)

// Batch runs Item for each index below N, as tasks in a flow of their own.
//
// Its first task is admitted by the policy, like any other. Each later one is made
// when the one before gets a place, and takes no room in the queue. So a batch of
// any size has one task waiting, and takes turns with the other flows.
type Batch struct {
	N       int
	Limit   int // the most tasks in the executor at once
	Options Options
	Item    func(ctx context.Context, i int) error
	// Failed is called once for each task that fails, started or not, on any
	// goroutine, and must not block. If it returns a cause, the batch stops: no
	// further task starts, and running ones are cancelled with that cause.
	Failed func(i int, started bool, err error) (cause error)

	exec       *Executor
	group      *Task
	options    *Options // apart from b, since a kept context keeps them
	waiter     *Waiter  // nil unless the caller is a task
	started    atomic.Bool
	unfinished atomic.Int64
	done       chan struct{} // closed when unfinished falls to 0

	// Guarded by the executor's lock.
	made       int
	inExecutor int
	pending    *batchTask // the one that has no place yet
	afterClose int        // tasks made since the executor closed
	refusal    error      // why no more are made
}

type batchTask struct {
	Detailed
	batch  *Batch
	index  int
	failed bool // Failed has been called
}

// Run returns when none of the batch's tasks is left, and reports whether any
// started. Its error says why some were never made, unless Failed stopped the batch.
func (b *Batch) Run(ctx context.Context, e *Executor) (started bool, err error) {
	if b.N == 0 {
		return false, nil
	}
	b.exec, b.group, b.done = e, e.NewGroup(ctx, nil), make(chan struct{})
	defer b.group.Discard()
	b.options = new(b.Options)
	b.options.Flow = new(Flow)
	b.waiter = BeginWait(ctx, nil) // before the first task, since feed may make the second at once
	b.waiter.addEdge(e)
	e.lock()
	b.pending = b.newTask()
	first := &b.pending.Task
	e.batches++
	e.unlock()

	defer func() { // also if the first task runs on this goroutine, and calls Goexit
		refusal := err
		if refusal == nil {
			err = b.wait(first)
		}
		e.lock()
		e.batches--
		e.unlock()
		b.waiter.End(refusal)
		started = b.started.Load()
	}()
	return false, e.Submit(ctx, first, Awaited)
}

// wait returns when no task is left, with the reason why some were never made.
func (b *Batch) wait(first *Task) error {
	b.waiter.Await(first)
	b.group.Listen(b)
	defer b.group.StopListening()
	select {
	case <-b.done:
	case <-b.waiter.Stuck():
		b.group.Cancel(b.waiter.Err())
		<-b.done
	}
	if b.made < b.N && b.refusal == nil {
		return ContextError(b.group)
	}
	return b.refusal
}

// ContextEnded withdraws the task that waits for a place.
func (b *Batch) ContextEnded() {
	b.exec.lock()
	t := b.pending
	b.exec.unlock()
	if t != nil {
		t.Expire()
	}
}

func (b *Batch) newTask() *batchTask {
	t := &batchTask{batch: b, index: b.made}
	t.Init(b.group, b.exec, t, b.options)
	t.unwatched = b.made > 0 && !t.options.Timed
	b.made++
	b.inExecutor++
	b.unfinished.Add(1)
	return t
}

func (b *Batch) taskPlaced() {
	b.pending = nil
	b.feed()
}

func (b *Batch) taskEnded(t *batchTask) {
	if b.inExecutor--; b.pending == t {
		b.pending = nil
	}
	b.feed()
}

// feed puts the batch's next task in its flow, if one is due. The caller dispatches.
func (b *Batch) feed() {
	e := b.exec
	if b.pending != nil || b.made == b.N || b.inExecutor >= b.Limit || b.refusal != nil || b.group.Ended() {
		return
	}
	// A closed executor still runs as much of an outsider's batch as its queue could have held.
	if e.phase != open && !e.takesLate(b.group, InTurn) {
		if b.afterClose++; e.phase == stopped || b.afterClose > e.capacity {
			b.refusal = ErrClosed
			return
		}
	}
	b.pending = b.newTask()
	t := &b.pending.Task
	e.sampler.stamp(t)
	e.queue.keyIsFree(t) // finds the flow of its key, if it has one
	e.enqueue(t, inTurn)
	if b.waiter != nil {
		e.await(b.waiter, t)
	}
}

func (t *batchTask) Run(ctx context.Context) error {
	if !t.batch.started.Load() {
		t.batch.started.Store(true)
	}
	return t.batch.Item(ctx, t.index)
}

func (t *batchTask) fail(end End) {
	if !t.failed {
		t.failed = true
		if cause := t.batch.Failed(t.index, end.Started, end.Err); cause != nil {
			t.batch.group.openLifetime().Cancel(cause)
		}
	}
}

func (t *batchTask) Finish(end End) {
	b := t.batch
	if end.Started {
		t.batch = nil // a kept context must not keep the batch's input and results
	} else {
		// The next task is made only now that Failed has had its say.
		t.fail(end)
		b.exec.lock()
		b.taskEnded(t)
		b.exec.dispatch()
		next := b.pending
		b.exec.unlock()
		if next != nil && b.waiter != nil { // t never had its key, so the next may not get it either
			b.waiter.breakKeyCycles(&next.Task)
		}
	}
	if b.unfinished.Add(-1) == 0 {
		close(b.done)
	}
}
