package strsort

import (
	"cmp"
	"slices"
	"strings"

	"github.com/magpie/magpie/internal/sortkit"
)

const (
	// compareMax is the most tied strings that are compared instead of keyed again.
	compareMax = 3

	cacheLine = 64
)

// A leaf sorts a range that fits in cache. It sorts words, each a key and the
// index of an item, so the items move only at the end.
type leaf[T item] struct {
	items   []T
	keys    []string
	scratch *sortkit.Scratch
}

// sortLeaf is sortRange for at most sortkit.MaxWords strings.
func sortLeaf[T item](items []T, keys []string, depth int) {
	l := leaf[T]{items, keys, sortkit.Borrow()}
	defer l.scratch.Return()
	touch(l.items, l.keys, depth)
	if len(l.text(0))+len(l.text(uint64(len(items)-1))) > 2*(depth+2*keyBytes) {
		touch(l.items, l.keys, depth+cacheLine-1)
	}
	words := l.scratch.Words[:len(items)]
	for i := range words {
		words[i] = uint64(i)
	}
	l.sort(words, depth, patience)

	order := l.scratch.Indexes[:len(items)]
	for i, word := range words {
		order[i] = uint16(word & sortkit.IndexMask)
	}
	sortkit.Permute(l.items, order)
}

func (l *leaf[T]) text(word uint64) string {
	return text(&l.items[word&sortkit.IndexMask], l.keys)
}

// sort orders words whose strings share their first depth bytes, and whose
// indexes rise.
func (l *leaf[T]) sort(words []uint64, depth, patience int) {
	if len(words) <= compareMax || patience == 0 {
		l.sortByComparing(words, depth)
		return
	}
	shared, same := l.sharedPrefix(words, depth)
	if same {
		return
	}
	depth += shared
	items, keys := l.items, l.keys
	for i, word := range words {
		index := word & sortkit.IndexMask
		s := text(&items[index], keys)
		words[i] = keyOf(sortkit.Prefix(s, depth), len(s)-depth) | index
	}
	l.scratch.SortWords(words)
	for lo, hi := sortkit.NextTie(words, 0); lo < hi; lo, hi = sortkit.NextTie(words, hi) {
		if continues(words[lo]) {
			l.sort(words[lo:hi], depth+keyBytes, patienceAfter(patience, hi-lo, len(words)))
		}
	}
}

// sharedPrefix returns how many bytes after depth the words' strings all share,
// and whether they are all equal. It may fall short of a prefix too short to
// repay the search.
func (l *leaf[T]) sharedPrefix(words []uint64, depth int) (shared int, same bool) {
	first := l.text(words[0])[depth:]
	prefix, same := first, true
	for i := len(words) - 1; i > 0; i-- {
		x := l.text(words[i])[depth:]
		if same && x == first {
			continue
		}
		same = false
		if prefix = commonPrefix(prefix, x); len(prefix) < keyBytes {
			return 0, false
		}
	}
	return len(prefix), same
}

func (l *leaf[T]) sortByComparing(words []uint64, depth int) {
	if len(words) > compareMax {
		slices.SortFunc(words, func(a, b uint64) int {
			return cmp.Or(strings.Compare(l.text(a)[depth:], l.text(b)[depth:]), cmp.Compare(a, b))
		})
		return
	}
	for i := 1; i < len(words); i++ {
		for j := i; j > 0 && l.text(words[j])[depth:] < l.text(words[j-1])[depth:]; j-- {
			words[j], words[j-1] = words[j-1], words[j]
		}
	}
}
