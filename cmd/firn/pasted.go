package main

import (
	"slices"
	"strings"
	"unicode"
)

// isPunctuation knows what surrounds IDs that were copied from JSON, SQL, a table or a chat.
func isPunctuation(r rune) bool {
	return (r < '0' || r > '9') &&
		(unicode.IsSpace(r) || strings.ContainsRune("\"'`“”‘’,，、;；|[]()\ufeff\u200b\u200e\u200f", r))
}

// splitPasted returns the IDs on a line. A line with a short piece stays whole, to be
// refused: "2,139,262" and "2,13E+18" are each one damaged number, not a list.
func splitPasted(line string) []string {
	const shortest = 8
	pieces := strings.FieldsFunc(line, isPunctuation)
	if len(pieces) > 1 && slices.ContainsFunc(pieces, func(s string) bool { return len(s) < shortest }) {
		return []string{strings.TrimFunc(line, isPunctuation)}
	}
	return pieces
}
