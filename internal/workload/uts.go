package workload

import (
	"crypto/sha1"
	"encoding"
	"encoding/binary"
	"math"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/rival"
)

// A UTS is a tree of the Unbalanced Tree Search benchmark (Olivier et al., 2006).
// A node's children follow from its SHA-1 state, so no split can be planned ahead.
type UTS struct {
	Nodes    int64
	seed     uint32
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

// Job counts the tree's nodes.
func (t *UTS) Job() Job { return jobOf(t.Nodes, t.root(), utsSerial, utsParallel, utsRival) }

// siblings are the children lo to hi−1 of one node.
type siblings struct {
	tree           *UTS
	parent         [sha1.Size]byte
	height, lo, hi uint32
}

// root is the only child, with the seed as its index, of a parent of 16 zeros.
func (t *UTS) root() siblings { return siblings{tree: t, lo: t.seed, hi: t.seed + 1} }

// descend replaces a single node by its children, until there are none or several,
// and returns the number of nodes it visited.
func (s *siblings) descend() (visited int64) {
	for ; s.hi-s.lo == 1; visited++ {
		if s.height == 0 {
			s.parent = sha1.Sum(binary.BigEndian.AppendUint32(make([]byte, 16, 20), s.lo))
		} else {
			hashChild(&s.parent, s.lo)
		}
		draw := float64(binary.BigEndian.Uint32(s.parent[16:])&0x7fffffff) / (1 << 31)
		s.lo, s.hi = 0, s.tree.children(draw, s.height)
		s.height++
	}
	return visited
}

// hashChild replaces state by SHA-1(state ‖ index). It pads the block itself and reads the digest
// from the hash's saved form, which costs what OpenSSL does in the peers; sha1.Sum costs more.
func hashChild(state *[sha1.Size]byte, index uint32) {
	const length, magic = sha1.Size + 4, 4
	block := [sha1.BlockSize]byte{length: 0x80, sha1.BlockSize - 1: 8 * length}
	*(*[sha1.Size]byte)(block[:]) = *state
	binary.BigEndian.PutUint32(block[sha1.Size:], index)
	hash := sha1.New()
	hash.Write(block[:])
	saved, err := hash.(encoding.BinaryAppender).AppendBinary(make([]byte, 0, 96))
	if err != nil {
		panic(err)
	}
	*state = [sha1.Size]byte(saved[magic:])
}

// splitOff keeps the lower half of s and returns the upper.
func (s *siblings) splitOff() siblings {
	upper := *s
	s.hi = (s.lo + s.hi) / 2
	upper.lo = s.hi
	return upper
}

func utsSerial(s siblings) int64 {
	visited := s.descend()
	if s.hi == 0 {
		return visited
	}
	upper := s.splitOff()
	return visited + utsSerial(s) + utsSerial(upper)
}

func utsParallel(w *forkjoin.Worker, s siblings) int64 {
	visited := s.descend()
	if s.hi == 0 {
		return visited
	}
	upper := s.splitOff()
	a, b := forkjoin.Join(w, utsParallel, s, upper)
	return visited + a + b
}

func utsRival(w *rival.Worker, s siblings) int64 {
	visited := s.descend()
	if s.hi == 0 {
		return visited
	}
	upper := s.splitOff()
	a, b := rival.Join(w, utsRival, s, upper)
	return visited + a + b
}
