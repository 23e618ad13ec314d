package executor

import "time"

// sampler numbers the tasks, tells when they come in a burst, and picks those whose times
// are measured: all of them, except in a burst.
type sampler struct {
	epoch      time.Time // never changes
	samplesAll bool      // never changes; there is then no burst
	inBurst    bool
	number     uint32        // of the latest task
	last       time.Duration // when the latest sampled task came
	streak     int           // how many sampled tasks in a row came quickly
}

func (s *sampler) now() time.Duration { return time.Since(s.epoch) }

// sample has t measured, on behalf of weight tasks.
func (s *sampler) sample(t *Task, weight uint8) { t.since, t.weight = s.now(), weight }

// stamp numbers t, and samples it if that is due.
func (s *sampler) stamp(t *Task) {
	t.number, t.weight = s.number+1, 0
	if s.inBurst {
		if t.number%burstSample == 0 {
			s.sample(t, burstSample)
		}
		s.count(t)
		return
	}
	s.number++
	s.sample(t, 1)
	if s.streak++; t.since-s.last >= burstGap {
		s.streak = 0
	}
	s.last, s.inBurst = t.since, s.streak >= burstLength && !s.samplesAll
}

// count counts a task of a burst, which may be nil if it is not sampled. A slow
// sample ends the burst. That may be only a pause, so one quick task restarts it.
func (s *sampler) count(t *Task) {
	if s.number++; t != nil && t.weight != 0 {
		s.last, s.inBurst = t.since, t.since-s.last < burstSample*burstGap
	}
}

// skip counts n uses of parked leases. It stops short of the next one to be sampled.
func (s *sampler) skip(n uint32) { s.number += min(n, burstSample-1-s.number%burstSample) }
