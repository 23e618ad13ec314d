package lifetime

import (
	"context"
	"sync"

	"github.com/magpie/magpie/internal/sched/chain"
)

// Listener is told that a context has ended.
type Listener interface{ ContextEnded() }

// Watcher is context.AfterFunc for many listeners. Registering with a context
// costs more than all the rest of a task, so listeners that come in a row under
// one context share a registration.
type Watcher struct {
	mu   sync.Mutex // guards the watches and their entries too
	last *watch     // the one that takes more entries, if any
}

type watch struct {
	watcher *Watcher
	done    <-chan struct{}
	stop    func() bool
	first   *Entry // the one whose context, values and all, stop holds
	entries chain.List[Entry]
}

// Entry is one listener's part in a watch.
type Entry struct {
	watch    *watch
	listener Listener // nil once it has been told or stopped
	link     chain.Link[Entry]
}

// Watch has l told, on another goroutine, when ctx ends. It returns nil if ctx cannot end.
func (w *Watcher) Watch(ctx context.Context, l Listener) *Entry {
	done := ctx.Done()
	if done == nil {
		return nil
	}
	entry := &Entry{listener: l}
	w.mu.Lock()
	defer w.mu.Unlock()
	isNew := w.last == nil || w.last.done != done
	if isNew {
		w.last = &watch{watcher: w, done: done, first: entry}
	}
	entry.watch = w.last
	if entry.watch.entries.Push(&entry.link, entry); isNew {
		w.mu.Unlock() // ctx may be a task's, which watches through w too
		stop := context.AfterFunc(ctx, entry.watch.tellAll)
		w.mu.Lock()
		entry.watch.stop = stop
	}
	return entry
}

// Stop withdraws the entry, which may be nil.
func (entry *Entry) Stop() {
	if entry == nil {
		return
	}
	w := entry.watch
	w.watcher.mu.Lock()
	last := entry.remove() != nil && w.entries.Len() == 0
	stop := w.stop
	w.watcher.mu.Unlock()
	if last && stop != nil { // it is nil if the context ended while the watch was being made
		stop()
	}
}

// remove needs the lock. It returns nil if the entry has gone already.
func (entry *Entry) remove() Listener {
	w, l := entry.watch, entry.listener
	entry.listener = nil
	w.entries.Remove(&entry.link)
	// A watch that went on taking entries could hold its first one's context for ever.
	if w.first == entry && w.watcher.last == w {
		w.watcher.last = nil
	}
	return l
}

// tellAll goes from the newest entry to the oldest, so that the room which one
// queued task frees is not given to another that is about to expire. An entry
// that joins meanwhile is the newest, and an empty watch is never joined.
func (w *watch) tellAll() {
	for {
		w.watcher.mu.Lock()
		if w.entries.Len() == 0 {
			w.watcher.mu.Unlock()
			return
		}
		l := w.entries.Last().remove()
		w.watcher.mu.Unlock()
		l.ContextEnded()
	}
}
