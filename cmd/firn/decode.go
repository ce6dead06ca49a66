package main

import (
	"bufio"
	"cmp"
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

	splitter                 pasted.Splitter
	out                      *bufio.Writer
	sawText, started, failed bool
}

func decodeCommand(s *settings) *cobra.Command {
	var d decoder
	var zone, from, to, dialect string
	cmd := &cobra.Command{
		Use:   "decode [ID...]",
		Short: "Show the time, worker and sequence in IDs, or the IDs in a time span",
		Long: `Show the time, datacenter, worker and sequence in IDs, from the arguments or else from
standard input. A bad line is reported, and the rest are still decoded.

With --from or --to, show the range of IDs in a time span instead. With --sql, print
SQL for the time of a key, and for the first key of a time.`,
		Example: `  firn decode 2139262887754630731
  firn decode --zone Asia/Shanghai --json < ids.txt
  firn decode --from 2026-03-01 --to 2026-03-02
  firn decode --sql postgres`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if d.zone, err = parseZone(zone); err != nil {
				return err
			}
			span := cmd.Flags().Changed("from") || cmd.Flags().Changed("to")
			asSQL := cmd.Flags().Changed("sql")
			if span && asSQL || (span || asSQL) && len(args) > 0 {
				return errors.New("give either IDs, a time span or --sql")
			}
			d.json, d.now, s.layout.zone = s.json, time.Now(), d.zone
			d.out = bufio.NewWriterSize(os.Stdout, 64<<10)
			in := bufio.NewReaderSize(asText(flushFirst{os.Stdin, d.out}), 64<<10)
			if !span && !asSQL && len(args) == 0 {
				// In "firn new | firn decode", the layout may be saved only once there is an ID.
				if _, err := in.Peek(1); errors.Is(err, io.EOF) {
					return nil
				}
			}
			if d.layout, err = s.readLayout(cmd.Context()); err != nil {
				return err
			}
			if span {
				return d.printRange(from, to)
			}
			if asSQL {
				return d.printExpressions(dialect)
			}
			return d.run(args, in)
		},
	}
	cmd.Flags().StringVar(&zone, "zone", "UTC", "the time `ZONE` of every date, such as Local or Asia/Shanghai")
	cmd.Flags().BoolVar(&d.base58, "base58", false, "read Base58 instead of decimal")
	cmd.Flags().StringVar(&from, "from", "", "the `TIME` at which the span starts")
	cmd.Flags().StringVar(&to, "to", "", "the `TIME` before which the span ends")
	cmd.Flags().StringVar(&dialect, "sql", "", "print expressions in the `DIALECT` mysql, postgres or sqlite")
	complete(cmd, "sql", "mysql", "postgres", "sqlite")
	s.addNamespaceFlags(cmd)
	s.layout.addFlags(cmd)
	return cmd
}

// flushFirst shows the results so far before it waits for input, which may be long in coming.
type flushFirst struct {
	in  io.Reader
	out *bufio.Writer
}

func (f flushFirst) Read(p []byte) (int, error) {
	if err := f.out.Flush(); err != nil {
		return 0, err
	}
	return f.in.Read(p)
}

func (d *decoder) run(args []string, in *bufio.Reader) (err error) {
	d.splitter.Base58, d.end = d.base58, d.layout.End()
	for i, arg := range args {
		err = errors.Join(err, d.decodeText(bufio.NewReader(strings.NewReader(arg)), fmt.Sprint("argument ", i+1)))
	}
	if len(args) == 0 {
		err = d.decodeText(in, "")
	}
	switch err = cmp.Or(err, d.out.Flush()); {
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

// decodeText reads JSON for as long as there is some, and then lines. Errors name
// the place, if there is one, or else the line.
func (d *decoder) decodeText(in *bufio.Reader, place string) error {
	j := pasted.NewJSONReader(in)
	if j == nil {
		return d.decodeLines(pasted.Lines{Reader: in}, place, 1)
	}
	for number := 1; ; number++ {
		value, err := j.Next()
		if errors.Is(err, io.EOF) {
			rest, lines := j.Rest()
			err = d.decodeLines(pasted.Lines{Reader: bufio.NewReader(rest)}, place, lines+1)
			if d.failed && j.Invalid != nil {
				d.report(place, "line", lines+1, fmt.Errorf("what starts here is not valid JSON (%w), so it was read as lines", j.Invalid))
			}
			return err
		} else if err != nil {
			return err
		}
		d.sawText = true
		d.decodeAll(d.splitter.SplitJSON(value), place, "JSON value", number)
	}
}

func (d *decoder) decodeLines(in pasted.Lines, place string, number int) error {
	for ; ; number++ {
		switch line, err := in.Next(); {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, pasted.ErrTooLong):
			d.report(place, "line", number, err)
		case err != nil:
			return err
		default:
			d.sawText = d.sawText || strings.ContainsFunc(line, unicode.IsLetter)
			d.decodeAll(d.splitter.Split(line), place, "line", number)
		}
	}
}

func (d *decoder) decodeAll(ids []string, place, unit string, number int) {
	for _, text := range ids {
		if err := d.decode(text); err != nil {
			d.report(place, unit, number, err)
		}
	}
}

func (d *decoder) report(place, unit string, number int, err error) {
	d.failed = true
	d.out.Flush() // to keep the two streams in order; an error stays in d.out
	warn("%s: %v", cmp.Or(place, fmt.Sprint(unit, " ", number)), err)
}

func (d *decoder) parse(text string) (sqltype.ID, error) {
	if digits := pasted.Unprefix(text); digits != "" {
		return sqltype.ParseBase58(digits)
	}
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
	// A float that kept the first 14 digits of 19 still has nearly the right time.
	integer, zeros := pasted.Expand(text)
	float := integer != "" && zeros <= 5 && !d.base58
	if float {
		text = integer
	}
	id, err := d.parse(text)
	if err != nil {
		return err
	}
	p := d.layout.Decode(id)
	if id < 0 || !p.Time.Before(d.end) {
		return fmt.Errorf("%d is not an ID of the layout %v", id, d.layout)
	}

	at, note := p.Time.In(d.zone).Format(timeFormat), d.note(id, p.Time, float && (zeros > 0 || id > 1<<53 && uint64(float64(id)) == uint64(id)))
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
func (d *decoder) note(id sqltype.ID, at time.Time, wasFloat bool) string {
	// An auto-increment key falls in the first minutes of a layout that is years old.
	if epoch := d.layout.Epoch; at.Sub(epoch) < d.now.Sub(epoch)/1000 {
		return "too small for a snowflake; perhaps an auto-increment key, or another layout"
	}
	if at.After(d.now) && time.Until(at) > time.Hour {
		return "in the future; perhaps another layout"
	}
	if wasFloat || looksRounded(id) {
		return "perhaps rounded by JavaScript or a spreadsheet, which changes the last digits"
	}
	return ""
}

// looksRounded reports whether some tool would print a float as id.
func looksRounded(id sqltype.ID) bool {
	f := float64(id)
	switch {
	case id <= 1<<53:
		return false
	case uint64(f) == uint64(id) && id%4096 != 0: // as %.0f does; but many generators start each tick at zero
		return true
	case id%10 != 0:
		return false
	}
	// Either its shortest digits, as JavaScript does, or 17 of them; and then zeros.
	seventeen, _ := pasted.Expand(strconv.FormatFloat(f, 'e', 16, 64))
	return id.String() == strconv.FormatFloat(f, 'f', -1, 64) || id.String() == seventeen
}
