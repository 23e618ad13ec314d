// Package sort has no code of its own. The packages below it are the kernels
// that sort, select and distribute, and sortkit holds the primitives they share.
//
// They may import the scheduler and each other, and nothing else of Magpie.
package sort
