package sched

import (
	"cmp"

	"github.com/magpie/magpie/internal/sched/trace"
)

// Options is all that the options of one call have said. A zero field was not given.
type Options struct {
	Pool      *Pool   // nil is the default pool
	In        *Worker // the call is part of this worker's job, whatever Pool and Recorder say
	Recorder  *trace.Recorder
	Limit     int // the most workers on the call
	Grain     int
	Window    int
	Unordered bool
	KeepGoing bool
}

// Option carries Options inside forkjoin.Option, which embeds it. Magpie's
// packages can read it with [Merged], and users cannot.
type Option struct{ options Options }

// NewOption returns an Option that says o.
func NewOption(o Options) Option { return Option{o} }

func (o Option) unwrap() Options { return o.options }

// Merged combines a call's options. A later one overrides an earlier one of its kind.
func Merged[O interface{ unwrap() Options }](opts []O) (all Options) {
	for i := range opts {
		o := opts[i].unwrap()
		all = Options{
			Pool:      cmp.Or(o.Pool, all.Pool),
			In:        cmp.Or(o.In, all.In),
			Recorder:  cmp.Or(o.Recorder, all.Recorder),
			Limit:     cmp.Or(o.Limit, all.Limit),
			Grain:     cmp.Or(o.Grain, all.Grain),
			Window:    cmp.Or(o.Window, all.Window),
			Unordered: o.Unordered || all.Unordered,
			KeepGoing: o.KeepGoing || all.KeepGoing,
		}
	}
	return all
}
