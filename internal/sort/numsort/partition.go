package numsort

import (
	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/numsort/vector"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

// partition moves the items below pivot to the front and returns their number.
func partition[E integer](w *sched.Worker, xs []E, pivot E) int {
	if w != nil {
		return sortkit.Partition(w, xs, sortkit.Pieces(w, len(xs)), func(_ *sched.Worker, piece []E) int {
			return partitionSerial(piece, pivot)
		})
	}
	return partitionSerial(xs, pivot)
}

func partitionSerial[E integer](xs []E, pivot E) int {
	if vector.Partitions[E]() && len(xs) >= vector.Short[E]() {
		return vector.Partition(xs, pivot)
	}
	return partitionScalar(xs, pivot)
}

// partitionScalar swaps every item, so that no branch depends on the data.
// Unless it is unrolled, the portable sort takes 1.06 times as long.
func partitionScalar[E integer](xs []E, pivot E) int {
	small, rest := 0, xs
	for ; len(rest) > 4; rest = rest[4:] {
		small = partitionStep(xs, small, &rest[0], pivot)
		small = partitionStep(xs, small, &rest[1], pivot)
		small = partitionStep(xs, small, &rest[2], pivot)
		small = partitionStep(xs, small, &rest[3], pivot)
	}
	for i := range rest {
		small = partitionStep(xs, small, &rest[i], pivot)
	}
	return small
}

// partitionStep swaps *next with the first large item, and returns the new number of small ones.
func partitionStep[E integer](xs []E, small int, next *E, pivot E) int {
	x := *next
	*next, xs[small] = xs[small], x
	return small + sortkit.One(x < pivot)
}
