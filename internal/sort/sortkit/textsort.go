package sortkit

import (
	"cmp"
	"slices"
	"strings"
)

// Patience is how often a range of strings may keep over half of them through a
// pass before it is left to comparisons, which read long shared stretches faster.
type Patience int

// After returns what is left of p for a part of a whole range.
func (p Patience) After(part, whole int) Patience {
	if part > whole/2 {
		return p - 1
	}
	return p
}

// SortTexts returns words whose indexes are the stable order of texts: from one to
// MaxWords strings that share their first depth bytes. Equal strings have equal
// keys, and so may others.
func (s *Scratch) SortTexts(texts []string, depth int) []uint64 {
	Touch(texts, depth, depth+cacheLine-1)
	words := s.Words[:len(texts)]
	for i := range words {
		words[i] = uint64(i)
	}
	s.sortTexts(texts, words, depth, FullPatience)
	return words
}

// sortTexts orders words whose indexes rise, and whose strings share depth bytes.
func (s *Scratch) sortTexts(texts []string, words []uint64, depth int, patience Patience) {
	if len(words) <= compareMax || patience == 0 {
		sortByComparing(texts, words, depth)
		return
	}
	shared, allEqual := sharedPrefix(texts, words, depth)
	if allEqual {
		return
	}
	depth += shared
	for i, word := range words {
		words[i] = TextKey(texts[word&IndexMask], depth) | word&IndexMask
	}
	s.SortWords(words)
	for lo, hi := NextTie(words, 0); lo < hi; lo, hi = NextTie(words, hi) {
		if Continues(words[lo]) {
			s.sortTexts(texts, words[lo:hi], depth+KeyBytes, patience.After(hi-lo, len(words)))
		}
	}
}

// sharedPrefix returns how many bytes after depth the words' strings all share, or
// 0 if too few to repay the search, and whether they are all equal.
func sharedPrefix(texts []string, words []uint64, depth int) (shared int, allEqual bool) {
	first := texts[words[0]&IndexMask][depth:]
	prefix, allEqual := first, true
	for i := len(words) - 1; i > 0; i-- {
		s := texts[words[i]&IndexMask][depth:]
		if allEqual && s == first {
			continue
		}
		allEqual = false
		if prefix = CommonPrefix(prefix, s); len(prefix) < KeyBytes {
			return 0, false
		}
	}
	return len(prefix), allEqual
}

func sortByComparing(texts []string, words []uint64, depth int) {
	rest := func(word uint64) string { return texts[word&IndexMask][depth:] }
	if len(words) > compareMax {
		slices.SortFunc(words, func(a, b uint64) int {
			return cmp.Or(strings.Compare(rest(a), rest(b)), cmp.Compare(a, b))
		})
		return
	}
	for i := 1; i < len(words); i++ {
		for j := i; j > 0 && rest(words[j]) < rest(words[j-1]); j-- {
			words[j], words[j-1] = words[j-1], words[j]
		}
	}
}
