package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/firnid/firn/cmd/firn/internal/store"
	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/sqltype"
)

type issuer struct {
	*settings
	count   int64
	segment string
	prefix  string
	base58  bool
}

const maxPrefix = 64

func newCommand(s *settings) *cobra.Command {
	n := issuer{settings: s}
	cmd := &cobra.Command{
		Use:   "new",
		Short: "Print new IDs, one a line",
		Long:  `Print new IDs, one a line: snowflakes from a leased worker, or numbers from a counter.`,
		Example: `  firn new
  firn new -n 1000000 > ids.txt
  firn new --segment orders -n 10
  firn new --segment invoices --prefix INV-`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if n.count < 0 {
				return fmt.Errorf("-n %d is negative", n.count)
			}
			if len(n.prefix) > maxPrefix || strconv.Quote(n.prefix) != `"`+n.prefix+`"` {
				return fmt.Errorf(`--prefix %.80q is not at most %d bytes of printable text without " and \`, n.prefix, maxPrefix)
			}
			ctx, run := untilSignal(cmd), n.fromWorker
			if cmd.Flags().Changed("segment") {
				run = n.fromCounter
			} else if n.segmentStore != "" || len(n.segmentOptions()) > 0 {
				return errors.New("name the counter with --segment")
			}
			err := run(ctx)
			if errors.Is(err, context.Canceled) {
				return errInterrupted
			}
			return err
		},
	}
	cmd.Flags().Int64VarP(&n.count, "count", "n", 1, "how many IDs to print")
	cmd.Flags().StringVar(&n.segment, "segment", "", "take IDs from the counter of this `NAME`, which must exist")
	cmd.Flags().StringVar(&n.prefix, "prefix", "", "put `TEXT` before each ID")
	cmd.Flags().BoolVar(&n.base58, "base58", false, "print Base58 instead of decimal")
	s.addLeaseFlags(cmd)
	s.addSegmentFlags(cmd)
	return cmd
}

func (n *issuer) fromWorker(ctx context.Context) error {
	st, err := open(ctx, n.storeURL(), store.Create)
	if err != nil {
		return err
	}
	defer st.Close()
	ids, _, err := n.leaseWorker(ctx, st)
	if err != nil {
		return err
	}
	return errors.Join(n.stream(ctx, ids), ids.Close())
}

func (n *issuer) fromCounter(ctx context.Context) error {
	return n.withCounters(ctx, store.Write, func(counters segment.Store) error {
		// Without a cache, a short run leaves no gap.
		ids, err := segment.OpenStore(ctx, counters, n.segment, segment.WithExistingCounter(), segment.WithoutCache())
		if err != nil {
			return n.adviseIfMissing(err)
		}
		return errors.Join(n.stream(ctx, ids), ids.Close())
	})
}

// stream returns when ctx ends even if a reader has stopped reading.
func (n *issuer) stream(ctx context.Context, source sqltype.Source) error {
	done := make(chan error, 1)
	go func() { done <- n.print(ctx, source) }()
	select {
	case err := <-done:
		if errors.Is(err, syscall.EPIPE) { // The reader has all that it wants.
			return nil
		}
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (n *issuer) print(ctx context.Context, source sqltype.Source) error {
	// A pipe takes 4,096 bytes whole or not at all, so an interrupted run never ends
	// in part of an ID, which would be another ID.
	const batch = 1 << 14
	linesPerWrite := 4096 / len(n.prefix+`"9223372036854775807"`+"\n")
	ids, text := make([]sqltype.ID, min(n.count, batch)), make([]byte, 0, 4096)
	for left := n.count; left > 0; left -= batch {
		ids = ids[:min(left, batch)]
		if err := source.Fill(ctx, ids); err != nil {
			return err
		}
		for lines := range slices.Chunk(ids, linesPerWrite) {
			text = text[:0]
			for _, id := range lines {
				text = n.appendLine(text, id)
			}
			if err := ctx.Err(); err != nil {
				return err
			}
			if _, err := os.Stdout.Write(text); err != nil {
				return err
			}
		}
	}
	return nil
}

func (n *issuer) appendLine(text []byte, id sqltype.ID) []byte {
	if n.json {
		text = append(text, '"')
	}
	text = append(text, n.prefix...)
	if n.base58 {
		text, _ = sqltype.Base58ID(id).AppendText(text)
	} else {
		text, _ = id.AppendText(text)
	}
	if n.json {
		text = append(text, '"')
	}
	return append(text, '\n')
}
