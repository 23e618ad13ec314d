package executor

import "time"

// Contracts. docs/pools.md or the options of package blocking state them.
const (
	// oldestTurn is how often a start goes to whatever has waited longest, whatever its priority.
	oldestTurn = 16
	// freeDeferrals is how many subtasks may be in line before a parent is held back.
	freeDeferrals = 64
	// maxNesting is how deep tasks may run on their submitters inside each other.
	maxNesting = 1000
	// slowCallback is how long a handler or an observer keeps its task's place and key. Once
	// manySlowCallbacks have lost theirs, and while some are ending, one more does in each such time.
	slowCallback      = time.Millisecond
	manySlowCallbacks = 256
)

// Limits on memory or delay. They are not tuned, and any value near these would do.
const (
	// maxLoanDepth is how long a chain of parents that are held back may be, each with its
	// goroutine. A balanced tree of that depth has 4 billion nodes.
	maxLoanDepth = 32
	// patiencePerTask is how long a parent is held back at an idle place, for each subtask in line.
	patiencePerTask = 100 * time.Microsecond
	// stalledCallbacks is how many slow callbacks lose their places at a time while none ends,
	// since they may all be waiting for a task at the back of the queue.
	stalledCallbacks = 16
	// keptBubbles is how many synctest bubbles the default pool keeps counters for.
	keptBubbles = 256
	// A table of keys or priorities with room for more than smallTable is shrunk once it has
	// sparseTable times the room that it needs.
	smallTable  = 4096
	sparseTable = 16
	// burstLength is how many quick tasks in a row make a burst. So many are all sampled,
	// which keeps the times in Stats exact for a small batch.
	burstLength = 256
)

// The rest is tuning. Each figure is how many times as long a stream of tiny tasks
// took on two cores, with that one thing changed. These short cuts have no number:
//
//	Without                                                  Takes longer
//	the inbox                                                Go, 1.6 to 4
//	its mixed mode                                           100 submitters with keys, 2.3
//	series and tickets                                       Go, 2 to 3.5
//	a series' yield to another worker (reload)               Go on 2 workers, 1.08
//	noDetails                                                Go outside a burst, 1.1 to 1.4
//	the relay in the line                                    100 submitters on a short queue, 1.4 to 2.5
//	keyTable, with a Go map instead                          Go with keys, 1.06 to 1.1
//	leaving the plain flow unlisted while it is alone        Go outside a burst, 1.04 to 1.1
//	keeping the last level of the queue                      ForEach, 1.25
//	shared registrations (lifetime.Watcher)                  Submit under a context that can end, 2.2
//	ready-made labels for a submitter with none (labelsFor)  ForEach, 2
//	one timer for all callbacks, with one each instead       Go with an observer, 1.5
const (
	// burstGap is how close together the tasks of a burst come. With 250 ns, Go from 100
	// submitters takes 5 times as long.
	burstGap = 5 * time.Microsecond
	// burstSample is how many tasks of a burst share one sample, which takes three readings
	// of the clock and a Task. With 8, Go takes 1.9 times as long.
	burstSample = 64

	// inboxSize is the most room, and the most places, that the inbox sets aside. With 128,
	// Go takes up to 1.2 times as long.
	inboxSize = 2048
	// roomRefresh is how many tasks the workers take from the inbox before they give it the
	// room. Without that, Go on 2 workers takes twice as long.
	roomRefresh = 64
	// A submitter that finds the inbox full yields its core, up to inboxYields times and for
	// inboxPatience, before it stands in line. With 4 yields Go takes 2 to 2.7 times as long,
	// and with 1,000 it takes 1.2 times as long beside a busy process. With 100 µs of patience,
	// 100 submitters take 1.8 times as long.
	inboxYields   = 64
	inboxPatience = 10 * time.Millisecond
	// patientPool is the fewest places, or the least room, for which a submitter yields at all.
	// Yielding makes Go on a pool with no queue take 1.5 times as long.
	patientPool = 8
	// bookLength tickets fill a book of 64 bytes. With 4, Go takes up to 1.17 times as long.
	bookLength = 28

	// parkedLeases is how many callers at once can use Acquire without the lock. With none it
	// takes 4 times as long, and with 1, two callers take 1.3 times as long.
	parkedLeases = 4
	// stockSize is how many leases, and how many flows of keys, are kept for reuse. With none,
	// a contended Acquire takes 1.6 times as long, and Go with keys 1.2.
	stockSize = 1024
)
