package sqltype

import (
	"errors"
	"fmt"
)

// ErrInvalid is wrapped by every error for input that is not an ID. The message
// names the cause and quotes at most 40 bytes, so it can be shown to a client.
var ErrInvalid = errors.New("invalid ID")

var errNeverFilled = errors.New("sqltype: the ID was never filled: call client.Use(entid.Hook(ids)), or entid.HookOf for another key type, and create the rows of an edge schema directly")

const (
	maxInput = 256 // bytes of text, white space included
	maxQuote = 40
)

// Causes that more than one reader reports.
const (
	isEmpty    = "is empty"
	isTooLong  = "is longer than 256 bytes"
	isReserved = "is reserved for a key that was never filled"
	overflows  = "does not fit in a signed 64-bit integer"
	wasRounded = "JavaScript or a spreadsheet may have rounded it, so pass IDs as strings"
)

func invalid(input []byte, cause string) error {
	more := ""
	if len(input) > maxQuote {
		input, more = input[:maxQuote], "..."
	}
	return fmt.Errorf("%w: %q%s %s", ErrInvalid, string(input), more, cause)
}
