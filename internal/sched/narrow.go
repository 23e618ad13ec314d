package sched

import "context"

// A call with both In and Limit runs as a narrower job inside the job of In. It
// starts on that worker's goroutine and place, and borrows its other places from the pool.
// Those count as guests of the outer job, so that a Limit on that covers them too.
//
// The fields are written under the job's lock, which is taken before an outer job's.
type nesting struct {
	outer      *job
	holdsPlace bool // its own place is one of outer's; it is not if the caller is inside Block
	gavePlace  bool // all its workers are blocked, so it has given that place back
	asGuests   int  // how many of outer's guests are its workers
	guests     int  // workers of the jobs inside it, beyond the first of each
}

// enterNarrower runs f with at most limit workers, as part of in's call.
func enterNarrower(in *Worker, limit int, f func(*Worker)) {
	cfg := Config{Options: Options{Pool: in.job.pool, Limit: limit}, OnBlock: in.job.onBlock}
	if s := in.job.session; s != nil {
		cfg.Recorder = s.Recorder
	}
	w := startJob(context.WithoutCancel(in.call.ctx), &cfg)
	w.job.nesting = nesting{outer: in.job, holdsPlace: !in.blocked}
	defer w.job.finish()
	defer w.switchCall(w.switchCall(in.call))
	f(w)
}

// room returns how many more workers j's own limit allows.
func (j *job) room() int { return j.width - j.active - j.guests }

// allowedByOuter returns how many of n more workers the outer jobs allow, and counts them as
// guests there. settleOuter corrects that if some do not start.
func (j *job) allowedByOuter(n int) int {
	outer := j.outer
	if outer == nil || n == 0 {
		return n
	}
	own := 0 // the job's first worker is not a guest
	if j.active == 0 {
		own = 1
	}
	outer.mu.Lock()
	defer outer.mu.Unlock()
	more := outer.allowedByOuter(min(n-own, max(0, outer.room())))
	outer.guests += more
	j.asGuests += more
	return own + more
}

// settleOuter brings the outer job's counts up to date with j's.
func (j *job) settleOuter() {
	guests, idle := max(0, j.active-1)+j.guests, j.active == 0 && j.holdsPlace && !j.ended.Load()
	outer := j.outer
	if outer == nil || guests == j.asGuests && idle == j.gavePlace {
		return
	}
	outer.mu.Lock()
	wanted := 0
	if outer.room() <= 0 || idle && !j.gavePlace { // nobody has been looking for its waiting work
		wanted = 1
	}
	outer.guests += guests - j.asGuests
	if idle && !j.gavePlace {
		outer.active--
		outer.blocked++
	} else if !idle && j.gavePlace {
		outer.blocked--
		outer.seize(1)
	}
	j.asGuests, j.gavePlace = guests, idle
	helpers := outer.staff(wanted)
	outer.mu.Unlock()
	outer.startHelpers(helpers)
}
