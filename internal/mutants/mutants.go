package main

var (
	exploreDeque   = dequeTest("Deque")
	randomPrograms = check{"internal/stress", "TestRandomProgramsAgreeWithTheSerialModel", ""}
)

func dequeTest(scenario string) check { return check{"deque", "TestExplore" + scenario, "explore"} }

func explore(scenario string) check {
	return check{"internal/sched", "TestExplore" + scenario, "explore"}
}

func blockingTest(name string) check { return check{"runtime/blocking", name, ""} }

var mutants = []mutant{
	{"deque: a pop takes the last element without a CAS", "internal/chaselev/chaselev.go",
		"if d.top.CompareAndSwap(b, b+1) {", "if won := d.top.Load() == b; won {\n\t\td.top.Store(b + 1)", dequeTest("LastElementHasOneWinner")},
	{"deque: a steal takes an element without a CAS", "internal/chaselev/chaselev.go",
		"if !d.top.CompareAndSwap(t, t+1) {", "if d.top.Store(t + 1); false {", exploreDeque},
	{"deque: a pop looks for thieves before it claims", "internal/chaselev/chaselev.go",
		"\td.bottom.Store(b)\n", "\tdefer d.bottom.Store(b)\n", exploreDeque},
	{"deque: the ring grows one push too late", "internal/chaselev/chaselev.go",
		"b-d.top.Load() >= uint64(len(d.ring))", "d.ring == nil || b-d.top.Load() > uint64(len(d.ring))", exploreDeque},
	{"deque: a cell is reused while a thief reads it", "deque/cell.go",
		"!c.filled || c.emptied.Swap(false)", "true", dequeTest("LapAThiefThatHasWonButNotRead")},
	{"deque: a thief compares indexes in a way that breaks when they wrap", "internal/chaselev/chaselev.go",
		"if int64(d.bottom.Load()-t) <= 0 ||", "if d.bottom.Load() <= t ||", exploreDeque},
	{"deque: a resize copies nothing when the indexes wrap", "internal/chaselev/ring.go",
		"for i := t; i != b; i++ {", "for i := t; i < b; i++ {", exploreDeque},
	{"deque: a stolen element is kept", "deque/cell.go",
		"v, c.value = c.value, v", "v = c.value", exploreDeque},

	{"sched: a waiter does not look again before it sleeps", "internal/sched/latch.go",
		"if !l.state.CompareAndSwap(shut, watched) {", "if l.state.Store(watched); false {", explore("JoinAgainstItsThiefFinishing")},
	{"sched: a worker does not look again as it gives up its seat", "internal/sched/seat.go",
		"\t\tj.seated--\n\t}\n\tj.offerSeat()", "\t\tj.seated--\n\t}\n\tj.settleSlots()", explore("HelperGivingUpAgainstAFork")},
	{"sched: a searcher does not pass on the search", "internal/sched/helper.go",
		"wanted > searching {", "wanted < 0 {", explore("SearcherPassesOnTheSearch")},
	{"sched: a thief does not rouse its victim", "internal/sched/join.go",
		"victim.mode.Store(roused)", "", explore("GoingCalmAgainstAThief")},
	{"sched: a freed slot rouses nobody", "internal/sched/pool.go",
		"w.mode.Store(roused)", "", explore("GoingCalmAgainstAFreedSlot")},
	{"sched: a worker goes calm beside a free slot", "internal/sched/calm.go",
		"!w.job.slotFree() && !w.blocked", "!w.blocked", explore("GoingCalmAgainstAFreedSlot")},
	{"sched: a joiner steals from a thief that has moved on", "internal/sched/join.go",
		"Steal(func() bool { return !f.isOpen() })", "Steal(nil)", explore("JoinerRunsOnlyWhatItWaitsFor")},
	{"sched: a seat goes back to the pool instead of to the heir", "internal/sched/seat.go",
		"heir.asleep = false", "heir.asleep = false; j.seated--", explore("WokenJoinerCountsAgainstThePool")},
	{"sched: a helper with an heir takes more work", "internal/sched/helper.go",
		"w.findAndRun() && w.heir == nil &&", "w.findAndRun() &&", explore("TicketOutlivesItsWorker")},
	{"sched: a slot is borrowed without a CAS", "internal/sched/pool.go",
		"if p.busy.CompareAndSwap(busy, busy+1) {", "if p.busy.Add(1) > 0 {", explore("TwoJobsShareOneSlot")},
	{"sched: a late helper joins the next job", "internal/sched/job.go",
		"j.run++", "", explore("NextJobAgainstTheLastOnesHelper")},
	{"sched: Block does not offer its seat", "internal/sched/seat.go",
		"j.lent++\n\tj.offerSeat()", "j.lent++\n\tj.settleSlots()", explore("BlockLendsItsSlot")},
	{"sched: a fork inside Block does not take the lent seat", "internal/sched/seat.go",
		" || w.blocked", "", explore("ForkInsideBlockAgainstASpareLeaving")},
	{"sched: a panic does not wait for its thief", "internal/sched/join.go",
		"w.sleep(&f.latch)", "", explore("PanicAgainstAThief")},
	{"sched: a scope ends when its first member leaves", "internal/sched/group.go",
		"if g.members.Add(-1) == 0 {", "if g.members.Add(-1) <= 1 {", explore("ScopeEndsAfterItsLastTask")},
	{"sched: a ticket is cleared after the visit instead of before", "internal/sched/group.go",
		"g.ticketed.Store(false)", "defer g.ticketed.Store(false)", explore("TicketAgainstItsTaker")},
	{"sched: a member leaves waiting tasks without a ticket", "internal/sched/group.go",
		"if !g.ticketed.Load() && g.hasWaiting() {", "if false {", explore("TicketReachesEveryIdleWorker")},
	{"sched: a worker takes its tickets away with it", "internal/sched/seat.go",
		"j.orphans.Push(g)", "_ = g", explore("TicketOutlivesItsWorker")},
	{"sched: a chunk is taken without a CAS", "internal/sched/loop.go",
		"if !s.bounds.CompareAndSwap(bounds, pack(lo+size, hi)) {", "if s.bounds.Store(pack(lo+size, hi)); false {", explore("LoopChunksAgainstACut")},
	{"sched: a context made after a failure is not cancelled", "internal/sched/call.go",
		"if err := c.cause(); err != nil {", "if err := c.cause(); false {", explore("FailureAgainstTheFirstUseOfTheContext")},
	{"sched: an inner call misses a failure as it starts", "internal/sched/call.go",
		"c.inherit(outer.check())", "", explore("FailureAgainstTheStartOfAnInnerCall")},

	{"programs: a stolen half's panic is swallowed", "internal/sched/join.go",
		"f.failure.raise()", "", randomPrograms},
	{"programs: a scope's panic is swallowed", "internal/sched/group.go",
		"g.failure.Load().raise()", "", randomPrograms},
	{"programs: a scope forgets its error", "internal/sched/group.go",
		"\t\tg.err.set(err)\n", "\n", randomPrograms},
	{"programs: slots are never given back", "internal/sched/seat.go",
		"j.pool.giveBack(j.borrowed - needed)", "", randomPrograms},

	{"pool: the queue takes one task too many", "internal/executor/admit.go",
		"e.queue.len < e.capacity }", "e.queue.len <= e.capacity }", blockingTest("TestAdmissionIsLinearizable")},
	{"pool: a task accepted without the lock is left beside a free worker", "internal/executor/worker.go",
		"e.ready.len == 0 && !e.waking && e.hasPlace()", "e.ready.len == 0 && e.waking && e.hasPlace()", blockingTest("TestBurstStartsEveryTaskInOrderWithNoFurtherCall")},
	{"pool: a place is lent to several subtasks at once", "internal/executor/loan.go",
		"for l.borrower == nil && len(l.requests) > 0 {", "for len(l.requests) > 0 {", blockingTest("TestSharingATaskContextDoesNotLiftTheLimit")},
	{"pool: the lock-free path is promised more room than there is", "internal/executor/inbox.go",
		"min(places+queue, limit)", "min(places+queue+1, limit)", blockingTest("TestHoldsExactlyWorkersPlusQueueUnderRacingSubmitters")},
	{"pool: the relay of wake-ups stops at a submitter who has left", "internal/executor/line.go",
		"default: // its submitter has gone", "default: return", blockingTest("TestSubmitterWhoseContextEndsAsRoomComesStrandsNoOther")},
	{"pool: a task joins the watch of another context", "internal/executor/expiry.go",
		" || w.done != done", "", blockingTest("TestTasksQueuedUnderOneContextShareACallbackAndExpireWithIt")},
	{"pool: a shutdown waits for work that came after it", "internal/executor/admit.go",
		"e.runOnCaller(t, late)", "e.runOnCaller(t, onCaller)", check{"runtime", "TestAsyncJobsThatKeepComingDoNotHoldUpAShutdown", ""}},
	{"pool: a draining pool refuses tasks from its sisters", "internal/executor/shutdown.go",
		"e.Inside(ctx) || e.family != nil && e.family.Inside(ctx)", "e.Inside(ctx)", check{"runtime", "TestAcceptedWorkCrossesPoolsWhileTheRuntimeDrains", ""}},
}
