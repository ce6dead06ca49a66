// Package pasted finds the IDs in text that was copied from JSON, a chat, a CSV file, a
// spreadsheet or a SQL client. It only cuts text: the caller parses what it returns.
package pasted

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var (
	base58ID = regexp.MustCompile(`^[1-9A-HJ-NP-Za-km-z]{11}$`)

	// No positive ID starts above N, which keeps out names such as order_description.
	prefixed = regexp.MustCompile(`^[a-z][a-z0-9_]*_[1-9A-HJ-N][1-9A-HJ-NP-Za-km-z]{10}$`)

	// What is nearly an ID is reported, where other text would be left out.
	damaged = regexp.MustCompile(`^\w+_\d\w{8,11}$|^\d{14}`)

	// The label of a spreadsheet's last row.
	total = regexp.MustCompile(`(?i)^[^\pL\d]*((grand |sub-?)?totals?|totale|sum|summe|gesamt|ergebnis|[合总總小][计計]|汇总|итого)(\PL|$)`)

	// A title or a row of column names: it starts with a word that has no digit.
	title = regexp.MustCompile(`^[^\pL\d]*[\pL_]+([^\pL\d@][^@]*)?$`)

	// What SQL clients print around rows, and for no value.
	decoration = regexp.MustCompile(`^([-+=|:\s\x{2500}-\x{257f}]*|\(\d+ (rows?|行记录)\)|\d+ rows? in set.*|\*+ \d+\. row \*+|NULL|\\N)$`)
)

// A Splitter cuts lines into IDs, and remembers the heading of the table that they are in.
type Splitter struct {
	Base58 bool

	// SkippedNumbers is set once a short number was left out of a line that has no heading.
	SkippedNumbers bool

	table   *table
	started bool
}

// Split returns the IDs on a line. Text that should be an ID and is not is returned whole,
// so that the caller reports it: "2,139,262" is one damaged number, not a list.
func (s *Splitter) Split(line string) []string {
	line = strings.TrimFunc(line, func(r rune) bool { return r != '\t' && isSpace(r) })
	if s.Unfinished() {
		return s.table.ids(line, s.isID)
	}
	pieces := strings.FieldsFunc(line, isPunctuation)
	if s.Base58 && !s.started || !slices.ContainsFunc(pieces, s.isID) { // A column's name can look like Base58.
		if decoration.MatchString(line) {
			return nil
		}
		if t, ok := heading(line); ok {
			s.table = t
			return nil
		}
	}
	if s.table != nil {
		s.started = true
		return s.table.ids(line, s.isID)
	}

	if len(pieces) == 0 {
		return nil
	}
	if len(pieces) == 2 && len(pieces[0]) == 1 && isFloat(line) {
		pieces = []string{line} // It has a decimal comma.
	}
	ids, short := pieces[:0], false
	for _, piece := range pieces {
		if s.isID(piece) {
			ids = append(ids, piece)
		} else if isInteger(piece) {
			short = true
		}
	}
	switch {
	case len(ids) > 0:
		s.SkippedNumbers = s.SkippedNumbers || short
	case !s.started && !s.Base58 && title.MatchString(line) && !damaged.MatchString(line), total.MatchString(line):
		return nil
	default:
		ids = []string{strings.TrimFunc(line, isPunctuation)}
	}
	s.started = true
	return ids
}

// Unfinished reports whether the text so far ends inside a quoted cell.
func (s *Splitter) Unfinished() bool { return s.table != nil && s.table.open != nil }

func (s *Splitter) isID(text string) bool {
	switch {
	case len(text) < len("1e7"):
		return false
	case Unprefix(text) != "":
		return true
	case s.Base58:
		return base58ID.MatchString(text)
	}
	digits, _ := cutDigits(strings.TrimPrefix(text, "-"))
	return len(digits) >= 8 || wholeDigits(text) >= 8
}

// Unprefix returns the Base58 in an ID such as ord_5y1m1WcGsCW, and "" for other text.
func Unprefix(text string) string {
	if !strings.Contains(text, "_") || !prefixed.MatchString(text) {
		return ""
	}
	return text[strings.LastIndexByte(text, '_')+1:]
}

func isInteger(text string) bool {
	digits, rest := cutDigits(text)
	return digits != "" && rest == ""
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func isSpace(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }

func isPunctuation(r rune) bool {
	return !isDigit(r) && !unicode.IsLetter(r) && (isSpace(r) || strings.ContainsRune("\"'`“”‘’,，、;；:：=|│[](){}", r))
}
