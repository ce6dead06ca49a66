package sqltype

import (
	"bytes"
	"encoding/json"
	"io"
)

func blank(text []byte) bool { return len(bytes.TrimSpace(text)) == 0 }

func allDigits(text []byte) bool { return len(bytes.TrimLeft(text, "0123456789")) == 0 }

func isNull(data []byte) bool { return string(data) == "null" }

// quoted returns what stands between the quotes of a JSON string.
func quoted(data []byte) (inner []byte, ok bool) {
	if len(data) < 2 || data[0] != '"' || data[len(data)-1] != '"' {
		return nil, false
	}
	return data[1 : len(data)-1], true
}

// unquote returns the text of a JSON string, and anything else as it stands.
func unquote(data []byte) []byte {
	inner, ok := quoted(data)
	if !ok {
		return data
	} else if len(inner) > maxInput || bytes.IndexByte(inner, '\\') < 0 {
		return inner
	}
	var text string
	if json.Unmarshal(bytes.Clone(data), &text) != nil {
		return data
	}
	return []byte(text)
}

// writeQuoted writes text that needs no escapes as a JSON string. gqlgen takes
// no error from a marshaler: it writes to a buffer.
func writeQuoted(w io.Writer, text string) { _, _ = io.WriteString(w, `"`+text+`"`) }
