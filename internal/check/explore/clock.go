package explore

import "time"

// idleJumpLimit is how often in a row the clock may jump without freeing a thread
// that waits. After that the timers are taken to re-arm themselves for ever, and
// the run is judged as if there were none.
const idleJumpLimit = 32

// Now reads the run's clock. It starts at zero, and moves only by Advance, or to
// the next timer when no thread can run, so a schedule always replays alike.
func Now() time.Duration {
	if active == nil {
		return 0
	}
	return active.now
}

// Advance moves the clock, as if the caller had worked for d.
func Advance(d time.Duration) {
	Yield()
	active.now += d
	Yield()
}

// Sleep waits until the clock has moved by d.
func Sleep(d time.Duration) {
	woken := false
	AfterFunc(d, func() { woken = true })
	Await(func() bool { return woken })
}

// A Timer is a thread that can run once the clock has reached its time. Until the
// schedule picks that thread the timer has not fired, and Stop can still prevent it.
type Timer struct {
	f      func()
	when   time.Duration
	thread *thread // of the latest arming
}

// AfterFunc calls f on a new thread once the clock has moved by d.
func AfterFunc(d time.Duration, f func()) *Timer {
	t := &Timer{f: f}
	t.arm(d)
	return t
}

// Stop keeps t from firing, and reports whether it was still to fire.
func (t *Timer) Stop() bool {
	Yield()
	pending := t.thread.timer != nil
	if pending {
		t.thread.timer, t.thread.ended = nil, true
	}
	return pending
}

// Reset has t fire once the clock has moved by d, and reports whether it was still to fire.
func (t *Timer) Reset(d time.Duration) bool {
	pending := t.Stop()
	t.arm(d)
	return pending
}

func (t *Timer) arm(d time.Duration) {
	r := active
	t.when, t.thread = r.now+d, r.add(t.f)
	t.thread.timer = t
	t.thread.waitFor = func() bool { return r.now >= t.when }
}

// jump moves the clock to the next timer, and reports whether it did.
func (r *run) jump() bool {
	var next *Timer
	for _, t := range r.threads {
		t.stuck = t.timer == nil
		if t.timer != nil && (next == nil || t.timer.when < next.when) {
			next = t.timer
		}
	}
	if next == nil || r.idleJumps == idleJumpLimit {
		return false
	}
	r.idleJumps++
	r.now = next.when
	return true
}
