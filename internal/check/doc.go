// Package check has no code of its own. The packages below it test the rest: the
// interleaving explorer, the random programs, the mutants, the test of the manual,
// and helpers for tests.
//
// They may import anything. Only tests import them, and the shim does when a
// build tag asks for it.
package check
