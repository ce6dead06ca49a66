package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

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
	layout, err := s.matchApplication(ctx, st)
	if err != nil {
		return nil, layout, err
	}
	first, last, err := s.pool(layout)
	if err != nil {
		return nil, layout, err
	}
	opts := append(s.namespaceOptions(), assigner.WithLayout(layout), assigner.WithDatacenter(s.datacenter))
	if s.workers != "" { // Otherwise the generator takes the saved range.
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

// matchApplication is findLayout for a command that takes a worker. It refuses a default
// that may differ from the application's setting.
func (s *settings) matchApplication(ctx context.Context, st *store.Store) (layout snowflake.Layout, err error) {
	if layout, err = s.layout.parse(); err != nil || s.layout.given() && s.workers != "" {
		return layout, err
	}
	var roster assigner.Roster
	if st != nil {
		if roster, err = st.Roster(ctx, s.namespaceOptions()...); err != nil {
			return layout, err
		}
	}
	switch {
	case s.layout.given():
	case roster.Layout != snowflake.Layout{}:
		layout = roster.Layout
	case !s.forLeaf && s.segmentFormat.value != "tinyid": // Their clients have no layout of Firn's to match.
		err = s.mayPinDefaults(ctx, st)
	}
	if err == nil && s.workers == "" {
		err = s.mayUseSavedWorkers(roster)
	}
	return layout, err
}

func (s *settings) mayPinDefaults(ctx context.Context, st *store.Store) error {
	if st != nil && st.DB != nil {
		if shared, err := st.HasOtherTables(ctx); err != nil || !shared {
			return err
		}
	}
	return fmt.Errorf("no layout was found for namespace %q, and the first one is saved for good; "+
		"pass the application's --layout, such as twitter or javascript-safe, and its --workers if it uses only some", s.namespace)
}

func (s *settings) mayUseSavedWorkers(roster assigner.Roster) error {
	if limited := roster.FirstWorker > 0 || roster.LastWorker < 1<<roster.Layout.WorkerBits-1; s.forLeaf && !limited {
		return errors.New("a running Leaf may be using any worker; pass --workers with a range that it does not use, " +
			"such as 512-1023, or 0-1023 if no Leaf issues snowflakes")
	}
	// The processes that run now know the range best, or else the one that ran last.
	owners := slices.DeleteFunc(roster.Workers, func(w assigner.Worker) bool { return w.State == assigner.Permanent || w.Datacenter != s.datacenter })
	slices.SortFunc(owners, func(a, b assigner.Worker) int { return b.Claimed.Compare(a.Claimed) })
	running := slices.DeleteFunc(slices.Clone(owners), func(w assigner.Worker) bool { return w.State != assigner.Held })
	if len(running) == 0 {
		running = owners[:min(len(owners), 1)]
	}
	for _, w := range running {
		if w.OwnRange != "" {
			return fmt.Errorf("process %d on %q kept to workers %s, so other generators may be using the rest of the saved %d-%d; pass --workers",
				w.PID, w.Host, w.OwnRange, roster.FirstWorker, roster.LastWorker)
		}
	}
	return nil
}
