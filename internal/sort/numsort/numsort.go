// Package numsort sorts integers and floats, and anything by a numeric key.
//
// It is one in-place quicksort on integers, which partitions in parallel while
// there are fewer parts than workers. Where the CPU allows, partitions and
// short parts use vector instructions; elsewhere a partition is free of
// branches, and a part that is short or narrow is finished by its digits.
// Floats and keys are sorted as integers.
//
// A nil worker stands for the caller alone.
package numsort

import (
	"cmp"
	"math"
	"math/bits"
	"reflect"
	"sort"
	"unsafe"

	"github.com/magpie/magpie/internal/sched"
	"github.com/magpie/magpie/internal/sort/numsort/vector"
	"github.com/magpie/magpie/internal/sort/runs"
	"github.com/magpie/magpie/internal/sort/sortkit"
)

type integer = sortkit.Integer

// Sort sorts xs, whose items must be numbers, as slices.Sort does. If w's job
// is cancelled it stops early and leaves a permutation of xs.
func Sort[E cmp.Ordered](w *sched.Worker, xs []E) {
	byKind(w, kindOf[E](), unsafe.Pointer(unsafe.SliceData(xs)), len(xs), everyRank)
}

// kindOf returns E's kind, naming the size of int, uint and uintptr.
func kindOf[E cmp.Ordered]() reflect.Kind {
	kind := reflect.TypeFor[E]().Kind()
	switch kind {
	case reflect.Int:
		return reflect.Int32 + bits.UintSize/64
	case reflect.Uint, reflect.Uintptr:
		return reflect.Uint32 + bits.UintSize/64
	}
	return kind
}

// everyRank, in place of the rank to select, asks for a sort.
const everyRank = -1

// byKind puts the item of rank k in its place. It is not generic, so the kernels
// are compiled here once. Generic code must reach them through it: a copy compiled
// in the user's package loses its inlining, and the linker may keep that copy for everyone.
func byKind(w *sched.Worker, kind reflect.Kind, items unsafe.Pointer, n, k int) {
	switch kind {
	case reflect.Int8:
		sortOrSelect(w, unsafe.Slice((*int8)(items), n), k, sortIntegers, selectInteger)
	case reflect.Int16:
		sortOrSelect(w, unsafe.Slice((*int16)(items), n), k, sortIntegers, selectInteger)
	case reflect.Int32:
		sortOrSelect(w, unsafe.Slice((*int32)(items), n), k, sortIntegers, selectInteger)
	case reflect.Int64:
		sortOrSelect(w, unsafe.Slice((*int64)(items), n), k, sortIntegers, selectInteger)
	case reflect.Uint8:
		sortOrSelect(w, unsafe.Slice((*uint8)(items), n), k, sortIntegers, selectInteger)
	case reflect.Uint16:
		sortOrSelect(w, unsafe.Slice((*uint16)(items), n), k, sortIntegers, selectInteger)
	case reflect.Uint32:
		sortOrSelect(w, unsafe.Slice((*uint32)(items), n), k, sortIntegers, selectInteger)
	case reflect.Uint64:
		sortOrSelect(w, unsafe.Slice((*uint64)(items), n), k, sortIntegers, selectInteger)
	case reflect.Float32:
		sortOrSelect(w, unsafe.Slice((*float32)(items), n), k, sortFloats[float32, int32], selectFloat[float32, int32])
	case reflect.Float64:
		sortOrSelect(w, unsafe.Slice((*float64)(items), n), k, sortFloats[float64, int64], selectFloat[float64, int64])
	default:
		panic("numsort: cannot sort items of kind " + kind.String())
	}
}

func sortOrSelect[E cmp.Ordered](w *sched.Worker, xs []E, k int, sort func(*sched.Worker, []E), place func(*sched.Worker, []E, int)) {
	if k == everyRank {
		sortNumbers(w, xs, sort)
	} else {
		place(w, xs, k)
	}
}

// sortNumbers uses what order xs has, and leaves the rest to sort. How many runs
// are worth merging depends on how quick that is.
func sortNumbers[E cmp.Ordered](w *sched.Worker, xs []E, sort func(*sched.Worker, []E)) {
	mostRuns, size := 0, unsafe.Sizeof(xs[0])
	if size >= 4 && vector.Level < vector.AVX512 || size == 8 && w != nil && kindOf[E]() != reflect.Float64 {
		mostRuns = mergedRuns
	}
	runs.SortNumbers(w, xs, mostRuns, sort)
}

// sortFloats sorts the bits of xs as signed integers. That leaves two things to
// mend: the negative items are in reverse, and positive NaNs are last.
func sortFloats[F float32 | float64, I int32 | int64](w *sched.Worker, xs []F) {
	ints := unsafe.Slice((*I)(unsafe.Pointer(unsafe.SliceData(xs))), len(xs))
	if !vector.Sorts[I]() && sortkit.InsertionMax < len(xs) && len(xs) <= sortkit.InCache {
		// The signs are so far apart that a radix pass would do no more than this.
		// Without it, 1,000 floats take 1.7 times as long.
		negative := partitionSerial(ints, 0)
		sortShort(ints[:negative])
		sortShort(ints[negative:])
	} else {
		sortIntegers(w, ints)
	}
	if len(xs) == 0 || sortkit.Cancelled(w) {
		return
	}
	negative := sort.Search(len(ints), func(i int) bool { return ints[i] >= 0 })
	sortkit.Reverse(w, ints[:negative])
	if negative < len(xs) && math.IsNaN(float64(xs[len(xs)-1])) {
		nans := sort.Search(len(xs), func(i int) bool { return i >= negative && math.IsNaN(float64(xs[i])) })
		sortkit.Reverse(w, ints[:nans])
		sortkit.Reverse(w, ints)
	}
}
