// Package sortinput generates the inputs that sorts are tested and timed on.
// The same shape, length and seed always give the same input.
package sortinput

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

// A Shape is one named kind of input.
type Shape[E any] struct {
	Name string
	fill func(r *rand.Rand, xs []E)
}

// Make returns n items of the shape.
func (s Shape[E]) Make(n int, seed uint64) []E {
	xs := make([]E, n)
	if n > 0 {
		s.fill(rand.New(rand.NewPCG(seed, uint64(n))), xs)
	}
	return xs
}

// Find returns the shape with the given name, and whether there is one.
func Find[E any](shapes []Shape[E], name string) (Shape[E], bool) {
	for _, s := range shapes {
		if s.Name == name {
			return s, true
		}
	}
	return Shape[E]{}, false
}

// Names lists the shapes' names in order.
func Names[E any](shapes []Shape[E]) []string {
	names := make([]string, len(shapes))
	for i, s := range shapes {
		names[i] = s.Name
	}
	return names
}

// each makes a shape whose items are drawn independently.
func each[E any](name string, draw func(*rand.Rand) E) Shape[E] {
	return Shape[E]{name, func(r *rand.Rand, xs []E) {
		for i := range xs {
			xs[i] = draw(r)
		}
	}}
}

// fewDistinct makes a shape whose items are picked from a set of drawn values.
func fewDistinct[E any](name string, distinct int, draw func(*rand.Rand) E) Shape[E] {
	return Shape[E]{name, func(r *rand.Rand, xs []E) {
		values := make([]E, distinct)
		each(name, draw).fill(r, values)
		for i := range xs {
			xs[i] = values[r.IntN(distinct)]
		}
	}}
}

// ofEveryKind lists the shapes that any kind of item comes in.
func ofEveryKind[E cmp.Ordered](draw func(*rand.Rand) E) []Shape[E] {
	return []Shape[E]{
		dominated("dominant95", 0.95, draw),
		dominated("dominant99", 0.99, draw),
		dominated("dominant99.9", 0.999, draw),
		fewDistinct("two-values", 2, draw),
		fewDistinct("three-values", 3, draw),
		longRuns("few-runs", 8, draw),
	}
}

// dominated makes a shape that has one value in the given share of its places.
func dominated[E any](name string, share float64, draw func(*rand.Rand) E) Shape[E] {
	return Shape[E]{name, func(r *rand.Rand, xs []E) {
		common := draw(r)
		for i := range xs {
			if xs[i] = common; r.Float64() >= share {
				xs[i] = draw(r)
			}
		}
	}}
}

// longRuns makes a shape of sorted stretches, each of which goes up or down at random.
func longRuns[E cmp.Ordered](name string, runs int, draw func(*rand.Rand) E) Shape[E] {
	return Shape[E]{name, func(r *rand.Rand, xs []E) {
		each(name, draw).fill(r, xs)
		for run := range slices.Chunk(xs, (len(xs)+runs-1)/runs) {
			if slices.Sort(run); r.IntN(2) == 0 {
				slices.Reverse(run)
			}
		}
	}}
}
