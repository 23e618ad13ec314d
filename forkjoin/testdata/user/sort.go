package user

import "github.com/magpie/magpie/forkjoin"

// Sort instantiates both ways into package numsort.
func Sort(xs []uint64) {
	forkjoin.Sort(xs)
	forkjoin.SortByKey(xs, func(x uint64) uint64 { return x })
}
