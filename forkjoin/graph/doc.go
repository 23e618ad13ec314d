// Package graph runs tasks that depend on other tasks, as fork/join jobs.
//
// A [Graph] is for dependencies that are known beforehand, as in a build or a
// spreadsheet. A [Memo] is for a recursion that finds shared subproblems on its way.
package graph
