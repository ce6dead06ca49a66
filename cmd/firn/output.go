package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"golang.org/x/text/encoding"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// timeFormat is RFC 3339 with milliseconds.
const timeFormat = "2006-01-02T15:04:05.000Z07:00"

func formatTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format(timeFormat)
}

func printJSON[T any](v T) error {
	e := json.NewEncoder(os.Stdout)
	e.SetIndent("", "  ")
	e.SetEscapeHTML(false)
	return e.Encode(v)
}

// printTable aligns rows, of which the first is the heading. Text from a store is
// quoted if it could break a line or steer a terminal.
func printTable(rows [][]any) error {
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, value := range row {
			switch cells[i] = fmt.Sprint(value); {
			case cells[i] == "":
				cells[i] = "-"
			case strings.ContainsFunc(cells[i], func(r rune) bool { return !unicode.IsPrint(r) }):
				cells[i] = strconv.Quote(cells[i])
			}
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	return w.Flush()
}

func printSQL(statements []string) error {
	var script strings.Builder
	for _, statement := range statements {
		script.WriteString(statement + ";\n")
	}
	_, err := os.Stdout.WriteString(script.String())
	return err
}

// asText reads a user's file as UTF-8, or as its byte-order mark says.
func asText(r io.Reader) io.Reader {
	return transform.NewReader(r, textunicode.BOMOverride(encoding.Nop.NewDecoder()))
}
