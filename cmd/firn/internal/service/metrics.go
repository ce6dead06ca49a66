package service

import (
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/firnid/firn/assigner"
)

// metrics has no label that a request can choose, so the number of series is fixed.
type metrics struct {
	registry             *prometheus.Registry
	requests             *prometheus.CounterVec
	durations            *prometheus.HistogramVec
	snowflakes, segments prometheus.Counter
}

func newMetrics(ids *assigner.Generator, counters *counters) *metrics {
	m := &metrics{registry: prometheus.NewRegistry()}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(m.registry)

	m.requests = with.NewCounterVec(prometheus.CounterOpts{
		Name: "firn_requests_total", Help: "Requests, by the status that /v1/ids would give their outcome.",
	}, []string{"endpoint", "code"})
	m.durations = with.NewHistogramVec(prometheus.HistogramOpts{
		Name: "firn_request_duration_seconds", Help: "Time to answer a request.", Buckets: prometheus.ExponentialBuckets(0.0001, 10, 6),
	}, []string{"endpoint"})
	issued := with.NewCounterVec(prometheus.CounterOpts{Name: "firn_ids_total", Help: "IDs issued."}, []string{"source"})
	m.snowflakes, m.segments = issued.WithLabelValues("snowflake"), issued.WithLabelValues("segment")

	gauge := func(name, help string, value func() float64) {
		with.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, value)
	}
	gauge("firn_lease_healthy", "1 if snowflakes are issued at once with current timestamps.", func() float64 {
		if ids.Status().Healthy {
			return 1
		}
		return 0
	})
	gauge("firn_lease_worker", "The leased worker, or -1.", func() float64 { return float64(ids.Status().Worker) })
	gauge("firn_lease_reserve_ids", "Snowflakes left if the store stays away.", func() float64 { return float64(ids.Status().Reserve) })
	gauge("firn_lease_failures", "Failed renewals since the last success.", func() float64 { return float64(ids.Status().Failures) })
	gauge("firn_clock_offset_seconds", "How far the time in IDs is ahead of the host's.", func() float64 { return ids.Status().ClockOffset.Seconds() })
	gauge("firn_counters_degraded", "Counters whose last fetch failed.", func() float64 { return float64(counters.degraded()) })
	return m
}

func (m *metrics) handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4})
}

// observer looks an endpoint's usual series up once, not for each request.
func (m *metrics) observer(endpoint string) func(status int, took time.Duration) {
	succeeded, duration := m.requests.WithLabelValues(endpoint, "200"), m.durations.WithLabelValues(endpoint)
	return func(status int, took time.Duration) {
		duration.Observe(took.Seconds())
		if status == http.StatusOK {
			succeeded.Inc()
		} else {
			m.requests.WithLabelValues(endpoint, strconv.Itoa(status)).Inc()
		}
	}
}

func (m *metrics) issued(counter string, n int64) {
	if counter == "" {
		m.snowflakes.Add(float64(n))
	} else {
		m.segments.Add(float64(n))
	}
}
