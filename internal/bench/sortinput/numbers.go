package sortinput

import (
	"math"
	"math/rand/v2"
	"slices"
	"unsafe"
)

// Number is any integer or float type.
type Number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 |
		~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr |
		~float32 | ~float64
}

// Numbers lists the shapes of numeric input. Float types get one more than
// integers, "special", which holds NaNs, both zeros and both infinities.
func Numbers[E Number]() []Shape[E] {
	shapes := []Shape[E]{
		each("uniform", uniform[E]),
		each("normal", normal[E]),
		each("exponential", func(r *rand.Rand) E { return E(int64(r.ExpFloat64() * 1000)) }),
		{"zipf", zipf[E]},
		fewDistinct("distinct16", 16, uniform[E]),
		fewDistinct("equal", 1, uniform[E]),
		{"sorted", ascending[E]},
		{"reversed", descending[E]},
		{"almost-sorted", almostSorted[E]},
		{"random-tail", randomTail[E]},
		{"organ-pipe", organPipe[E]},
		{"outliers", outliers[E]},
		{"timestamps", timestamps[E]},
	}
	shapes = append(shapes, ofEveryKind(uniform[E])...)
	if isFloat[E]() {
		shapes = append(shapes, each("special", special[E]))
	}
	return shapes
}

func isFloat[E Number]() bool { return E(1)/2 != 0 }

// limits returns the range that uniform values cover: all of an integer type,
// and ±10⁹ for floats.
func limits[E Number]() (lo, hi float64) {
	var zero E
	values := math.Ldexp(1, 8*int(unsafe.Sizeof(zero)))
	switch {
	case isFloat[E]():
		return -1e9, 1e9
	case zero-1 < 0:
		return -values / 2, values / 2
	}
	return 0, values
}

// at returns the value that lies the given fraction through E's limits.
func at[E Number](fraction float64) E {
	lo, hi := limits[E]()
	return E(lo + (hi-lo)*min(max(fraction, 0), 1-0x1p-52))
}

func uniform[E Number](r *rand.Rand) E {
	if isFloat[E]() {
		return at[E](r.Float64())
	}
	return E(r.Uint64())
}

func normal[E Number](r *rand.Rand) E { return at[E](0.5 + r.NormFloat64()/64) }

func special[E Number](r *rand.Rand) E {
	values := [...]float64{math.NaN(), -math.NaN(), 0, math.Copysign(0, -1), math.Inf(1), math.Inf(-1)}
	if r.IntN(10) == 0 {
		return E(values[r.IntN(len(values))])
	}
	return uniform[E](r)
}

func zipf[E Number](r *rand.Rand, xs []E) {
	z := rand.NewZipf(r, 1.1, 1, uint64(len(xs)))
	for i := range xs {
		xs[i] = E(z.Uint64())
	}
}

// ascending draws one value from each of len(xs) equal steps, so it needs no sort.
func ascending[E Number](r *rand.Rand, xs []E) {
	for i := range xs {
		xs[i] = at[E]((float64(i) + r.Float64()) / float64(len(xs)))
	}
}

func descending[E Number](r *rand.Rand, xs []E) {
	ascending(r, xs)
	slices.Reverse(xs)
}

// almostSorted swaps √n random pairs of a sorted input.
func almostSorted[E Number](r *rand.Rand, xs []E) {
	ascending(r, xs)
	for range int(math.Sqrt(float64(len(xs)))) {
		i, j := r.IntN(len(xs)), r.IntN(len(xs))
		xs[i], xs[j] = xs[j], xs[i]
	}
}

// randomTail is sorted but for its last 1%.
func randomTail[E Number](r *rand.Rand, xs []E) {
	head := len(xs) - (len(xs)+99)/100
	ascending(r, xs[:head])
	for i := head; i < len(xs); i++ {
		xs[i] = uniform[E](r)
	}
}

func organPipe[E Number](r *rand.Rand, xs []E) {
	ascending(r, xs[:len(xs)/2])
	descending(r, xs[len(xs)/2:])
}

// outliers holds values below 2²⁰, and up to ten from the top of the range.
func outliers[E Number](r *rand.Rand, xs []E) {
	_, hi := limits[E]()
	small := int(min(1<<20, hi/8))
	for i := range xs {
		xs[i] = E(r.IntN(small))
	}
	for range min(10, (len(xs)+9)/10) {
		xs[r.IntN(len(xs))] = at[E](0.75 + r.Float64()/4)
	}
}

// timestamps are the times of one day in no order: Unix nanoseconds, or
// seconds where the type is too narrow for those.
func timestamps[E Number](r *rand.Rand, xs []E) {
	start, day := int64(1_700_000_000), int64(24*60*60)
	if unsafe.Sizeof(xs[0]) == 8 {
		start, day = start*1e9, day*1e9
	}
	for i := range xs {
		xs[i] = E(start + r.Int64N(day))
	}
}
