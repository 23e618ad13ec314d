// Package bench has no code of its own. The packages below it hold the workloads,
// the sort inputs, the timing code and the Go rivals. The peers module compares
// Magpie with other libraries, and writes the figures into the manual.
//
// They may import any library package. Only the command and tests import them.
package bench
