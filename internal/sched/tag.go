package sched

import (
	"slices"
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/magpie/magpie/internal/sched/shim"
)

// Tag returns the value last given to SetTag by the running task, or else by the
// task that forked it or started its job. All of those wait for the running task.
func Tag(w *Worker) unsafe.Pointer { return w.tag }

// SetTag sets the value that Tag returns. The caller restores it before its task ends.
func SetTag(w *Worker, tag unsafe.Pointer) {
	w.mustBeOwn()
	w.switchTag(tag)
}

// A new job is not told which task starts it, so the workers that have a tag are
// listed by goroutine. A program that sets no tag pays one load a job.
var tagged struct {
	_       cpu.CacheLinePad
	ever    shim.Bool
	_       cpu.CacheLinePad
	buckets [251]tagBucket // a prime, which spreads aligned addresses
}

type tagBucket struct {
	mu      shim.Mutex
	workers []*Worker // under mu; of one goroutine's, the innermost is last
	_       cpu.CacheLinePad
}

func (w *Worker) lockTagBucket() *tagBucket {
	b := &tagged.buckets[w.goroutine%uintptr(len(tagged.buckets))]
	b.mu.Lock()
	return b
}

func (w *Worker) switchTag(tag unsafe.Pointer) {
	if (tag == nil) != (w.tag == nil) {
		w.listAsTagged(tag != nil)
	}
	w.tag = tag
}

func (w *Worker) listAsTagged(listed bool) {
	if !tagged.ever.Load() {
		tagged.ever.Store(true)
	}
	b := w.lockTagBucket()
	defer b.mu.Unlock()
	if listed {
		b.workers = append(b.workers, w)
	} else {
		i := slices.Index(b.workers, w)
		b.workers = slices.Delete(b.workers, i, i+1)
	}
}

// inheritTag gives the first worker of a new job the tag of the task below it on its stack.
func (w *Worker) inheritTag() {
	if !tagged.ever.Load() {
		return
	}
	var tag unsafe.Pointer
	b := w.lockTagBucket()
	for _, outer := range b.workers {
		if outer.goroutine == w.goroutine {
			tag = outer.tag
		}
	}
	b.mu.Unlock()
	w.switchTag(tag)
}
