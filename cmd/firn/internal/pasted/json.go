package pasted

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
)

const maxJSON = 32 << 20

// A JSONReader reads the JSON objects and arrays at the start of a text.
type JSONReader struct {
	// Invalid is why the text that ended the JSON is none, if it began with a bracket.
	Invalid error

	source  lineCounter
	decoder *json.Decoder
}

type lineCounter struct {
	io.LimitedReader
	lines int
}

func (c *lineCounter) Read(p []byte) (int, error) {
	n, err := c.LimitedReader.Read(p)
	c.lines += bytes.Count(p[:n], []byte("\n"))
	return n, err
}

// NewJSONReader returns nil if r does not start with a bracket.
func NewJSONReader(r *bufio.Reader) *JSONReader {
	var start []byte
	for err := error(nil); err == nil && len(bytes.TrimSpace(start)) == 0; {
		start, err = r.Peek(len(start) + 1)
	}
	if !bytes.ContainsAny(start, "[{") {
		return nil
	}
	j := &JSONReader{source: lineCounter{LimitedReader: io.LimitedReader{R: r}}}
	j.decoder = json.NewDecoder(&j.source)
	j.decoder.UseNumber()
	return j
}

// Next returns an object or an array, or else io.EOF where there is no more JSON.
func (j *JSONReader) Next() (value any, err error) {
	j.source.N = maxJSON
	j.decoder.More() // waits for the value's first byte
	var first [1]byte
	if _, _ = j.decoder.Buffered().Read(first[:]); first[0] != '[' && first[0] != '{' {
		return nil, io.EOF
	}
	switch err = j.decoder.Decode(&value); {
	case err == nil:
		return value, nil
	case j.source.N == 0:
		return nil, errors.New("a JSON value is longer than 32 MiB; print one row on each line")
	}
	j.Invalid = err
	return nil, io.EOF
}

// Rest returns what follows the JSON, and the number of lines before it.
func (j *JSONReader) Rest() (rest io.Reader, lines int) {
	buffered, _ := io.ReadAll(j.decoder.Buffered())
	return io.MultiReader(bytes.NewReader(buffered), j.source.R), j.source.lines - bytes.Count(buffered, []byte("\n"))
}

// SplitJSON returns the IDs in a value. Their order does not depend on that of an object's
// members, which some tools sort.
func (s *Splitter) SplitJSON(value any) []string { return s.appendJSON(nil, value, true) }

// appendJSON takes any number where an ID is expected: in a bare list, or under a name like id.
// Elsewhere it wants more digits than a phone number or Unix milliseconds have.
func (s *Splitter) appendJSON(ids []string, value any, expected bool) []string {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			ids = s.appendJSON(ids, item, expected)
		}
	case map[string]any:
		names := slices.AppendSeq(make([]string, 0, len(value)), maps.Keys(value))
		slices.SortFunc(names, func(a, b string) int {
			return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) // id goes before user_id
		})
		for _, name := range names {
			if !s.Base58 { // A name can look like Base58.
				ids = s.appendText(ids, name, false)
			}
			ids = s.appendJSON(ids, value[name], isIDName(strings.TrimSuffix(name, "s")))
		}
	case json.Number:
		return s.appendText(ids, string(value), expected)
	case string:
		return s.appendText(ids, value, expected)
	}
	return ids
}

func (s *Splitter) appendText(ids []string, value string, expected bool) []string {
	if expected && !s.Base58 && wholeDigits(strings.TrimPrefix(value, "-")) > 0 {
		return append(ids, value)
	}
	for piece := range strings.FieldsFuncSeq(value, isPunctuation) {
		if s.isID(piece) && (s.Base58 || wholeDigits(piece) > 13 || Unprefix(piece) != "") || expected && damaged.MatchString(piece) {
			ids = append(ids, piece)
		}
	}
	return ids
}
