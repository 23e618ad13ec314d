package sortinput

import (
	"cmp"
	"math/rand/v2"
	"strings"
	"time"
)

// A Pair is a 16-byte record. Value is its place in the input, which shows
// whether a sort was stable.
type Pair struct{ Key, Value uint64 }

// A Record holds pointers, and takes 128 bytes on a 64-bit machine.
type Record struct {
	Pair
	Name    string
	Parent  *Pair
	Payload [11]uint64
}

// ComparePairs is the cheap comparator: it orders by Key.
func ComparePairs(a, b Pair) int { return cmp.Compare(a.Key, b.Key) }

// CompareRecords is the cheap comparator: it orders by Key.
func CompareRecords(a, b Record) int { return cmp.Compare(a.Key, b.Key) }

// CompareRecordsCostly follows pointers: it orders by Name, ignoring case, and
// then by Key.
func CompareRecordsCostly(a, b Record) int {
	return cmp.Or(strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)), cmp.Compare(a.Key, b.Key))
}

// Pairs lists the shapes of Numbers as the keys of pairs.
func Pairs() []Shape[Pair] {
	return keyed(func(_ *rand.Rand, p Pair) Pair { return p })
}

// Records lists the shapes of Numbers as the keys of records.
func Records() []Shape[Record] {
	return keyed(func(r *rand.Rand, p Pair) Record {
		return Record{Pair: p, Name: word(r), Parent: &p, Payload: [11]uint64{10: p.Value}}
	})
}

func keyed[E any](record func(*rand.Rand, Pair) E) []Shape[E] {
	var shapes []Shape[E]
	for _, keys := range Numbers[uint64]() {
		shapes = append(shapes, Shape[E]{keys.Name, func(r *rand.Rand, xs []E) {
			for i, key := range keys.Make(len(xs), r.Uint64()) {
				xs[i] = record(r, Pair{key, uint64(i)})
			}
		}})
	}
	return shapes
}

// A Visit is a record whose key has several fields.
type Visit struct {
	Site, Page string
	At         time.Time
}

// CompareVisits orders by site, then by page, and then latest first.
func CompareVisits(a, b *Visit) int {
	if order := strings.Compare(a.Site, b.Site); order != 0 {
		return order
	}
	if order := strings.Compare(a.Page, b.Page); order != 0 {
		return order
	}
	return b.At.Compare(a.At)
}

// Visits makes a year's visits to 1,000 pages on each of 100 sites.
func Visits() Shape[*Visit] {
	return Shape[*Visit]{"visits", func(r *rand.Rand, xs []*Visit) {
		sites := fewDistinct("sites", 100, word).Make(len(xs), r.Uint64())
		pages := fewDistinct("pages", 1000, word).Make(len(xs), r.Uint64())
		for i := range xs {
			at := time.Unix(1_700_000_000, r.Int64N(int64(365*24*time.Hour)))
			xs[i] = &Visit{strings.Clone(sites[i]), strings.Clone(pages[i]), at}
		}
	}}
}
