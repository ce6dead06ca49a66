// Package service serves IDs over HTTP, in its own API and in Leaf's and TinyID's.
package service

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/snowflake"
)

// Limits on a request.
const (
	maxBatch    = 100_000
	maxInFlight = 10 * maxBatch // for all requests together; an ID takes about 30 bytes
	smallBatch  = 100           // is not counted, so that large batches cannot starve it
	maxHeader   = 16 << 10
	maxForm     = 4 << 10

	readTimeout  = 10 * time.Second
	writeTimeout = 15 * time.Second // less than drainTimeout, so that no client holds up a stop
	idleTimeout  = 2 * time.Minute
	drainTimeout = 20 * time.Second
)

// Config is what a service serves, and to whom.
type Config struct {
	Snowflakes *assigner.Generator
	Layout     snowflake.Layout

	// Counters is nil if there are none. Step is zero for each counter's default.
	Counters segment.Store
	Step     int64

	// Tokens is nil if no request needs one. OpenLeaf exempts Leaf's endpoints.
	Tokens   *Tokens
	OpenLeaf bool

	// MaxConnections is lowered if the process may not open that many files.
	MaxConnections int

	Log *slog.Logger
}

type service struct {
	Config
	counters *counters
	metrics  *metrics

	connections *limitedListener
	inFlight    *semaphore.Weighted // the IDs in answers that are not yet written
	listing     singleflight.Group  // of the store's counters, for the status page
}

// Serve answers requests on l until ctx ends, and then lets those in flight finish.
// The caller closes cfg.Snowflakes afterwards.
func Serve(ctx context.Context, l net.Listener, cfg Config) error {
	s := &service{Config: cfg, counters: newCounters(cfg), inFlight: semaphore.NewWeighted(maxInFlight)}
	s.connections = limitConnections(l, cfg.MaxConnections)
	s.metrics = newMetrics(cfg.Snowflakes, s.counters)
	defer s.counters.close()

	server := &http.Server{
		Handler:        s.routes(),
		MaxHeaderBytes: maxHeader,
		ReadTimeout:    readTimeout,
		WriteTimeout:   writeTimeout,
		IdleTimeout:    idleTimeout,
		ConnState:      s.connections.track,
		ErrorLog:       slog.NewLogLogger(cfg.Log.Handler(), slog.LevelWarn),
	}
	stopped := make(chan error, 1)
	go func() { stopped <- server.Serve(s.connections) }()
	select {
	case err := <-stopped:
		return err
	case <-ctx.Done():
	}

	cfg.Log.Info("draining")
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if err := server.Shutdown(drain); err != nil {
		return errors.Join(fmt.Errorf("requests were still running after %v: %w", drainTimeout, err), server.Close())
	}
	return nil
}

func (s *service) routes() http.Handler {
	mux := http.NewServeMux()
	for _, e := range []endpoint{
		{"/v1/ids", s.nativeIDs, nativeRefusal},
		{"/api/snowflake/get/{key}", s.leafSnowflake, leafRefusal},
		{"/api/segment/get/{key}", s.leafSegment, leafRefusal},
		{"/decodeSnowflakeId", s.leafDecode, leafRefusal},
		{"/tinyid/id/nextId", s.tinyIDs, tinyRefusal},
		{"/tinyid/id/nextIdSimple", s.tinyIDsSimple, tinySimpleRefusal},
		{"/tinyid/id/nextSegmentId", s.tinyRange, tinyRefusal},
		{"/tinyid/id/nextSegmentIdSimple", s.tinyRangeSimple, tinySimpleRefusal},
		{"GET /cache", s.cachePage, plainRefusal},
		{"GET /db", s.dbPage, plainRefusal},
	} {
		mux.Handle(e.path, s.handler(e))
	}
	mux.Handle("GET /metrics", s.metrics.handler())
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	mux.HandleFunc("GET /readyz", s.ready)
	return mux
}

// ready fails only when no snowflake can be had, or no ID from any open counter. An outage
// of the store would otherwise take every instance out of service while each has a reserve.
func (s *service) ready(w http.ResponseWriter, _ *http.Request) {
	switch status := s.Snowflakes.Status(); {
	case !status.Healthy && status.Reserve == 0:
		http.Error(w, "no lease", http.StatusServiceUnavailable)
	case s.counters.stalled():
		http.Error(w, "no counter has IDs", http.StatusServiceUnavailable)
	case !status.Healthy || s.counters.degraded() > 0:
		_, _ = io.WriteString(w, "degraded\n")
	default:
		_, _ = io.WriteString(w, "ok\n")
	}
}
