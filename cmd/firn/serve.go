package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/firnid/firn/cmd/firn/internal/service"
	"github.com/firnid/firn/cmd/firn/internal/store"
	"github.com/firnid/firn/internal/sqldb"
	"github.com/firnid/firn/segment"
)

type server struct {
	*settings
	cfg               service.Config
	listen, tokenFile string
	tokenRefresh      time.Duration
}

func serveCommand(s *settings) *cobra.Command {
	v := server{settings: s}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve IDs over HTTP, also to Leaf's and TinyID's clients",
		Long: `Serve IDs over HTTP: at /v1/ids, and at Leaf's and TinyID's paths.

It listens once it holds a lease. Beyond loopback it needs a token, from FIRN_TOKEN,
--token-file or TinyID's table, or else --open-leaf. SIGTERM drains it and frees the worker.`,
		Example: `  firn serve
  curl 'localhost:8080/v1/ids?count=3'

  firn serve --listen :8080 --token-file tokens.txt
  firn serve --listen :8080 --segment-format leaf --open-leaf --workers 512-1023
  firn serve --listen :9999 --segment-format tinyid`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if v.json {
				slog.SetDefault(slog.New(slog.NewJSONHandler(stderr, nil)))
			}
			v.cfg.Log = slog.Default()
			return v.run(untilSignal(cmd))
		},
	}
	cmd.Flags().StringVar(&v.listen, "listen", "127.0.0.1:8080", "the `ADDR` to listen on")
	cmd.Flags().StringVar(&v.tokenFile, "token-file", "", "a `FILE` with a TOKEN, or a TOKEN and a COUNTER, on each line")
	cmd.Flags().DurationVar(&v.tokenRefresh, "token-refresh", time.Minute, "how often to read TinyID's table of tokens")
	cmd.Flags().BoolVar(&v.cfg.OpenLeaf, "open-leaf", false, "let anyone get IDs from any source at Leaf's paths, with no token")
	cmd.Flags().Int64Var(&v.cfg.Step, "step", 0, "the IDs in a counter's range (default 1000, or the step in Leaf's or TinyID's row)")
	cmd.Flags().IntVar(&v.cfg.MaxConnections, "max-connections", 1000, "answer 503 past `N` open connections")
	s.addLeaseFlags(cmd)
	s.addSegmentFlags(cmd)
	return cmd
}

func (v *server) run(ctx context.Context) (err error) {
	if v.cfg.Step < 0 || v.cfg.Step > 1<<30 || v.tokenRefresh <= 0 || v.cfg.MaxConnections <= 0 {
		return fmt.Errorf("--step must be at most %d, and it, --token-refresh and --max-connections positive", 1<<30)
	}
	addr, err := net.ResolveTCPAddr("tcp", strings.TrimSpace(v.listen))
	if err != nil {
		return fmt.Errorf("--listen takes HOST:PORT or :PORT: %w", err)
	}
	if v.cfg.Tokens, err = v.tokens(addr); err != nil {
		return err
	}

	leases, err := open(ctx, v.storeURL(), store.Create)
	if err != nil {
		return err
	}
	defer leases.Close()
	counters := leases
	if v.segmentURL() != v.storeURL() {
		if counters, err = open(ctx, v.segmentURL(), store.Write); err != nil {
			return err
		}
		defer counters.Close()
	}
	if err := v.attachCounters(ctx, counters); err != nil {
		return err
	}

	v.forLeaf = v.cfg.OpenLeaf || v.segmentFormat.value == "leaf"
	if v.cfg.Snowflakes, v.cfg.Layout, err = v.leaseWorker(ctx, leases); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, v.cfg.Snowflakes.Close()) }()
	listener, err := net.ListenTCP("tcp", addr)
	if err != nil {
		return err
	}
	v.cfg.Log.Info("listening", "addr", listener.Addr().String(), "worker", v.cfg.Snowflakes.Status().Worker)
	return service.Serve(ctx, listener, v.cfg)
}

// tokens returns nil, which admits everybody, only on loopback.
func (v *server) tokens(addr *net.TCPAddr) (*service.Tokens, error) {
	tokens := new(service.Tokens)
	token := strings.TrimSpace(os.Getenv("FIRN_TOKEN"))
	if token == "" && v.tokenFile == "" && v.segmentFormat.value != "tinyid" {
		if addr.IP.IsLoopback() {
			return nil, nil
		}
		if !v.cfg.OpenLeaf {
			return nil, fmt.Errorf("other hosts could reach %q; set FIRN_TOKEN or --token-file, or for Leaf's clients --open-leaf", v.listen)
		}
	}
	if token != "" {
		if err := tokens.Add(token, ""); err != nil {
			return nil, fmt.Errorf("FIRN_TOKEN: %w", err)
		}
	}
	if v.tokenFile != "" {
		file, err := os.Open(v.tokenFile)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		if err := tokens.Read(asText(file)); err != nil {
			return nil, fmt.Errorf("%s: %w", v.tokenFile, err)
		}
	}
	return tokens, nil
}

// attachCounters finds a wrong table at the start, not at the first request.
func (v *server) attachCounters(ctx context.Context, st *store.Store) (err error) {
	opts := v.segmentOptions()
	v.cfg.Counters, err = st.Counters(opts...)
	if errors.Is(err, store.ErrNoCounters) && len(opts) == 0 && v.segmentURL() == v.storeURL() {
		return nil // The service has only snowflakes.
	}
	if format := v.segmentFormat.value; err != nil || format != "leaf" && format != "tinyid" {
		return err
	}
	if err := needCounters(ctx, v.cfg.Counters, v.segmentFormat.value); err != nil || v.segmentFormat.value == "leaf" {
		return err
	}
	db, err := sqldb.Open(ctx, st.DB, st.Dialect)
	if err != nil {
		return err
	}
	return v.cfg.Tokens.FollowTinyID(ctx, db, v.tokenRefresh, v.cfg.Log)
}

func needCounters(ctx context.Context, st segment.Store, format string) error {
	counters, err := st.List(ctx)
	if err == nil && len(counters) == 0 {
		return fmt.Errorf("the table for --segment-format %s is missing or empty; check --segment-store and --segment-table", format)
	}
	return err
}
