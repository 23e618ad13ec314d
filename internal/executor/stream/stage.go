package stream

import (
	"context"
	"unsafe"

	"github.com/magpie/magpie/internal/sched/shim"
)

// A stage is a stream as a link in a chain of streams, whatever its types.
//
// The streams of a chain share one consumer, which is inside all of them at once.
// If it slept in the first, the results and errors of the later ones would have to
// wait for that. So before a stage sleeps it catches up with those after it, and news
// from any of them wakes it.
type stage struct {
	untyped
	next *stage // the stream that reads this one, if any
	bell *bell  // the same for a whole chain
	// sourceCatchesUp says that results are yielded even while the source waits, as they
	// are if it is a channel or another stream.
	sourceCatchesUp bool

	news shim.Bool // there is something to collect; cleared under the stream's lock
}

// untyped is the methods of a [Stream] that its stage calls, on the consumer.
type untyped interface {
	catchUp() bool     // posts and yields without waiting, and reports whether more items are wanted
	hasUnposted() bool // the open buffer has items
	mapOne() bool      // maps a run if it may, and reports whether it did
	rest(wait func())  // frees the consumer's place while it waits
	abandon()          // ends the stream, since a later one wants no more
}

func (s *stage) link(stream untyped, next *stage) {
	s.untyped, s.next = stream, next
	if next != nil {
		s.bell, next.sourceCatchesUp = next.bell, true
		return
	}
	s.bell = new(bell)
	s.bell.rung.L = &s.bell.mu
}

// readers holds the stages that are reading a sequence of pairs. An iterator is
// told nothing of its reader but the yield function, so that is the key.
var readers = struct {
	mu      shim.Mutex
	byYield map[unsafe.Pointer]*stage
}{byYield: map[unsafe.Pointer]*stage{}}

// identity returns the address of a closure, since Go does not compare functions.
func identity[K, V any](yield func(K, V) bool) unsafe.Pointer {
	return *(*unsafe.Pointer)(unsafe.Pointer(&yield))
}

// readAs calls seq with yield. If seq is a stream, it finds s with stageAfter.
func readAs[K, V any](s *stage, seq func(func(K, V) bool), yield func(K, V) bool) {
	readers.mu.Lock()
	readers.byYield[identity(yield)] = s
	readers.mu.Unlock()
	defer func() {
		readers.mu.Lock()
		defer readers.mu.Unlock()
		delete(readers.byYield, identity(yield))
	}()
	seq(yield)
}

func stageAfter[U any](yield func(U, error) bool) *stage {
	readers.mu.Lock()
	defer readers.mu.Unlock()
	return readers.byYield[identity(yield)]
}

// idle calls wait, unless the consumer has results to yield or a run to map, here or in a later stage.
func (s *stage) idle(wait func()) {
	for later := s.next; later != nil; later = later.next {
		if !later.catchUp() {
			s.abandon()
			return
		}
	}
	for st := s; st != nil; st = st.next {
		if st.mapOne() {
			return
		}
	}
	if !s.anyNews() {
		s.restAll(wait)
	}
}

func (s *stage) restAll(wait func()) {
	if s.next == nil {
		s.rest(wait)
		return
	}
	s.rest(func() { s.next.restAll(wait) })
}

func (s *stage) anyNews() bool {
	for ; s != nil; s = s.next {
		if s.news.Load() {
			return true
		}
	}
	return false
}

// wake has the consumer look at the stream again.
func (s *stage) wake() {
	s.news.Store(true)
	s.bell.ring()
}

// A bell wakes a consumer. No ring is lost, because the consumer sets asleep
// before it looks for news, and a ringer sets news before it looks at asleep.
type bell struct {
	asleep shim.Bool // written under mu
	mu     shim.Mutex
	rung   shim.Cond

	// A consumer that also waits for a channel hears the bell as the end of a context.
	alarm context.Context // the consumer's alone
	sound func()          // under mu
}

// ring reports whether the consumer was asleep.
func (b *bell) ring() bool {
	if !b.asleep.Load() {
		return false
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.sound != nil {
		b.sound()
		b.sound = nil
	}
	b.rung.Signal()
	return b.asleep.Swap(false)
}

// sleep waits for news.
func (s *stage) sleep() {
	b := s.bell
	b.mu.Lock()
	defer b.mu.Unlock()
	b.asleep.Store(true)
	for b.asleep.Load() && !s.anyNews() {
		b.rung.Wait()
	}
	b.asleep.Store(false)
}

// receive waits for news or for ch, and reports whether ch ended the wait.
func receive[T any](s *stage, ch <-chan T) (item T, open, received bool) {
	b := s.bell
	b.mu.Lock()
	if b.sound == nil {
		b.alarm, b.sound = context.WithCancel(context.Background())
	}
	b.asleep.Store(true)
	b.mu.Unlock()
	if !s.anyNews() {
		select {
		case item, open = <-ch:
			received = true
		case <-b.alarm.Done():
		}
	}
	b.mu.Lock()
	b.asleep.Store(false)
	b.mu.Unlock()
	return item, open, received
}
