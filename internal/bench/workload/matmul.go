package workload

import (
	"math/rand/v2"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/bench/rival"
)

// MatmulBlock is the side of the blocks that Matmul multiplies serially.
const MatmulBlock = 32

// Matmul multiplies two n×n float32 matrices by 8-way recursion, where n is MatmulBlock
// times a power of two. Its answer is a checksum that weighs each cell by its position.
func Matmul(n int) Instance {
	a, b := factors(n)
	// With row weights u and column weights v, u(AB)v = (uA)(Bv), which needs no product.
	var want int64
	for k := range n {
		var ua, bv int64
		for i := range n {
			ua += rowWeight(i) * int64(a[i*n+k])
			bv += int64(b[k*n+i]) * columnWeight(i)
		}
		want += ua * bv
	}
	multiply := func(recurse func(quadrants) int64) (checksum int64) {
		m := &matrices{a, b, make([]float32, n*n), n}
		recurse(quadrants{m: m, side: n, hi: 1})
		for i := range n {
			for j, cell := range m.c[i*n:][:n] {
				checksum += rowWeight(i) * int64(cell) * columnWeight(j)
			}
		}
		return checksum
	}
	return Instance{
		Want:   want,
		Serial: func() int64 { return multiply(matmulSerial) },
		Parallel: func(w *forkjoin.Worker) int64 {
			return multiply(func(q quadrants) int64 { return matmulParallel(w, q) })
		},
		Rival: func(w *rival.Worker) int64 {
			return multiply(func(q quadrants) int64 { return matmulRival(w, q) })
		},
	}
}

// factors hold small integers, which keep every sum exact in any order.
func factors(n int) (a, b []float32) {
	random := rand.New(rand.NewPCG(1, 2))
	a, b = make([]float32, n*n), make([]float32, n*n)
	for i := range a {
		a[i], b[i] = float32(random.IntN(8)), float32(random.IntN(8))
	}
	return a, b
}

func rowWeight(i int) int64    { return int64(i + 1) }
func columnWeight(j int) int64 { return int64(j%251 + 1) }

type matrices struct {
	a, b, c []float32
	n       int
}

// quadrants are numbers lo to hi−1 of four products of square blocks, which write to different
// parts of c. Number 0 adds a[row, inner] × b[inner, column] to c[row, column].
type quadrants struct {
	m                        *matrices
	row, column, inner, side int
	lo, hi                   int
}

// step multiplies a single small block, or else calls fork with halves that can run in parallel.
func (q quadrants) step(fork func(x, y quadrants)) int64 {
	if q.hi-q.lo == 1 {
		q.row, q.column = q.row+q.lo/2*q.side, q.column+q.lo%2*q.side
		if q.side <= MatmulBlock {
			q.multiply()
			return 0
		}
		// Eight products, in two rounds, since two of them add to each quadrant of c.
		q.side, q.lo, q.hi = q.side/2, 0, 4
		q.step(fork)
		q.inner += q.side
	}
	x, y := q, q
	x.hi, y.lo = (q.lo+q.hi)/2, (q.lo+q.hi)/2
	fork(x, y)
	return 0
}

func (q quadrants) multiply() {
	m := q.m
	for i := q.row; i < q.row+MatmulBlock; i++ {
		c := (*[MatmulBlock]float32)(m.c[i*m.n+q.column:])
		for k := q.inner; k < q.inner+MatmulBlock; k++ {
			scale, b := m.a[i*m.n+k], (*[MatmulBlock]float32)(m.b[k*m.n+q.column:])
			for j := range c {
				c[j] += scale * b[j]
			}
		}
	}
}

func matmulSerial(q quadrants) int64 {
	return q.step(func(x, y quadrants) { matmulSerial(x); matmulSerial(y) })
}

func matmulParallel(w *forkjoin.Worker, q quadrants) int64 {
	return q.step(func(x, y quadrants) { forkjoin.Join(w, matmulParallel, x, y) })
}

func matmulRival(w *rival.Worker, q quadrants) int64 {
	return q.step(func(x, y quadrants) { rival.Join(w, matmulRival, x, y) })
}
