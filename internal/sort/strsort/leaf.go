package strsort

import (
	"cmp"
	"slices"
	"strings"

	"github.com/magpie/magpie/internal/sort/numsort"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// patience counts the passes left that may keep over half of a range together. When
// it runs out the range is sorted by comparisons, which read long shared prefixes
// faster and so keep the sort O(n log n).
type patience int

// after returns what is left of p for a part of a whole range.
func (p patience) after(part, whole int) patience {
	if part > whole/2 {
		return p - 1
	}
	return p
}

// SortTexts returns words whose indexes are the stable order of texts: from one to
// sortkit.MaxWords strings that share their first depth bytes. Equal strings have equal
// keys, and so may others.
func SortTexts(s *sortkit.Scratch, texts []string, depth int) []uint64 {
	touch(texts, depth, depth+cacheLine-1)
	words := s.Words[:len(texts)]
	for i := range words {
		words[i] = uint64(i)
	}
	sortTexts(s, texts, words, depth, fullPatience)
	return words
}

// sortTexts orders words whose indexes rise, and whose strings share depth bytes.
func sortTexts(s *sortkit.Scratch, texts []string, words []uint64, depth int, left patience) {
	if left == 0 {
		rest := func(word uint64) string { return texts[word&sortkit.IndexMask][depth:] }
		slices.SortFunc(words, func(a, b uint64) int { return cmp.Or(strings.Compare(rest(a), rest(b)), cmp.Compare(a, b)) })
		return
	}
	shared, allEqual := sharedPrefix(texts, words, depth)
	if allEqual {
		return
	}
	depth += shared
	for i, word := range words {
		words[i] = TextKey(texts[word&sortkit.IndexMask], depth) | word&sortkit.IndexMask
	}
	numsort.SortWords(words, s)
	for lo, hi := sortkit.NextTie(words, 0, sortkit.IndexMask); lo < hi; lo, hi = sortkit.NextTie(words, hi, sortkit.IndexMask) {
		if continues(words[lo]) {
			sortTexts(s, texts, words[lo:hi], depth+keyBytes, left.after(hi-lo, len(words)))
		}
	}
}

// sharedPrefix returns how many bytes after depth the words' strings all share, or
// 0 if too few to repay the search, and whether they are all equal.
func sharedPrefix(texts []string, words []uint64, depth int) (shared int, allEqual bool) {
	first := texts[words[0]&sortkit.IndexMask][depth:]
	prefix, allEqual := first, true
	for i := len(words) - 1; i > 0; i-- {
		s := texts[words[i]&sortkit.IndexMask][depth:]
		if allEqual && s == first {
			continue
		}
		allEqual = false
		if prefix = commonPrefix(prefix, s); len(prefix) < keyBytes {
			return 0, false
		}
	}
	return len(prefix), allEqual
}
