// Package prom exports the counters of Magpie's pools and scheduler to Prometheus.
//
// It is a module of its own, so that only its users depend on the Prometheus
// client. A collector of counters reads a snapshot at each scrape, and costs
// nothing between. [Histograms] hears of each task instead.
package prom

import (
	"cmp"

	"github.com/prometheus/client_golang/prometheus"

	magpie "github.com/magpie/magpie/runtime"
	"github.com/magpie/magpie/runtime/blocking"
	"github.com/magpie/magpie/runtime/compute"
	"github.com/magpie/magpie/runtime/schedule"
)

// Runtime collects the metrics of everything that rt owns. To register several
// runtimes, give each a label with [prometheus.WrapRegistererWith].
func Runtime(rt *magpie.Runtime) prometheus.Collector {
	parts := []prometheus.Collector{Compute(rt.Compute()), Scheduler(rt.Scheduler())}
	for name := range rt.Stats().Blocking {
		parts = append(parts, Blocking(rt.Blocking(name)))
	}
	return prometheus.CollectorFunc(func(metrics chan<- prometheus.Metric) {
		for _, part := range parts {
			part.Collect(metrics)
		}
	})
}

// Blocking collects the magpie_pool_* metrics of p, labelled with its name.
func Blocking(p *blocking.Pool) prometheus.Collector {
	return prometheus.CollectorFunc(func(metrics chan<- prometheus.Metric) {
		sink{metrics, "pool", prometheus.Labels{"kind": "blocking", "pool": p.Name()}}.tasks(p.Stats())
	})
}

// Compute collects the magpie_compute_* metrics of p, and the magpie_pool_*
// metrics of its Async jobs and continuations.
func Compute(p *compute.Pool) prometheus.Collector {
	name := cmp.Or(p.Name(), "compute")
	return prometheus.CollectorFunc(func(metrics chan<- prometheus.Metric) {
		sink{metrics, "pool", prometheus.Labels{"kind": "compute", "pool": name}}.tasks(p.AsyncStats())
		out, s := sink{metrics, "compute", prometheus.Labels{"pool": name}}, p.Stats()
		out.counter("jobs", "Fork/join jobs started.", float64(s.Jobs))
		out.counter("forks", "Tasks published for other workers to steal.", float64(s.Forks))
		out.counter("steals", "Tasks that another worker took.", float64(s.Steals))
		out.counter("failed_steals", "Attempts to steal that found nothing or lost a race.", float64(s.FailedSteals))
		out.counter("parks", "Times that a worker ran out of work.", float64(s.Parks))
	})
}

// Scheduler collects the magpie_scheduler_* metrics of s.
func Scheduler(s *schedule.Scheduler) prometheus.Collector {
	return prometheus.CollectorFunc(func(metrics chan<- prometheus.Metric) {
		out, stats := sink{metrics, "scheduler", nil}, s.Stats()
		out.gauge("entries", "Tasks that are waiting for their time, or running.", stats.Entries)
		out.counter("runs", "Runs that started and have ended.", float64(stats.Runs))
		out.counter("failures", "Runs that failed, or that their pool refused or dropped.", float64(stats.Failures))
		out.counter("skipped", "Fixed-rate starts that fell during the previous run.", float64(stats.Skipped))
	})
}

// sink sends the metrics of one subsystem.
type sink struct {
	metrics   chan<- prometheus.Metric
	subsystem string
	labels    prometheus.Labels
}

func (out sink) tasks(s blocking.Stats) {
	out.gauge("max_workers", "The limit on tasks that run at once.", s.MaxWorkers)
	out.gauge("max_queued", "The limit on queued tasks.", s.MaxQueued)
	out.gauge("workers", "Worker goroutines, busy or idle.", s.Workers)
	out.gauge("active", "Tasks that hold a place.", s.Active)
	out.gauge("in_place", "Tasks that share a place or run on their submitter.", s.InPlace)
	out.gauge("queued", "Tasks in the queue.", s.Queued)
	out.gauge("waiting", "Submissions that wait for room.", s.Waiting)
	out.counter("submitted", "Submissions accepted.", float64(s.Submitted))
	out.counter("rejected", "Submissions refused.", float64(s.Rejected))
	out.counter("completed", "Tasks that ran without an error.", float64(s.Completed))
	out.counter("failed", "Tasks that returned an error, panicked or called Goexit.", float64(s.Failed))
	out.counter("dropped", "Tasks discarded by a drop policy.", float64(s.Dropped))
	out.counter("expired", "Tasks cancelled or timed out before they started.", float64(s.Expired))
	out.counter("handed_back", "Tasks that a shutdown returned unstarted.", float64(s.HandedBack))
	out.counter("queue_seconds", "Time that ended tasks spent queued; sampled at high rates.", s.QueueSeconds)
	out.counter("run_seconds", "Time that ended tasks spent running; sampled at high rates.", s.RunSeconds)
}

func (out sink) gauge(name, help string, value int) {
	out.send(name, help, prometheus.GaugeValue, float64(value))
}

func (out sink) counter(name, help string, value float64) {
	out.send(name+"_total", help, prometheus.CounterValue, value)
}

func (out sink) send(name, help string, kind prometheus.ValueType, value float64) {
	desc := prometheus.NewDesc(prometheus.BuildFQName("magpie", out.subsystem, name), help, nil, out.labels)
	metric, err := prometheus.NewConstMetric(desc, kind, value)
	if err != nil {
		metric = prometheus.NewInvalidMetric(desc, err) // a name that is not UTF-8 fails Register
	}
	out.metrics <- metric
}
