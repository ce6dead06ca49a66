package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/firnid/firn/cmd/firn/internal/service"
	"github.com/firnid/firn/cmd/firn/internal/store"
	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/sqltype"
)

type counterRow struct {
	segment.Counter
	Left int64 `json:"left,string"`
}

func segmentsCommand(s *settings) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "segments",
		Short: "List the counters, and how many IDs each has left",
		Example: `  firn segments
  firn segments --segment-format leaf --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, cancel := context.WithTimeout(cmd.Context(), time.Minute)
			defer cancel()
			return s.withCounters(ctx, store.Read, func(st segment.Store) error {
				counters, err := st.List(ctx)
				if err != nil {
					return err
				}
				return printCounters(s, counters...)
			})
		},
	}
	s.addSegmentFlags(cmd)
	cmd.AddCommand(createCommand(s))
	return cmd
}

func createCommand(s *settings) *cobra.Command {
	var (
		start, zone        string
		stride, remainder  int64
		randomBits, digits int
	)
	cmd := &cobra.Command{
		Use:   "create NAME",
		Short: "Make a counter",
		Long:  "Make a counter. One that exists is kept, and raised to --start if it is lower.",
		Example: `  firn segments create orders --start 1000000
  firn segments create tickets --stride 2 --remainder 1
  firn segments create invoices --daily 6 --zone Asia/Shanghai`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			first, err := sqltype.Parse(start)
			if err != nil {
				return fmt.Errorf("--start: %w", err)
			}
			opts := []segment.Option{segment.WithStart(first), segment.WithRemainder(remainder, stride), segment.WithRandomBits(randomBits)}
			if cmd.Flags().Changed("daily") {
				location, err := parseZone(zone)
				if err != nil {
					return err
				}
				opts = append(opts, segment.WithDaily(location, digits))
			}
			ctx, cancel := context.WithTimeout(cmd.Context(), time.Minute)
			defer cancel()
			return s.withCounters(ctx, store.Create, func(st segment.Store) error {
				counter, err := segment.Create(ctx, st, args[0], opts...)
				if err != nil {
					return s.adviseIfMissing(err)
				}
				return printCounters(s, counter)
			})
		},
	}
	// A string, because an integer flag reads a leading zero as octal.
	cmd.Flags().StringVar(&start, "start", "1", "the lowest `ID` to issue")
	cmd.Flags().Int64Var(&stride, "stride", 1, "issue only every `N`th number")
	cmd.Flags().Int64Var(&remainder, "remainder", 0, "the remainder `N` of those numbers, divided by the stride")
	cmd.Flags().IntVar(&randomBits, "random-bits", 0, "put `N` random bits after the number in each ID")
	cmd.Flags().IntVar(&digits, "daily", 0, "issue the date followed by a daily count of `N` digits")
	cmd.Flags().StringVar(&zone, "zone", "", "the time `ZONE` of that date, such as Asia/Shanghai")
	cmd.MarkFlagsRequiredTogether("daily", "zone")
	s.addSegmentFlags(cmd)
	return cmd
}

// adviseIfMissing adds the way to make a counter that was not found.
func (s *settings) adviseIfMissing(err error) error {
	if !errors.Is(err, segment.ErrNotFound) {
		return err
	}
	switch s.segmentFormat.value {
	case "leaf":
		return fmt.Errorf("%w; insert a row with this biz_tag, a max_id and a step into Leaf's table", err)
	case "tinyid":
		return fmt.Errorf("%w; insert a row with this biz_type, a max_id, a step and a delta into TinyID's table", err)
	}
	return fmt.Errorf(`%w; make it with "firn segments create"`, err)
}

func printCounters(s *settings, counters ...segment.Counter) error {
	list, rows := []counterRow{}, [][]any{{"NAME", "LAST", "STRIDE", "REMAINDER", "RANDOM BITS", "LEFT"}}
	for _, c := range counters {
		row := []any{c.Name, service.LastNumber(c), c.Stride, c.Remainder, c.RandomBits, c.Left()}
		if c.Digits > 0 {
			row = append(row, fmt.Sprintf("today (%d digits, %s)", c.Digits, c.Zone))
		}
		list, rows = append(list, counterRow{c, c.Left()}), append(rows, row)
	}
	if s.json {
		return printJSON(list)
	}
	return printTable(rows)
}

func parseZone(name string) (*time.Location, error) {
	clean := strings.TrimSpace(name)
	zone, err := time.LoadLocation(clean)
	if err != nil || clean == "" {
		return nil, fmt.Errorf("--zone %q is not UTC, Local or a name such as Asia/Shanghai", name)
	}
	return zone, nil
}
