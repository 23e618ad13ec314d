// Kdtree builds a k-d tree over a million points and finds the nearest neighbours of others.
//
//	go run ./examples/kdtree
//
// It shows a recursion in generic code, which forks at every node with no cutoff, and a parallel map.
package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"github.com/magpie/magpie/forkjoin"
)

func main() {
	points, queries := randomPoints[float32](1_000_000), randomPoints[float32](100_000)
	t, err := build(context.Background(), points)
	if err != nil {
		log.Fatal(err)
	}
	var sum float64
	for _, distance := range forkjoin.Map(queries, t.distanceTo) {
		sum += distance
	}
	fmt.Printf("mean distance to the nearest of %d points: %.2f\n", len(points), sum/float64(len(queries)))
}

type coordinate interface {
	~int32 | ~int64 | ~float32 | ~float64
}

const dimensions = 3

type point[C coordinate] [dimensions]C

func randomPoints[C coordinate](n int) []point[C] {
	random := rand.New(rand.NewPCG(uint64(n), 0))
	points := make([]point[C], n)
	for i := range points {
		for axis := range dimensions {
			points[i][axis] = C(1000 * random.Float64())
		}
	}
	return points
}

// A tree needs no pointers: its root is the middle point, which divides the others along axis.
type tree[C coordinate] struct {
	points []point[C]
	axis   int
}

func (t tree[C]) halves() (below, above tree[C]) {
	mid, next := len(t.points)/2, (t.axis+1)%dimensions
	return tree[C]{t.points[:mid], next}, tree[C]{t.points[mid+1:], next}
}

// build reorders points into a tree.
func build[C coordinate](ctx context.Context, points []point[C]) (tree[C], error) {
	// One closure for the whole recursion: generic code allocates each time that it makes a func value.
	var arrange func(*forkjoin.Worker, tree[C])
	arrange = func(w *forkjoin.Worker, t tree[C]) {
		if len(t.points) > 1 && w.Err() == nil {
			t.placeRoot()
			below, above := t.halves()
			forkjoin.Both(w, arrange, below, above)
		}
	}
	root := tree[C]{points: points}
	return root, forkjoin.Run(ctx, func(w *forkjoin.Worker) error {
		arrange(w, root)
		return nil
	})
}

// placeRoot moves the median to the middle, with no greater point before it and no lesser one after.
func (t tree[C]) placeRoot() {
	ps, mid := t.points, len(t.points)/2
	for lo, hi := 0, len(ps)-1; lo < hi; {
		pivot, i, j := ps[mid][t.axis], lo, hi
		for i <= j {
			switch {
			case ps[i][t.axis] < pivot:
				i++
			case ps[j][t.axis] > pivot:
				j--
			default:
				ps[i], ps[j] = ps[j], ps[i]
				i, j = i+1, j-1
			}
		}
		if j < mid {
			lo = i
		}
		if mid < i {
			hi = j
		}
	}
}

// distanceTo returns the distance from q to the nearest point of t.
func (t tree[C]) distanceTo(q point[C]) float64 { return math.Sqrt(t.search(q, math.Inf(1))) }

// search returns the least of best and the squared distances from q to the points of t.
func (t tree[C]) search(q point[C], best float64) float64 {
	if len(t.points) == 0 {
		return best
	}
	root := t.points[len(t.points)/2]
	near, far := t.halves()
	gap := float64(q[t.axis]) - float64(root[t.axis])
	if gap > 0 {
		near, far = far, near
	}
	best = near.search(q, min(best, squaredDistance(q, root)))
	if gap*gap < best {
		best = far.search(q, best)
	}
	return best
}

func squaredDistance[C coordinate](a, b point[C]) (sum float64) {
	for axis := range dimensions {
		gap := float64(a[axis]) - float64(b[axis])
		sum += gap * gap
	}
	return sum
}
