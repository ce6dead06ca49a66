package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/cmd/firn/internal/store"
	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/snowflake"
)

// settings are the flags that several commands share.
type settings struct {
	store string
	json  bool

	namespace, workerTable string
	layout                 layoutFlags
	datacenter             int
	workers                string
	lease, maxSkew         time.Duration
	forLeaf                bool // the IDs are for Leaf's clients

	segmentStore, segmentTable string
	segmentFormat              choice
}

func (s *settings) addFlags(root *cobra.Command) {
	// The environment is read later: as a default it would be shown in the help.
	root.PersistentFlags().StringVar(&s.store, "store", "", "the store's `URL` (default $FIRN_STORE)")
	root.PersistentFlags().BoolVar(&s.json, "json", false, "print JSON")
}

func (s *settings) addNamespaceFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.namespace, "namespace", "default", "the `NAME` of the pool of workers")
	s.addWorkerTableFlag(cmd)
}

func (s *settings) addWorkerTableFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.workerTable, "worker-table", "", "the SQL `TABLE` of workers (default firn_workers)")
}

// addPoolFlags adds the flags that say which IDs a generator may issue.
func (s *settings) addPoolFlags(cmd *cobra.Command) {
	s.addNamespaceFlags(cmd)
	s.layout.addFlags(cmd)
	cmd.Flags().IntVar(&s.datacenter, "datacenter", 0, "the datacenter `N`, if the layout has bits for one")
	cmd.Flags().StringVar(&s.workers, "workers", "", "the workers `FIRST-LAST` that Firn may lease (default the saved range, or all)")
}

func (s *settings) addLeaseFlags(cmd *cobra.Command) {
	s.addPoolFlags(cmd)
	cmd.Flags().DurationVar(&s.lease, "lease", 0, "how long a worker stays taken after a crash (default 30s; on Nacos, 5m)")
	cmd.Flags().DurationVar(&s.maxSkew, "max-skew", 0, "how far the store's clock may be from this host's (default 5m)")
}

func (s *settings) addSegmentTableFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.segmentTable, "segment-table", "", "the SQL `TABLE` of counters (default firn_segments, leaf_alloc or tiny_id_info)")
}

func (s *settings) addSegmentFlags(cmd *cobra.Command) {
	s.addSegmentTableFlag(cmd)
	cmd.Flags().StringVar(&s.segmentStore, "segment-store", "", "the `URL` of the counters' store (default $FIRN_SEGMENT_STORE, or the store)")
	s.segmentFormat.addFlag(cmd, "segment-format", "whose table the counters are in (default firn)", "firn", "leaf", "tinyid")
}

func (s *settings) storeURL() string {
	return strings.TrimSpace(cmp.Or(s.store, os.Getenv("FIRN_STORE")))
}

func (s *settings) segmentURL() string {
	return strings.TrimSpace(cmp.Or(s.segmentStore, os.Getenv("FIRN_SEGMENT_STORE"), s.storeURL()))
}

func open(ctx context.Context, url string, access store.Access) (*store.Store, error) {
	if url == "" {
		return nil, errors.New(`no store is named; set --store or FIRN_STORE to a URL such as sqlite:ids.db (see "firn --help")`)
	}
	address, err := store.Parse(url)
	if err != nil {
		return nil, err
	}
	stderr.Hide(address)
	return store.Open(ctx, address, access)
}

func (s *settings) tableOptions() []assigner.Option {
	if s.workerTable == "" {
		return nil
	}
	return []assigner.Option{assigner.WithTable(s.workerTable)}
}

func (s *settings) namespaceOptions() []assigner.Option {
	return append(s.tableOptions(), assigner.WithNamespace(s.namespace))
}

// findLayout returns the layout in the flags, else the one saved in st, which may be
// nil, else the default.
func (s *settings) findLayout(ctx context.Context, st *store.Store) (snowflake.Layout, error) {
	if s.layout.given() || st == nil {
		return s.layout.parse()
	}
	roster, err := st.Roster(ctx, s.namespaceOptions()...)
	return cmp.Or(roster.Layout, snowflake.Twitter()), err
}

// readLayout is findLayout for a command that needs a store for nothing else.
func (s *settings) readLayout(ctx context.Context) (snowflake.Layout, error) {
	st, err := s.openForLayout(ctx)
	if err != nil {
		return snowflake.Layout{}, err
	}
	defer st.Close()
	return s.findLayout(ctx, st)
}

// openForLayout returns nil if the flags give the layout, or name no store.
func (s *settings) openForLayout(ctx context.Context) (*store.Store, error) {
	if s.layout.given() || s.storeURL() == "" {
		return nil, nil
	}
	st, err := open(ctx, s.storeURL(), store.Read)
	if err != nil {
		return nil, fmt.Errorf("%w (with --layout, no store is needed)", err)
	}
	return st, nil
}

var workerRange = regexp.MustCompile(`^\s*(\d{1,9})\s*(?:-\s*(\d{1,9})\s*)?$`)

// pool returns the workers in the flags, or else all of them.
func (s *settings) pool(layout snowflake.Layout) (first, last int, err error) {
	count := 1 << layout.WorkerBits
	if s.datacenter < 0 || s.datacenter >= 1<<layout.DatacenterBits {
		return 0, 0, fmt.Errorf("--datacenter %d is outside the layout's 0 to %d", s.datacenter, 1<<layout.DatacenterBits-1)
	}
	if s.workers == "" {
		return 0, count - 1, nil
	}
	if match := workerRange.FindStringSubmatch(s.workers); match != nil {
		first, _ = strconv.Atoi(match[1])
		last, _ = strconv.Atoi(cmp.Or(match[2], match[1]))
		if first <= last && last < count {
			return first, last, nil
		}
	}
	return 0, 0, fmt.Errorf("--workers %q is not a range within 0-%d", s.workers, count-1)
}

func (s *settings) segmentOptions() (opts []segment.Option) {
	switch s.segmentFormat.value {
	case "leaf":
		opts = append(opts, segment.WithLeafTable())
	case "tinyid":
		opts = append(opts, segment.WithTinyIDTable())
	}
	if s.segmentTable != "" {
		opts = append(opts, segment.WithTable(s.segmentTable))
	}
	return opts
}

// withCounters opens the counters' store for as long as f runs.
func (s *settings) withCounters(ctx context.Context, access store.Access, f func(segment.Store) error) error {
	st, err := open(ctx, s.segmentURL(), access)
	if err != nil {
		return err
	}
	defer st.Close()
	counters, err := st.Counters(s.segmentOptions()...)
	if err != nil {
		return err
	}
	return f(counters)
}
