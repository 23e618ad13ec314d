package prom

import (
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/magpie/magpie/runtime/blocking"
)

// MaxTaskLabels is how many task labels get series of their own in one
// [Histograms]. Later ones share the label "other", so labels that are made from
// requests cannot use up memory.
const MaxTaskLabels = 100

// Histograms collects how long tasks were queued and how long they ran, as
// magpie_pool_task_queue_seconds and magpie_pool_task_run_seconds. Their labels are
// pool, task (the [blocking.Label]) and outcome: "completed", "failed" or "unstarted".
//
// Register it once, and give its Observe to [blocking.Observer] for each pool.
type Histograms struct {
	queued, ran *prometheus.HistogramVec

	mu     sync.Mutex
	labels map[string]bool
}

// NewHistograms returns histograms whose buckets have the given upper bounds, in
// seconds and in increasing order. By default they double from 0.1 ms to 52 s.
func NewHistograms(buckets ...float64) *Histograms {
	if len(buckets) == 0 {
		buckets = prometheus.ExponentialBuckets(100e-6, 2, 20)
	}
	prometheus.NewHistogram(prometheus.HistogramOpts{Buckets: buckets}) // bad buckets panic here, not in a task
	histogram := func(name, help string) *prometheus.HistogramVec {
		opts := prometheus.HistogramOpts{Namespace: "magpie", Subsystem: "pool", Name: name, Help: help, Buckets: buckets}
		return prometheus.NewHistogramVec(opts, []string{"pool", "task", "outcome"})
	}
	return &Histograms{
		queued: histogram("task_queue_seconds", "Time from a task's submission until it started, or was given up."),
		ran:    histogram("task_run_seconds", "Time from a task's start to its end."),
		labels: map[string]bool{},
	}
}

// Observe records one task. It is safe for concurrent use.
func (h *Histograms) Observe(o blocking.Observation) {
	outcome := "completed"
	if !o.Started {
		outcome = "unstarted"
	} else if o.Err != nil {
		outcome = "failed"
	}
	pool, task := strings.ToValidUTF8(o.Pool, "\uFFFD"), h.taskLabel(strings.ToValidUTF8(o.Label, "\uFFFD"))
	h.queued.WithLabelValues(pool, task, outcome).Observe(o.Queued.Seconds())
	if o.Started {
		h.ran.WithLabelValues(pool, task, outcome).Observe(o.Ran.Seconds())
	}
}

func (h *Histograms) taskLabel(label string) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.labels[label] && len(h.labels) == MaxTaskLabels {
		return "other"
	}
	h.labels[label] = true
	return label
}

// Describe implements [prometheus.Collector].
func (h *Histograms) Describe(descs chan<- *prometheus.Desc) {
	h.queued.Describe(descs)
	h.ran.Describe(descs)
}

// Collect implements [prometheus.Collector].
func (h *Histograms) Collect(metrics chan<- prometheus.Metric) {
	h.queued.Collect(metrics)
	h.ran.Collect(metrics)
}
