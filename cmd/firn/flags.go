package main

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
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
