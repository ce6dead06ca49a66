package sqltype

import (
	"bytes"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"io"

	"github.com/firnid/firn/internal/base58"
)

// Base58 returns the ID as 11 characters of Bitcoin's Base58 alphabet.
// Non-negative IDs sort the same way in this form as they do as numbers.
func (id ID) Base58() string {
	var text [base58.Width]byte
	base58.Encode(&text, uint64(id))
	return string(text[:])
}

// ParseBase58 reads what [ID.Base58] returns, with or without its padding of
// ones, ignoring white space around it. Empty text, a character outside the
// alphabet and an overflow are errors that wrap [ErrInvalid].
func ParseBase58(s string) (ID, error) { return parseBase58([]byte(s)) }

func parseBase58(text []byte) (ID, error) {
	if len(text) > maxInput {
		return 0, invalid(text, isTooLong)
	}
	text = bytes.TrimSpace(text)
	if len(text) == 0 {
		return 0, invalid(text, isEmpty)
	}
	if len(text) > base58.Width {
		return 0, invalid(text, "is longer than the 11 characters of a Base58 ID")
	}
	padded := text
	if len(text) < base58.Width {
		padded = append([]byte(base58.Zero[len(text):]), text...)
	}
	if n, ok := base58.Decode((*[base58.Width]byte)(padded)); ok {
		return fromInt(int64(n))
	}
	if len(bytes.Trim(text, base58.Alphabet)) > 0 {
		return 0, invalid(text, "is not Base58, which has letters and digits except 0, O, I and l")
	}
	return 0, invalid(text, "does not fit in 64 bits")
}

// Base58ID is an ID that is a BIGINT in SQL and Base58 in JSON, URLs and other
// text. Convert between the two with ID(x) and Base58ID(x). Except as noted,
// its methods are like those of [ID].
type Base58ID int64

// Base58 returns the ID as [ID.Base58] does. Use it, not String, to build a URL.
func (id Base58ID) Base58() string { return ID(id).Base58() }

// String returns the ID in decimal, as the database shows it. Base58 here would
// be unsafe: GORM runs a string that is not a number as raw SQL.
func (id Base58ID) String() string { return ID(id).String() }

// AppendText appends the ID in Base58 to b. It never fails.
func (id Base58ID) AppendText(b []byte) ([]byte, error) {
	b = append(b, base58.Zero...)
	base58.Encode((*[base58.Width]byte)(b[len(b)-base58.Width:]), uint64(id))
	return b, nil
}

// MarshalText returns the ID in Base58. It never fails.
func (id Base58ID) MarshalText() ([]byte, error) { return id.AppendText(make([]byte, 0, base58.Width)) }

// UnmarshalText is like [ParseBase58], except that blank text is the zero ID,
// and that it refuses unpadded text with no letter: "42" is more likely a
// decimal ID, and would name another row.
func (id *Base58ID) UnmarshalText(text []byte) error {
	if blank(text) {
		return (*ID)(id).set(0, nil)
	}
	if trimmed := bytes.TrimSpace(text); len(trimmed) != base58.Width && allDigits(trimmed) {
		return invalid(trimmed, "looks decimal: "+wantBase58)
	}
	return (*ID)(id).set(parseBase58(text))
}

const wantBase58 = "want a string of 11 Base58 characters"

// UnmarshalJSON reads a string as UnmarshalText does. A null changes nothing,
// and a number is an error.
func (id *Base58ID) UnmarshalJSON(data []byte) error {
	if isNull(data) {
		return nil
	}
	// Under the ",string" option, encoding/json has already taken the quotes off.
	// Text that is also a JSON value cannot be told from that value.
	if _, ok := quoted(data); !ok && json.Valid(bytes.Clone(data)) {
		return invalid(data, "is not a string: "+wantBase58+`, in a field without the ",string" option`)
	}
	return id.UnmarshalText(unquote(data))
}

// MarshalBinary is MarshalText.
func (id Base58ID) MarshalBinary() ([]byte, error) { return id.MarshalText() }

// UnmarshalBinary is UnmarshalText.
func (id *Base58ID) UnmarshalBinary(data []byte) error { return id.UnmarshalText(data) }

// MarshalGQL writes the ID as a GraphQL string, for gqlgen.
func (id Base58ID) MarshalGQL(w io.Writer) { writeQuoted(w, id.Base58()) }

// UnmarshalGQL reads a GraphQL string, for gqlgen. It refuses numbers.
func (id *Base58ID) UnmarshalGQL(v any) error {
	switch v := v.(type) {
	case nil:
		return nil
	case string:
		return id.UnmarshalParam(v)
	}
	if isKey(v) {
		return (*ID)(id).UnmarshalGQL(v)
	}
	return fmt.Errorf("%w: got a %T, %s", ErrInvalid, v, wantBase58)
}

// Value implements [driver.Valuer] as [ID.Value] does.
func (id Base58ID) Value() (driver.Value, error) { return ID(id).Value() }

// Scan implements [database/sql.Scanner] as [ID.Scan] does: text from a
// database is decimal.
func (id *Base58ID) Scan(src any) error { return (*ID)(id).Scan(src) }

// GormDataType makes GORM migrate the column as a plain BIGINT.
func (id Base58ID) GormDataType() string { return ID(id).GormDataType() }
