package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/firnid/firn/cmd/firn/internal/store"
	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

// maxLine is the longest line that decode reads.
const maxLine = 1 << 20

type decoder struct {
	json, base58 bool
	layout       snowflake.Layout
	zone         *time.Location

	in              *bufio.Reader
	out             *bufio.Writer
	started, failed bool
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
			if d.zone, err = time.LoadLocation(zone); err != nil {
				return fmt.Errorf("--zone %q is not UTC, Local or a name such as Asia/Shanghai", zone)
			}
			span := cmd.Flags().Changed("from") || cmd.Flags().Changed("to")
			if span && len(args) > 0 {
				return errors.New("give either IDs or a time span")
			}
			d.json, d.in = s.json, bufio.NewReaderSize(asText(os.Stdin), maxLine)
			if !span && len(args) == 0 {
				// In "firn new | firn decode", the layout may be pinned only once there is an ID.
				if _, err := d.in.Peek(1); errors.Is(err, io.EOF) {
					return nil
				}
			}
			if d.layout, err = layoutToDecode(cmd.Context(), s); err != nil {
				return err
			}
			if span {
				return d.printRange(from, to)
			}
			return d.run(args)
		},
	}
	cmd.Flags().StringVar(&zone, "zone", "UTC", "the time `ZONE`, such as Local or Asia/Shanghai")
	cmd.Flags().BoolVar(&d.base58, "base58", false, "read Base58 instead of decimal")
	cmd.Flags().StringVar(&from, "from", "", "the `TIME` at which the span starts")
	cmd.Flags().StringVar(&to, "to", "", "the `TIME` before which the span ends")
	s.addNamespaceFlags(cmd)
	s.layout.addFlags(cmd)
	return cmd
}

// layoutToDecode goes to the store only if there is one, and the flags leave it to.
func layoutToDecode(ctx context.Context, s *settings) (snowflake.Layout, error) {
	if s.layout.given() || s.storeURL() == "" {
		return s.findLayout(ctx, nil)
	}
	st, err := open(ctx, s.storeURL(), store.Read)
	if err != nil {
		return snowflake.Layout{}, fmt.Errorf("%w (with --layout, decode needs no store)", err)
	}
	defer st.Close()
	return s.findLayout(ctx, st)
}

func (d *decoder) run(args []string) (err error) {
	d.out = bufio.NewWriterSize(os.Stdout, 64<<10)
	for i, arg := range args {
		d.decodeLine("argument", i+1, arg)
	}
	if len(args) == 0 {
		err = d.decodeLines()
	}
	if err = errors.Join(err, d.out.Flush()); err == nil && d.failed {
		return errReported
	}
	return err
}

func (d *decoder) decodeLines() error {
	for number := 1; ; number++ {
		if d.in.Buffered() == 0 { // The next line may be long in coming.
			if err := d.out.Flush(); err != nil {
				return err
			}
		}
		line, err := d.in.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			d.report("line", number, errors.New("it is longer than 1 MiB"))
			for line = nil; errors.Is(err, bufio.ErrBufferFull); {
				_, err = d.in.ReadSlice('\n')
			}
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		d.decodeLine("line", number, string(line))
		if errors.Is(err, io.EOF) {
			return nil
		}
	}
}

func (d *decoder) decodeLine(place string, number int, line string) {
	for _, text := range splitPasted(line) {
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
	if id < 0 || !p.Time.Before(d.layout.End()) {
		return fmt.Errorf("%d is not an ID of the layout %v", id, d.layout)
	}

	// The columns have fixed widths so that rows can be streamed.
	const tableRow = "%-19v  %-*s  %-10v  %-7v  %-8v  %s\n"
	at := p.Time.In(d.zone).Format(timeFormat)
	if d.json {
		fmt.Fprintf(d.out, `{"id":"%d","time":"%s","datacenter":%d,"worker":%d,"sequence":%d,"base58":"%s"}`+"\n",
			id, at, p.Datacenter, p.Worker, p.Sequence, id.Base58())
		return nil
	}
	width := len(timeFormat)
	if d.zone == time.UTC {
		width -= len("07:00")
	}
	if !d.started {
		d.started = true
		fmt.Fprintf(d.out, tableRow, "ID", width, "TIME", "DATACENTER", "WORKER", "SEQUENCE", "BASE58")
	}
	fmt.Fprintf(d.out, tableRow, int64(id), width, at, p.Datacenter, p.Worker, p.Sequence, id.Base58())
	return nil
}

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
