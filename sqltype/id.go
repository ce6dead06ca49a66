// Package sqltype defines Firn's ID, which is a BIGINT in SQL and a string in
// JSON, and the Source that issues IDs.
//
// [ID] is written in decimal, [Base58ID] in 11 characters of Base58, and
// [NullID] is an ID that may be NULL. Each has the methods that database/sql,
// the standard encoders and the common web, cache and database libraries look
// for, though this package imports none of those libraries. Nothing here blocks,
// and a method that fails leaves its receiver as it was.
package sqltype

import (
	"database/sql/driver"
	"io"
	"math"
	"strconv"
)

// ID is a 64-bit key. The zero ID means that none has been assigned, but it
// is stored and encoded like any other, as negative IDs are.
//
// For a key type of your own, use [Of] or embed ID in a struct. "type UserID ID"
// would drop every method.
type ID int64

// Unset is the one ID that can be neither stored nor read. It is the default
// of an Ent key, so that a client without Firn's hook fails and does not store
// a zero.
const Unset ID = math.MinInt64

// Parse reads a decimal ID, ignoring white space around it. Empty text, a
// fraction, an exponent and an overflow are errors that wrap [ErrInvalid].
func Parse(s string) (ID, error) { return parseDecimal([]byte(s)) }

// String returns the ID in decimal.
func (id ID) String() string { return strconv.FormatInt(int64(id), 10) }

// AppendText appends the ID in decimal to b. It never fails.
func (id ID) AppendText(b []byte) ([]byte, error) { return appendDecimal(b, id), nil }

// MarshalText returns the ID in decimal. It never fails.
//
// This is also what makes an ID a string in JSON. A MarshalJSON method would
// only be slower, since encoding/json scans whatever one returns.
func (id ID) MarshalText() ([]byte, error) { return id.AppendText(make([]byte, 0, maxDecimal)) }

// UnmarshalText is like [Parse], except that blank text is the zero ID.
func (id *ID) UnmarshalText(text []byte) error {
	if blank(text) {
		return id.set(0, nil)
	}
	return id.set(parseDecimal(text))
}

// UnmarshalJSON reads a string as UnmarshalText does, or a bare integer, which
// never passes through a float. A null changes nothing.
func (id *ID) UnmarshalJSON(data []byte) error {
	inner, _ := quoted(data)
	if v, ok := parseDigits(inner); ok { // Digits have no escapes to undo.
		return id.set(v, nil)
	}
	if isNull(data) {
		return nil
	}
	return id.UnmarshalText(unquote(data))
}

// MarshalBinary is MarshalText. The two must agree for go-redis, which writes
// with one and scans hashes with the other.
func (id ID) MarshalBinary() ([]byte, error) { return id.MarshalText() }

// UnmarshalBinary is UnmarshalText.
func (id *ID) UnmarshalBinary(data []byte) error { return id.UnmarshalText(data) }

// MarshalGQL writes the ID as a GraphQL string, for gqlgen.
func (id ID) MarshalGQL(w io.Writer) { writeQuoted(w, id.String()) }

// UnmarshalGQL reads a GraphQL string or integer, for gqlgen. It refuses a
// float that is too large to be exact. A nil changes nothing.
func (id *ID) UnmarshalGQL(v any) error {
	switch v := v.(type) {
	case nil:
		return nil
	case string:
		return id.UnmarshalParam(v)
	}
	return id.set(fromNumber(unwrap(v)))
}

// Value implements [driver.Valuer]. It fails only for [Unset].
func (id ID) Value() (driver.Value, error) {
	if id == Unset {
		return nil, errNeverFilled
	}
	return int64(id), nil
}

// Scan implements [database/sql.Scanner] for signed, unsigned, DECIMAL and text
// columns. NULL scans as zero; use *ID or [NullID] to tell the two apart. A
// value that is not exactly an ID is an error that wraps [ErrInvalid].
func (id *ID) Scan(src any) error {
	switch src := unwrap(src).(type) {
	case nil:
		return id.set(0, nil)
	case []byte:
		return id.set(parseColumn(src))
	case string:
		return id.set(parseColumn([]byte(src)))
	default:
		return id.set(fromNumber(src))
	}
}

// GormDataType makes GORM migrate the column as a plain BIGINT, with no
// auto-increment.
func (ID) GormDataType() string { return "bigint" }

// set stores the result of a conversion, unless it failed.
func (id *ID) set(v ID, err error) error {
	if err == nil {
		*id = v
	}
	return err
}

// setDecoded stores nil, a string or a number from a decoder, unless that failed.
func (id *ID) setDecoded(v any, err error) error {
	if v == nil || err != nil {
		return id.set(0, err)
	}
	return id.UnmarshalGQL(v)
}
