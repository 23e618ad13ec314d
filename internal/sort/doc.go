// Package sort has no code of its own. The packages below it are the kernels
// that sort, select and distribute:
//
//   - sortkit has the primitives: blocks, partition, distribute and a radix sort.
//   - runs finds the order that an input already has, and merges.
//   - numsort sorts numbers, and anything by a numeric key.
//   - strsort sorts strings, and anything by a string or a compound key.
//   - cmpsort sorts by a comparator.
//
// Each may import the scheduler and those above it in this list, and nothing else
// of Magpie. Each keeps its constants in tuning.go, with their measurements.
package sort
