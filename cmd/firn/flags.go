package main

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/firnid/firn/snowflake"
)

// A choice is a flag that takes one of a few words.
type choice struct {
	value string
	words []string
}

func (c *choice) addFlag(cmd *cobra.Command, name, usage string, words ...string) {
	c.words = words
	cmd.Flags().Var(c, name, usage)
	complete(cmd, name, words...)
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.words, "|") }

func (c *choice) Set(text string) error {
	if c.value = strings.ToLower(strings.TrimSpace(text)); !slices.Contains(c.words, c.value) {
		return fmt.Errorf("it takes %s", strings.Join(c.words, " or "))
	}
	return nil
}

func complete(cmd *cobra.Command, flag string, words ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
}

type layoutFlags struct {
	name, epoch string
	tick        time.Duration
}

func (f *layoutFlags) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.name, "layout", "", "twitter, javascript-safe, uidgenerator, or `BITS` such as 41/5/5/12 (default the store's, else twitter)")
	cmd.Flags().StringVar(&f.epoch, "epoch", "", "the layout's epoch, as a `TIME` or Unix milliseconds")
	cmd.Flags().DurationVar(&f.tick, "tick", 0, "the layout's tick, such as 10ms")
	complete(cmd, "layout", "twitter", "javascript-safe", "uidgenerator")
}

func (f *layoutFlags) given() bool { return *f != layoutFlags{} }

var layoutBits = regexp.MustCompile(`^(\d\d?)/(?:(\d\d?)/)?(\d\d?)/(\d\d?)$`)

// parse returns the default layout with what the flags change.
func (f *layoutFlags) parse() (l snowflake.Layout, err error) {
	l = snowflake.Twitter()
	name := strings.ToLower(strings.TrimSpace(cmp.Or(f.name, "twitter")))
	switch bits := layoutBits.FindStringSubmatch(name); {
	case bits != nil:
		for i, field := range []*int{&l.TimeBits, &l.DatacenterBits, &l.WorkerBits, &l.SequenceBits} {
			*field, _ = strconv.Atoi(cmp.Or(bits[i+1], "0"))
		}
	case name == "javascript-safe" || name == "javascriptsafe":
		l = snowflake.JavaScriptSafe()
	case name == "uidgenerator" && f.epoch == "":
		return l, errors.New("--layout uidgenerator needs --epoch")
	case name == "uidgenerator":
		l = snowflake.UIDGenerator(l.Epoch)
	case name != "twitter":
		return l, fmt.Errorf("--layout %q is not twitter, javascript-safe, uidgenerator or TIME/DATACENTER/WORKER/SEQUENCE bits", f.name)
	}
	if f.epoch != "" {
		if l.Epoch, err = parseTime(f.epoch, time.UTC); err != nil {
			return l, fmt.Errorf("--epoch: %w", err)
		}
	}
	l.Tick = cmp.Or(f.tick, l.Tick)
	return l, l.Validate()
}

// Fewer digits would be Unix seconds, or a date without its dashes.
var unixMillis = regexp.MustCompile(`^(0|\d{12,13})$`)

// parseTime reads a time that is in zone unless it names its own.
func parseTime(text string, zone *time.Location) (time.Time, error) {
	clean := strings.Replace(strings.ToUpper(strings.TrimSpace(text)), " ", "T", 1)
	if unixMillis.MatchString(clean) {
		ms, err := strconv.ParseInt(clean, 10, 64)
		return time.UnixMilli(ms).UTC(), err
	}
	for _, form := range []string{time.RFC3339, "2006-01-02T15:04:05Z07", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(form, clean, zone); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time such as 2026-03-01, 2026-03-01T09:30:00Z or Unix milliseconds", text)
}
