// Package forkjoin runs recursive algorithms, loops and sorts in parallel, with
// no cutoffs to tune and no pool to deadlock.
//
// Four calls run a body over many things:
//
//	Call     Runs over     The body gets          Use it for
//	For      0 to n        a range                any plain loop, from any goroutine
//	ForEach  a slice       a context and an item  a loop that can fail or be cancelled
//	Range    0 to n        a Worker and a range   a loop in a job, whose body forks or blocks
//	Each     a few values  a Worker and a value   the children of a node in a recursion
//
// Loops and sorts need no set-up: see also [Map], [Reduce], [Fold], [Collect],
// [Stream] and [Sort]. A recursion starts with [Invoke] or [Run], which pass it a
// [Worker], and forks with [Join], [JoinAll], [Do] or [Scope]. The first two cost
// little more than their calls, so fork at every level.
//
// The caller works on its own job, and no call returns while one of its tasks
// still runs. A panic in a task is raised in the caller as a [*PanicError], and
// runtime.Goexit in a task ends the caller too.
//
// # Options
//
// A call ignores the options that it does not heed.
//
//	Option     Heeded by
//	Limit      every call that takes options
//	On, Trace  all of those but Range
//	In         all of those but Range and Async
//	Grain      For, ForWith, Range, Map, Filter, IndexFunc, ForEach, MapErr, Collect,
//	           Reduce, Fold and Scan; FoldReader and StreamReader, as bytes
//	Window     the streams, FoldStream and FoldReader
//	Unordered  the streams
//	KeepGoing  ForEach, MapErr, the streams and graph.Graph.Run
package forkjoin
