package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/firnid/firn/cmd/firn/internal/pasted"
	"github.com/firnid/firn/cmd/firn/internal/store"
	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

type decoder struct {
	json, base58 bool
	layout       snowflake.Layout
	zone         *time.Location
	now, end     time.Time // end is the layout's

	in                       pasted.Lines
	splitter                 pasted.Splitter
	out                      *bufio.Writer
	sawText, started, failed bool
}

func decodeCommand(s *settings) *cobra.Command {
	var d decoder
	var zone, from, to string
	cmd := &cobra.Command{
		Use:   "decode [ID...]",
		Short: "Show the time, worker and sequence in IDs, or the IDs in a time span",
		Long: `Show the time, datacenter, worker and sequence in IDs, from the arguments or else from
standard input. A bad line is reported, and the rest are still decoded.

With --from or --to, show the range of IDs in a time span instead.`,
		Example: `  firn decode 2139262887754630731
  firn decode --zone Asia/Shanghai --json < ids.txt
  firn decode --from 2026-03-01 --to 2026-03-02`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if d.zone, err = parseZone(zone); err != nil {
				return err
			}
			span := cmd.Flags().Changed("from") || cmd.Flags().Changed("to")
			if span && len(args) > 0 {
				return errors.New("give either IDs or a time span")
			}
			d.json, d.now, s.layout.zone = s.json, time.Now(), d.zone
			d.in.Reader = bufio.NewReaderSize(asText(os.Stdin), 64<<10)
			if !span && len(args) == 0 {
				// In "firn new | firn decode", the layout may be pinned only once there is an ID.
				if _, err := d.in.Peek(1); errors.Is(err, io.EOF) {
					return nil
				}
			}
			if d.layout, err = s.readLayout(cmd.Context()); err != nil {
				return err
			}
			if span {
				return d.printRange(from, to)
			}
			return d.run(args)
		},
	}
	cmd.Flags().StringVar(&zone, "zone", "UTC", "the time `ZONE` of every date, such as Local or Asia/Shanghai")
	cmd.Flags().BoolVar(&d.base58, "base58", false, "read Base58 instead of decimal")
	cmd.Flags().StringVar(&from, "from", "", "the `TIME` at which the span starts")
	cmd.Flags().StringVar(&to, "to", "", "the `TIME` before which the span ends")
	s.addNamespaceFlags(cmd)
	s.layout.addFlags(cmd)
	return cmd
}

func (d *decoder) run(args []string) (err error) {
	d.out, d.splitter.Base58, d.end = bufio.NewWriterSize(os.Stdout, 64<<10), d.base58, d.layout.End()
	for i, arg := range args {
		d.decodeLine("argument", i+1, arg)
	}
	if len(args) == 0 {
		err = d.decodeLines()
	}
	switch err = errors.Join(err, d.out.Flush()); {
	case err != nil:
		return err
	case d.splitter.Unfinished():
		return errors.New("the input ends inside a quoted cell, so its last rows were not read")
	case d.failed:
		return errReported
	case !d.started && d.sawText:
		return errors.New("the input has no ID")
	case d.splitter.SkippedNumbers:
		warn("short numbers beside the IDs were skipped; to decode a column of them, give it a heading such as id")
	}
	return nil
}

func (d *decoder) decodeLines() error {
	for number := 1; ; number++ {
		if d.in.Buffered() <= len("\n") { // The next line may be long in coming.
			if err := d.out.Flush(); err != nil {
				return err
			}
		}
		switch line, err := d.in.Next(); {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, pasted.ErrTooLong):
			d.report("line", number, err)
		case err != nil:
			return err
		default:
			d.decodeLine("line", number, line)
		}
	}
}

func (d *decoder) decodeLine(place string, number int, line string) {
	d.sawText = d.sawText || strings.ContainsFunc(line, unicode.IsLetter)
	for _, text := range d.splitter.Split(line) {
		if err := d.decode(text); err != nil {
			d.report(place, number, err)
		}
	}
}

func (d *decoder) report(place string, number int, err error) {
	d.failed = true
	d.out.Flush() // to keep the two streams in order; an error stays in d.out
	warn("%s %d: %v", place, number, err)
}

func (d *decoder) parse(text string) (sqltype.ID, error) {
	if d.base58 {
		return sqltype.ParseBase58(text)
	}
	id, err := sqltype.Parse(text)
	if err != nil && store.HasPassword(text) {
		return 0, errors.New("it is not an ID")
	}
	if err != nil {
		if other, notBase58 := sqltype.ParseBase58(text); notBase58 == nil && other.Base58() == text {
			return 0, fmt.Errorf("%w; if it is Base58, pass --base58", err)
		}
	}
	return id, err
}

func (d *decoder) decode(text string) error {
	id, err := d.parse(text)
	if err != nil {
		return err
	}
	p := d.layout.Decode(id)
	if id < 0 || !p.Time.Before(d.end) {
		return fmt.Errorf("%d is not an ID of the layout %v", id, d.layout)
	}

	at, note := p.Time.In(d.zone).Format(timeFormat), d.note(id, p.Time)
	first := !d.started
	d.started = true
	if d.json {
		if note != "" {
			note = `,"note":"` + note + `"`
		}
		fmt.Fprintf(d.out, `{"id":"%d","time":"%s","datacenter":%d,"worker":%d,"sequence":%d,"base58":"%s"%s}`+"\n",
			id, at, p.Datacenter, p.Worker, p.Sequence, id.Base58(), note)
		return nil
	}

	if first {
		d.printRow("ID", "TIME", "DATACENTER", "WORKER", "SEQUENCE", "BASE58")
	}
	if note != "" {
		note = "  # " + note
	}
	d.printRow(id.String(), at, strconv.Itoa(p.Datacenter), strconv.Itoa(p.Worker), strconv.Itoa(p.Sequence), id.Base58()+note)
	return nil
}

// printRow gives the columns fixed widths, so that rows can be streamed.
func (d *decoder) printRow(cells ...string) {
	const spaces = "                                "
	widths := [...]int{19, len(timeFormat), 10, 7, 8}
	if d.zone == time.UTC {
		widths[1] -= len("07:00")
	}
	row := d.out.AvailableBuffer()
	for i, width := range widths {
		row = append(append(row, cells[i]...), spaces[:max(width-len(cells[i]), 0)+2]...)
	}
	_, _ = d.out.Write(append(append(row, cells[len(widths)]...), '\n')) // An error stays in d.out.
}

// note says why an ID's parts may mean nothing. Any number decodes to something.
func (d *decoder) note(id sqltype.ID, at time.Time) string {
	// An auto-increment key falls in the first minutes of a layout that is years old.
	if epoch := d.layout.Epoch; at.Sub(epoch) < d.now.Sub(epoch)/1000 {
		return "too small for a snowflake; perhaps an auto-increment key, or another layout"
	}
	if at.After(d.now) && time.Until(at) > time.Hour {
		return "in the future; perhaps another layout"
	}
	// JavaScript prints a float's shortest digits, at most 17, and then zeros.
	if id > 1<<53 && id%10 == 0 && strconv.FormatFloat(float64(id), 'f', -1, 64) == id.String() {
		return "perhaps rounded by JavaScript or a spreadsheet, which changes the last digits"
	}
	return ""
}
