package main

import (
	"context"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/cmd/firn/internal/store"
	"github.com/firnid/firn/snowflake"
)

// leaseWorker opens a generator of snowflakes as the flags say.
func (s *settings) leaseWorker(ctx context.Context, st *store.Store) (*assigner.Generator, snowflake.Layout, error) {
	opts, layout, err := s.leaseOptions(ctx, st)
	if err != nil {
		return nil, layout, err
	}
	g, err := st.Lease(ctx, opts...)
	return g, layout, err
}

// leaseOptions returns the options for taking a worker, and their layout. st may be nil.
func (s *settings) leaseOptions(ctx context.Context, st *store.Store) ([]assigner.Option, snowflake.Layout, error) {
	layout, err := s.findLayout(ctx, st)
	if err != nil {
		return nil, layout, err
	}
	first, last, err := s.pool(layout)
	if err != nil {
		return nil, layout, err
	}
	opts := append(s.namespaceOptions(), assigner.WithLayout(layout), assigner.WithDatacenter(s.datacenter))
	if s.workers != "" { // Otherwise the generator takes the pinned range.
		opts = append(opts, assigner.WithWorkers(first, last))
	}
	if s.lease != 0 {
		opts = append(opts, assigner.WithLease(s.lease))
	}
	if s.maxSkew != 0 {
		opts = append(opts, assigner.WithMaxSkew(s.maxSkew))
	}
	return opts, layout, nil
}
