package sortkit

import "math/bits"

// A word is a key in the high bits and an element's index in the low ones, so
// that sorting words sorts the elements stably without moving them.
const (
	IndexBits = 13
	MaxWords  = 1 << IndexBits
	IndexMask = MaxWords - 1
)

const (
	maxDigitBits = 12
	smallGroup   = 16 // at most this many words are left to insertion
)

// SortWords sorts at most MaxWords words. Those with equal keys must already be
// in order.
func (s *Scratch) SortWords(words []uint64) {
	if len(words) > smallGroup {
		s.group(words)
	}
	insertionSort(words)
}

// group is a radix sort from the top digit, which stops at small groups. The
// digit spans the keys' actual range, so shared leading bits cost nothing.
func (s *Scratch) group(words []uint64) {
	least, most := words[0], words[0]
	for _, word := range words {
		least, most = min(least, word), max(most, word)
	}
	least &^= IndexMask
	if most-least <= IndexMask {
		return
	}
	digitBits := min(bits.Len(uint(len(words)))+1, maxDigitBits)
	shift := uint(max(bits.Len64(most-least)-digitBits, IndexBits)) & 63

	next := s.counts[:(most-least)>>shift+1]
	clear(next)
	spare := s.spareWords[:len(words)]
	for i, word := range words {
		spare[i] = word
		next[(word-least)>>shift]++
	}
	exclusiveSums(next)
	for _, word := range spare {
		at := &next[(word-least)>>shift]
		words[*at] = word
		*at++
	}

	for i := 0; i+smallGroup < len(words); {
		digit := (words[i] - least) >> shift
		end := i + smallGroup
		if (words[end]-least)>>shift != digit {
			i++
			continue
		}
		for end < len(words) && (words[end]-least)>>shift == digit {
			end++
		}
		s.group(words[i:end])
		i = end
	}
}

// insertionSort keeps the largest words so far in registers, so only a word
// that is far from its place costs a branch.
func insertionSort(words []uint64) {
	const held = 6
	var a, b, c, d, e, f uint64 // descending; they start as zeros that fall out first
	for i := range len(words) + held {
		x := ^uint64(0)
		if i < len(words) {
			x = words[i]
		}
		a, x = max(a, x), min(a, x)
		b, x = max(b, x), min(b, x)
		c, x = max(c, x), min(c, x)
		d, x = max(d, x), min(d, x)
		e, x = max(e, x), min(e, x)
		f, x = max(f, x), min(f, x)
		if at := i - held; at >= 0 {
			for ; at > 0 && words[at-1] > x; at-- {
				words[at] = words[at-1]
			}
			words[at] = x
		}
	}
}

// NextTie finds the first stretch of two or more sorted words with one key, at
// or after from. It returns an empty range if there is none.
func NextTie(words []uint64, from int) (lo, hi int) {
	for lo = from; lo+1 < len(words); lo++ {
		if words[lo]^words[lo+1] <= IndexMask {
			for hi = lo + 2; hi < len(words) && words[lo]^words[hi] <= IndexMask; {
				hi++
			}
			return lo, hi
		}
	}
	return len(words), len(words)
}
