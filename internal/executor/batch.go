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
	waiter     *Waiter
	started    atomic.Bool
	unfinished atomic.Int64
	done       chan struct{} // closed when unfinished falls to 0

	// Guarded by the executor's lock.
	made       int
	inExecutor int
	waiting    *batchTask // the one that has no place yet
	unawaited  []*Task    // the tasks made before the caller begins to wait; nil if it is no task, or has begun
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
	inTask := InTask(ctx)
	e.lock()
	b.waiting = b.newTask()
	first := &b.waiting.Task
	if inTask {
		b.unawaited = []*Task{first}
	}
	e.batches++
	e.unlock()
	defer func() {
		e.lock()
		defer e.unlock()
		e.batches--
	}()

	refused := false
	defer func() { // also if the first task runs on this goroutine, and calls Goexit
		if !refused {
			started, err = b.wait(ctx)
		}
	}()
	err = e.Submit(ctx, first, Awaited)
	refused = err != nil
	return false, err
}

func (b *Batch) wait(ctx context.Context) (started bool, err error) {
	e, w := b.exec, BeginWait(ctx, nil)
	if w != nil && w.task.exec != e {
		graph.add(w, e)
	}
	e.lock()
	tasks := b.unawaited
	b.waiter, b.unawaited = w, nil
	e.unlock()
	for _, t := range tasks {
		w.Await(t)
	}
	b.group.Listen(b)
	select {
	case <-b.done:
	case <-w.Stuck():
		b.group.Cancel(w.Err())
		<-b.done
	}
	b.group.StopListening()
	w.End(nil)
	if b.made < b.N && b.refusal == nil {
		b.refusal = ContextError(b.group)
	}
	return b.started.Load(), b.refusal
}

// ContextEnded withdraws the task that waits for a place.
func (b *Batch) ContextEnded() {
	b.exec.lock()
	t := b.waiting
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
	b.waiting = nil
	b.feed()
}

func (b *Batch) taskEnded(t *batchTask) {
	if b.inExecutor--; b.waiting == t {
		b.waiting = nil
	}
	b.feed()
}

// feed puts the batch's next task in its flow, if one is due. The caller dispatches.
func (b *Batch) feed() {
	e := b.exec
	if b.waiting != nil || b.made == b.N || b.inExecutor >= b.Limit || b.refusal != nil || b.group.Ended() {
		return
	}
	// A closed executor still runs as much of an outsider's batch as its queue could have held.
	if e.phase != open && !e.takesLate(b.group, InTurn) {
		if b.afterClose++; e.phase == stopped || b.afterClose > e.capacity {
			b.refusal = ErrClosed
			return
		}
	}
	b.waiting = b.newTask()
	t := &b.waiting.Task
	e.sampler.stamp(t)
	e.queue.keyIsFree(t) // finds the flow of its key, if it has one
	e.enqueue(t, inTurn)
	if b.waiter != nil {
		e.await(b.waiter, t)
	} else if b.unawaited != nil {
		b.unawaited = AppendLive(b.unawaited, t, func(t *Task) bool { return t.state == over })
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
		b.exec.unlock()
	}
	if b.unfinished.Add(-1) == 0 {
		close(b.done)
	}
}
