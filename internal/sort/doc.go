// Package sort has no code of its own. The packages below it are the kernels
// that sort, select and distribute:
//
//   - sortkit has the parts that the others share.
//   - runs finds the order that an input already has, and merges.
//   - numsort sorts and selects numbers, and sorts anything by a numeric key.
//   - strsort sorts strings, and anything by a string or a compound key.
//   - cmpsort sorts and selects by a comparator.
//
// Each may import the scheduler and those above it in this list, and nothing else
// of Magpie. Each keeps its constants in tuning.go, with their measurements.
//
// # Primitives
//
// A new algorithm should stand on these. Each takes a nil worker for serial work.
//
//   - Blocks: sched.Blocks cuts a range and runs a pass over it, and sortkit.Pieces
//     sizes the blocks for a quick one.
//   - Distribute: sortkit.Buffer.Distribute groups elements by bucket, stably and
//     through a copy. sortkit.Partition makes two groups, in place.
//   - Runs: runs.Sort uses the order that is there, and hands the rest to a method.
//   - Merge: runs.Merge, runs.MergeAdjacent and runs.MergeSort.
//
// # Words
//
//   - A run is a range that rises or falls throughout. A stray is an element that
//     is out of order in what would otherwise be one run.
//   - A word is a uint64 that compares as an element's key does. Its low bits often
//     hold the element's index.
//   - A guide is a guess at the fields that a comparator orders by.
package sort
