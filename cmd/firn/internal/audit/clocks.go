package audit

import (
	"context"
	"fmt"
	"time"

	"github.com/firnid/firn/snowflake"
)

const (
	// shortLife is the least time that a layout should have left.
	shortLife = 3 * 365 * 24 * time.Hour

	// openSkew is the most that assigner.Open accepts by default.
	openSkew = 5 * time.Minute
)

// againstStore makes the checks that need the lease store's clock and records.
func (a *audit) againstStore(ctx context.Context) ([]Finding, error) {
	sent := time.Now()
	roster, err := a.Roster(ctx)
	if err != nil {
		return nil, err
	}
	findings := a.clockSkew(sent, roster.Now, time.Now())
	now, saved := roster.Now, roster.Layout != snowflake.Layout{}
	if saved && !roster.Layout.Equal(a.Layout) {
		return append(findings, Finding{
			Kind:    LayoutMismatch,
			Problem: fmt.Sprintf("The saved layout is %v, so Firn will not open with %v.", roster.Layout, a.Layout),
			Advice:  "Use the saved layout, and check again without --layout, --epoch and --tick.",
		}), nil
	}
	if lifetime := a.lifetime(now); lifetime != nil {
		findings = append(findings, *lifetime)
		if now.Before(a.Layout.Epoch) || !now.Before(a.Layout.End()) {
			return findings, nil // No ID can be issued, so there is none to compare with.
		}
	}
	if err := a.measureAhead(ctx, max(a.Layout.MinID(now.Add(a.lead())), 1), newLeases(roster)); err != nil {
		return nil, err
	}
	findings = append(findings, a.ahead(now, saved)...)

	recent, err := a.recentWorkers(ctx, now.Add(-a.Recent), now.Add(a.lead()))
	if err != nil {
		return nil, err
	}
	// Leases are read after the IDs, so that one taken meanwhile is not missed.
	if roster, err = a.Roster(ctx); err != nil {
		return nil, err
	}
	return append(findings, a.otherGenerators(recent, newLeases(roster))...), nil
}

// clockSkew judges a sample of the store's clock that was taken between two of the host's.
func (a *audit) clockSkew(sent, sample, received time.Time) []Finding {
	skew, side := sample.Sub(received), "ahead of"
	if sample.Before(sent) {
		skew, side = sent.Sub(sample), "behind"
	}
	if skew <= a.MaxSkew {
		return nil
	}
	f := Finding{
		Kind:    ClockSkew,
		Problem: fmt.Sprintf("The store's clock is %v %s this host's, and IDs carry the store's time.", skew.Round(time.Millisecond), side),
		Advice:  "Synchronise both with NTP.",
	}
	if skew > openSkew-time.Minute {
		minutes := skew/time.Minute + 2
		f.Advice += fmt.Sprintf(" Firn will not open more than %v apart; if it is the host that is wrong, the limit can be raised.", openSkew)
		f.Option, f.Flags = fmt.Sprintf("assigner.WithMaxSkew(%d * time.Minute)", minutes), fmt.Sprintf("--max-skew %dm", minutes)
	}
	return []Finding{f}
}

// lifetime finds a layout that has not begun, or is near its end.
func (a *audit) lifetime(now time.Time) *Finding {
	l, f := a.Layout, &Finding{Kind: LayoutEnd}
	switch {
	case now.Before(l.Epoch):
		f.Problem = "The layout's epoch, " + l.Epoch.UTC().Format(time.RFC3339) + ", is in the future, and no ID can be issued before it."
		f.Advice = "Choose an epoch in the past."
		return f
	case l.End().After(now.Add(shortLife)):
		return nil
	}
	f.Problem = "The layout issues no ID after " + l.End().Format(time.RFC3339) + "."

	wider := l
	wider.TimeBits = 63 - l.DatacenterBits - l.WorkerBits - l.SequenceBits
	if wider.End().After(now.Add(shortLife)) {
		f.Advice = "More time bits carry the same IDs on, with larger numbers. A saved layout cannot change, so use a new namespace, " +
			"and keep the two on different workers with assigner.WithWorkers while both are in use."
		f.Option = fmt.Sprintf("layout.TimeBits = %d", wider.TimeBits)
		f.Flags = fmt.Sprintf("--layout %d/%d/%d/%d --epoch %s --tick %v", wider.TimeBits, l.DatacenterBits, l.WorkerBits, l.SequenceBits,
			l.Epoch.UTC().Format(time.RFC3339Nano), l.Tick)
		if l.WorkerLast {
			f.Flags += " --worker-last"
		}
		return f
	}
	f.Advice = "It has no bits to spare. If none of its IDs is stored, use the default layout. Otherwise move to a segment counter, " +
		"started with segment.WithStart in a range that has no keys; its keys will sort before the old ones."
	f.Option, f.Flags = "assigner.WithLayout(snowflake.Twitter())", "--layout twitter"
	return f
}
