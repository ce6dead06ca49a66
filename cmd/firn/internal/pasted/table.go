package pasted

import (
	"bufio"
	"encoding/csv"
	"errors"
	"slices"
	"strings"
)

// MaxLine is the most bytes in a line, or in a row whose quoted cell has line breaks.
const MaxLine = 1 << 20

// isIDName is true of id, user_id, "Order ID", userId and 订单ID, but not of "paid".
func isIDName(name string) bool {
	at := len(name) - len("id")
	switch {
	case at < 0 || !strings.EqualFold(name[at:], "id"):
		return false
	case at == 0:
		return true
	case 'a' <= name[at-1] && name[at-1] <= 'z':
		return name[at] == 'I'
	}
	return name[at-1] < 'A' || name[at-1] > 'Z'
}

// A table is rows under a heading that names columns of IDs.
type table struct {
	separator rune
	columns   []int
	open      []byte       // the start of a row that ends inside a quoted cell
	reader    bufio.Reader // or csv would make a buffer for each row
}

// heading reports whether line names a column of IDs. With one column there is no table.
func heading(line string) (*table, bool) {
	if isIDName(strings.TrimFunc(line, isPunctuation)) && !strings.ContainsAny(line, "0123456789\t|│;,") {
		return nil, true
	}
	for _, separator := range "\t|│;," {
		t := &table{separator: separator}
		cells, _ := t.cells(line)
		for i, cell := range cells {
			if isIDName(cell) {
				t.columns = append(t.columns, i)
			}
		}
		if len(cells) > 1 && len(t.columns) > 0 && !slices.ContainsFunc(cells, isInteger) {
			return t, true
		}
	}
	return nil, false
}

// ids returns the row's values in the columns of IDs. If some are IDs, it leaves out the
// text in the others, such as a UUID under session_id.
func (t *table) ids(line string, isID func(string) bool) (ids []string) {
	start := ""
	if t.open != nil {
		start = `"` // stands for the earlier lines, which are read only once more, at the row's end
	}
	cells, closed := t.cells(start + line)
	if !closed && len(t.open)+len(line) < MaxLine {
		t.open = append(append(t.open, line...), '\n')
		return nil
	}
	row := line
	if t.open != nil {
		row, t.open = string(t.open)+line, nil
		cells, closed = t.cells(row)
	}
	if !closed || len(cells) <= t.columns[0] && !total.MatchString(row) {
		return []string{row}
	}
	for i, cell := range cells {
		if slices.Contains(t.columns, i) && (isInteger(cell) || !decoration.MatchString(cell) && !total.MatchString(cell)) {
			ids = append(ids, cell)
		}
	}
	isText := func(cell string) bool { return !isID(cell) && !isInteger(cell) }
	if numbers := slices.DeleteFunc(slices.Clone(ids), isText); len(numbers) > 0 {
		return numbers
	}
	return ids
}

// cells splits a row, and reports whether its quotes are closed. SQL clients quote nothing,
// so a row that is not CSV is split at every separator.
func (t *table) cells(row string) (cells []string, closed bool) {
	cells = strings.Split(row, string(t.separator))
	if strings.Contains(row, `"`) && t.separator != '|' && t.separator != '│' {
		t.reader.Reset(strings.NewReader(row))
		r := csv.NewReader(&t.reader)
		r.Comma, r.TrimLeadingSpace = t.separator, t.separator == ',' || t.separator == ';'
		switch quoted, err := r.Read(); {
		case err == nil:
			cells = quoted
		case errors.Is(err, csv.ErrQuote) && strings.Count(row, `"`)%2 == 1:
			return nil, false
		}
	}
	for i, cell := range cells {
		cells[i] = strings.TrimFunc(cell, isPunctuation)
	}
	return cells, true
}
