package main

import (
	"fmt"

	"github.com/firnid/firn/sqltype"
)

// printRange prints the IDs of a span, either end of which may be open.
func (d *decoder) printRange(fromText, toText string) (err error) {
	from, to := d.layout.Epoch, d.layout.End()
	if fromText != "" {
		if from, err = parseTime(fromText, d.zone); err != nil {
			return fmt.Errorf("--from: %w", err)
		}
	}
	if toText != "" {
		if to, err = parseTime(toText, d.zone); err != nil {
			return fmt.Errorf("--to: %w", err)
		}
	}
	if !from.Before(to) {
		return fmt.Errorf("the span from %s to just before %s is empty", formatTime(from), formatTime(to))
	}
	span := struct {
		From sqltype.ID `json:"from"`
		To   sqltype.ID `json:"to"`
	}{d.layout.MinID(from), d.layout.MinID(to)}
	if d.json {
		return printJSON(span)
	}
	_, err = fmt.Printf("id >= %d AND id < %d\n", span.From, span.To)
	return err
}
