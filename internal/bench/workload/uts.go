package workload

import (
	"crypto/sha1"
	"encoding"
	"encoding/binary"
	"math"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/bench/rival"
)

// A UTS is a tree of the Unbalanced Tree Search benchmark (Olivier et al., 2006).
// A node's children follow from its SHA-1 state, so no split can be planned ahead.
type UTS struct {
	Nodes    int64
	seed     uint16
	children func(draw float64, height uint32) uint32
}

// T1 is wide and shallow.
func T1() *UTS { return &UTS{4_130_071, 19, geometric(4, 10)} }

// T3 is deep and thin, with nearly all of its nodes under one child of the root.
func T3() *UTS { return &UTS{4_112_897, 42, binomial(2000, 0.124875, 8)} }

// T1L is like T1, and 25 times as large.
func T1L() *UTS { return &UTS{102_181_082, 29, geometric(4, 13)} }

// T3L is like T3, and 27 times as large.
func T3L() *UTS { return &UTS{111_345_631, 7, binomial(2000, 0.200014, 5)} }

// geometric gives each node above depth a geometrically distributed number of children.
func geometric(mean float64, depth uint32) func(float64, uint32) uint32 {
	logMiss := math.Log(1 - 1/(1+mean))
	return func(draw float64, height uint32) uint32 {
		if height >= depth {
			return 0
		}
		return min(100, uint32(math.Log(1-draw)/logMiss))
	}
}

// binomial gives each node but the root either count children, with the given chance, or none.
func binomial(ofRoot uint32, chance float64, count uint32) func(float64, uint32) uint32 {
	return func(draw float64, height uint32) uint32 {
		switch {
		case height == 0:
			return ofRoot
		case draw < chance:
			return count
		}
		return 0
	}
}

// Instance returns the workload that counts the tree's nodes.
func (t *UTS) Instance() Instance {
	var parallel func(*forkjoin.Worker, siblings) int64
	parallel = func(w *forkjoin.Worker, s siblings) int64 {
		s, visited := t.descend(s)
		if s.hi == 0 {
			return visited
		}
		a, b := forkjoin.Join(w, parallel, s.lower(), s.upper())
		return visited + a + b
	}
	var onRival func(*rival.Worker, siblings) int64
	onRival = func(w *rival.Worker, s siblings) int64 {
		s, visited := t.descend(s)
		if s.hi == 0 {
			return visited
		}
		a, b := rival.Join(w, onRival, s.lower(), s.upper())
		return visited + a + b
	}
	return instanceOf(t.Nodes, t.root(), t.serial, parallel, onRival)
}

// root is the only child, with the seed as its index, of a parent of 16 zeros.
func (t *UTS) root() siblings { return siblings{family: family{lo: t.seed, hi: t.seed + 1}} }

func (t *UTS) serial(s siblings) int64 {
	s, visited := t.descend(s)
	if s.hi == 0 {
		return visited
	}
	return visited + t.serial(s.lower()) + t.serial(s.upper())
}

// siblings are the children lo to hi−1 of one node. The node's state is three
// numbers, not an array, because Go keeps only small structs without arrays in
// registers; the peers pass a pointer to theirs.
type siblings struct {
	head, middle uint64
	tail         uint32
	family
}

type family struct{ height, lo, hi uint16 }

func (s siblings) lower() siblings {
	s.hi = (s.lo + s.hi) / 2
	return s
}

func (s siblings) upper() siblings {
	s.lo = (s.lo + s.hi) / 2
	return s
}

// descend replaces a single node by its children, until there are none or several,
// and counts the nodes it visited.
func (t *UTS) descend(s siblings) (_ siblings, visited int64) {
	for ; s.hi-s.lo == 1; visited++ {
		s.head, s.middle, s.tail = s.stateOfFirst()
		draw := float64(s.tail&0x7fffffff) / (1 << 31)
		s.family = family{s.height + 1, 0, uint16(t.children(draw, uint32(s.height)))}
	}
	return s, visited
}

// stateOfFirst returns SHA-1(state ‖ lo). It pads the block itself and reads the digest from
// the hash's saved form, which costs what OpenSSL does in the peers; sha1.Sum costs more.
func (s siblings) stateOfFirst() (head, middle uint64, tail uint32) {
	const end, magic = 0x80 << 56, 4
	order := binary.BigEndian
	third, fourth, length := uint64(s.tail)<<32|uint64(s.lo), uint64(end), uint64(sha1.Size+4)
	if s.height == 0 {
		third, fourth, length = uint64(s.lo)<<32|end>>32, 0, sha1.Size
	}
	var block [sha1.BlockSize]byte
	order.PutUint64(block[0:], s.head)
	order.PutUint64(block[8:], s.middle)
	order.PutUint64(block[16:], third)
	order.PutUint64(block[24:], fourth)
	order.PutUint64(block[56:], 8*length)
	hash := sha1.New()
	hash.Write(block[:])
	saved, err := hash.(encoding.BinaryAppender).AppendBinary(make([]byte, 0, 96))
	if err != nil {
		panic(err)
	}
	return order.Uint64(saved[magic:]), order.Uint64(saved[magic+8:]), order.Uint32(saved[magic+16:])
}
