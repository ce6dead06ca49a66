package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/firnid/firn/snowflake"
)

// presets are the layouts that --layout knows by name. One with no epoch needs --epoch.
var presets = map[string]snowflake.Layout{
	"twitter":         snowflake.Twitter(),
	"javascript-safe": snowflake.JavaScriptSafe(),
	"uidgenerator":    snowflake.UIDGenerator(time.Time{}),
	"sonyflake":       snowflake.Sonyflake(),
	"sonyflake-v2":    withEpoch(snowflake.Sonyflake(), time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC)),
	"discord":         snowflake.Discord(),
	"instagram":       snowflake.Instagram(),
	"mastodon":        snowflake.Mastodon(),
}

func withEpoch(l snowflake.Layout, epoch time.Time) snowflake.Layout {
	l.Epoch = epoch
	return l
}

func presetNames() []string { return slices.Sorted(maps.Keys(presets)) }

type layoutFlags struct {
	name, epoch string
	tick        time.Duration
	workerLast  bool
	zone        *time.Location // of the epoch; nil for UTC
}

func (f *layoutFlags) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.name, "layout", "", strings.Join(presetNames(), ", ")+", or `BITS` such as 41/5/5/12 (default the store's, else twitter)")
	cmd.Flags().StringVar(&f.epoch, "epoch", "", "the layout's epoch, as a `TIME` or Unix milliseconds")
	cmd.Flags().DurationVar(&f.tick, "tick", 0, "the layout's tick, such as 10ms")
	cmd.Flags().BoolVar(&f.workerLast, "worker-last", false, "the layout has the worker after the sequence, as sonyflake does")
	complete(cmd, "layout", presetNames()...)
}

func (f *layoutFlags) given() bool { return *f != layoutFlags{zone: f.zone} }

var layoutBits = regexp.MustCompile(`^(\d\d?)/(?:(\d\d?)/)?(\d\d?)/(\d\d?)$`)

// parse returns the default layout with what the flags change.
func (f *layoutFlags) parse() (l snowflake.Layout, err error) {
	name := strings.ToLower(strings.Join(strings.Fields(cmp.Or(f.name, "twitter")), ""))
	l, known := presets[strings.Replace(name, "javascriptsafe", "javascript-safe", 1)]
	if bits := layoutBits.FindStringSubmatch(name); bits != nil {
		l = snowflake.Twitter()
		for i, field := range []*int{&l.TimeBits, &l.DatacenterBits, &l.WorkerBits, &l.SequenceBits} {
			*field, _ = strconv.Atoi(cmp.Or(bits[i+1], "0"))
		}
	} else if !known {
		return l, fmt.Errorf("--layout %q is not %s or TIME/DATACENTER/WORKER/SEQUENCE bits", f.name, strings.Join(presetNames(), ", "))
	}
	if f.epoch != "" {
		if l.Epoch, err = parseTime(f.epoch, cmp.Or(f.zone, time.UTC)); err != nil {
			return l, fmt.Errorf("--epoch: %w", err)
		}
	} else if l.Epoch.IsZero() {
		return l, errors.New("--layout " + name + " needs --epoch")
	}
	l.Tick, l.WorkerLast = cmp.Or(f.tick, l.Tick), l.WorkerLast || f.workerLast
	return l, l.Validate()
}
