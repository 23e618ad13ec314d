package simulate

import (
	"time"
	"unsafe"
)

const lineSize = 64

// A line is the state of one cache line.
type line struct {
	holders coreSet
	freeAt  time.Duration // when the fetches already asked for will have let go of it
}

type coreSet [MaxCores / 64]uint64

func only(core int) (s coreSet)      { s.add(core); return s }
func (s *coreSet) add(core int)      { s[uint(core)/64] |= 1 << (uint(core) % 64) }
func (s *coreSet) has(core int) bool { return s[uint(core)/64]>>(uint(core)%64)&1 != 0 }

// Load charges for an atomic load of the word at p. The caller then reads it.
func Load(p unsafe.Pointer) {
	m := active
	if m == nil {
		return
	}
	t := m.current
	l := m.memory.lineOf(p, t.core)
	// Another core's write needs fetchCost to get here, so a thread may read its own
	// copy until it is that far ahead. This spares a spinner most of its switches.
	if !l.holders.has(t.core) || t.now-fetchCost >= m.agenda.next() || t.now-t.since > timeSlice {
		m.sync()
		if !l.holders.has(t.core) {
			l.holders.add(t.core)
			m.fetch(l, readHold)
			return
		}
	}
	t.now += loadCost
}

// Write charges for an atomic store, swap or addition at p, or for a
// compare-and-swap, even one that fails. The caller then does it.
func Write(p unsafe.Pointer) {
	if m := active; m != nil {
		m.sync()
		m.write(p)
	}
}

func (m *machine) write(p unsafe.Pointer) {
	t := m.current
	if l := m.memory.lineOf(p, t.core); l.holders != only(t.core) {
		l.holders = only(t.core)
		m.fetch(l, fetchCost)
		return
	}
	t.now += writeCost
}

// fetch queues the current thread for l. Its operation takes effect at once, which
// nobody can see too early, because whoever looks must queue behind it.
func (m *machine) fetch(l *line, hold time.Duration) {
	t := m.current
	start := max(t.now, l.freeAt)
	l.freeAt = start + hold
	m.stalls.note(start + fetchCost - t.now)
	t.now = start + fetchCost
}

// memory finds the line of a word. Where the allocator puts an object varies from
// run to run, so lines are counted from the start of each object, and no two
// objects share one.
type memory struct {
	// lines keeps its objects alive, so that no address is used twice.
	lines map[unsafe.Pointer]*line // by the line's first byte
	// recent is a cache in front of lines, by the word's own address.
	recent *[recentWords]recentWord
}

const recentWords = 1 << 16

type recentWord struct {
	word unsafe.Pointer
	line *line
}

func newMemory() memory { return memory{map[unsafe.Pointer]*line{}, new([recentWords]recentWord)} }

// lineOf returns the line of the word at p. The first core to use a line holds it.
func (m *memory) lineOf(p unsafe.Pointer, core int) *line {
	r := &m.recent[(uintptr(p)>>2^uintptr(p)>>18)%recentWords]
	if r.word != p {
		start := lineStart(p)
		if m.lines[start] == nil {
			m.lines[start] = &line{holders: only(core)}
		}
		*r = recentWord{p, m.lines[start]}
	}
	return r.line
}

func lineStart(p unsafe.Pointer) unsafe.Pointer {
	// The allocator packs several small objects into a block of this size, and cannot tell them apart.
	const tinyBlock = 16
	base := objectAt(uintptr(p)) // 0 for a global, whose address is fixed
	if base != 0 && objectAt(base+tinyBlock) != base {
		return p
	}
	return unsafe.Add(p, -int((uintptr(p)-base)%lineSize))
}

func objectAt(p uintptr) (base uintptr) {
	base, _, _ = findObject(p, 0, 0)
	return base
}

// No public call gives the start of the object around a pointer. The runtime keeps
// this one open to other packages, and no build of the library contains it.
//
//go:linkname findObject runtime.findObject
func findObject(p, refBase, refOff uintptr) (base uintptr, span unsafe.Pointer, index uintptr)
