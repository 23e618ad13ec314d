package keyed

import (
	"math/bits"
	_ "sync/atomic" // lets the compiler inline the loads of slots in the packages that instantiate an index

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sched/shim"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// An index finds the position of a key among distinct keys. Unlike a table, it is
// filled and read by all workers at once. As there, a key tries its home, and then
// slots that are seeded.
type index[K comparable] struct {
	hasher[K]
	keys  []K
	slots []shim.Uint64 // zero, or a position plus one under some bits of the key's code
	shift uint8         // takes a code to an index of slots
}

const positionBits = 40

// A probe is room to look up a batch of keys.
type probe[K comparable] struct {
	keys  []K
	codes []uint64 // whose high bits name the keys' homes
	homes []uint64 // what those slots hold
}

func newProbe[K comparable](size int) *probe[K] {
	words := make([]uint64, 2*size)
	return &probe[K]{make([]K, size), words[:size], words[size:]}
}

func newIndex[K comparable](w *sched.Worker, keys []K) *index[K] {
	const roomy = 512 // so that a few keys seldom collide
	slotBits := bits.Len(uint(max(2*len(keys), min(16*len(keys), roomy), 1)))
	x := &index[K]{newHasher[K](), keys, sortkit.Uncleared[shim.Uint64](1 << slotBits), uint8(64 - slotBits)}
	sortkit.EachBlock(w, sched.Blocks{N: len(x.slots), Size: longBlock}, func(_, lo, hi int) { clear(x.slots[lo:hi]) })
	sortkit.EachBlock(w, sched.Blocks{N: len(keys), Size: shortBlock}, func(_, lo, end int) {
		for p := newProbe[K](min(batch, end-lo)); lo < end; lo += batch {
			n := min(batch, end-lo)
			x.look(p, keys[lo:lo+n])
			for i, code := range p.codes[:n] {
				slot := &x.slots[code>>x.shift]
				for step := 0; !slot.CompareAndSwap(0, code<<positionBits|uint64(lo+i+1)); step++ {
					slot = x.slotAt(code, step)
				}
			}
		}
	})
	return x
}

func (x *index[K]) slotAt(code uint64, step int) *shim.Uint64 {
	return &x.slots[probeAt(scramble(code, x.mask, x.factor), x.shift, step)]
}

// look fills p's codes and homes, the latter in a loop whose cache misses overlap.
func (x *index[K]) look(p *probe[K], keys []K) {
	codes, homes, slots, shift := p.codes[:len(keys)], p.homes[:len(keys)], x.slots, x.shift%64
	if x.word {
		for i := range keys {
			codes[i] = wordOf(&keys[i]) * golden
		}
	} else {
		x.hashAll(codes, keys)
	}
	for i, code := range codes {
		homes[i] = slots[code>>shift].Load()
	}
}

// find sets positions to those of p's keys, or to -1.
func (x *index[K]) find(positions []int, p *probe[K]) {
	keys, codes, known := p.keys[:len(positions)], p.codes[:len(positions)], x.keys
	x.look(p, keys)
	for i, slot := range p.homes[:len(positions)] {
		tag := codes[i] << positionBits
		for step := 0; slot != 0 && (slot^tag >= 1<<positionBits || known[slot^tag-1] != keys[i]); step++ {
			slot = x.slotAt(codes[i], step).Load()
		}
		positions[i] = int(slot%(1<<positionBits)) - 1
	}
}
