package sqltype

import (
	"bytes"
	"database/sql/driver"
	"io"
)

// NullID is an ID that may be absent: NULL in SQL, null in JSON and GraphQL,
// and empty as text. Reading any of those makes it not Valid. Otherwise its
// methods are like those of [ID]. With Ent, use a Nillable field instead.
type NullID struct {
	ID    ID   `gorm:"-"` // or GORM would scan a []NullID as rows that have an id column
	Valid bool // whether ID is present
}

// Ptr returns a pointer to a copy of the ID, or nil if it is absent.
func (n NullID) Ptr() *ID {
	if !n.Valid {
		return nil
	}
	return &n.ID
}

// String returns the ID in decimal, or "null". An empty string would be unsafe:
// as a condition in GORM, it matches every row.
func (n NullID) String() string {
	if !n.Valid {
		return "null"
	}
	return n.ID.String()
}

// MarshalText returns the ID in decimal, or nothing. It never fails.
func (n NullID) MarshalText() ([]byte, error) {
	if !n.Valid {
		return []byte{}, nil
	}
	return n.ID.MarshalText()
}

// UnmarshalText reads a decimal ID. Blank text is an absent one, and so is "null"
// in any case, as String and SQL clients write it.
func (n *NullID) UnmarshalText(text []byte) error {
	if blank(text) || bytes.EqualFold(bytes.TrimSpace(text), []byte("null")) {
		return n.setValid(false, nil)
	}
	return n.setValid(true, n.ID.UnmarshalText(text))
}

// MarshalJSON returns a string or null. It never fails.
func (n NullID) MarshalJSON() ([]byte, error) {
	if !n.Valid {
		return []byte("null"), nil
	}
	b := append(make([]byte, 0, maxDecimal+2), '"')
	return append(appendDecimal(b, n.ID), '"'), nil
}

// UnmarshalJSON reads a string, an integer or null.
func (n *NullID) UnmarshalJSON(data []byte) error { return n.UnmarshalText(unquote(data)) }

// MarshalBinary is MarshalText.
func (n NullID) MarshalBinary() ([]byte, error) { return n.MarshalText() }

// UnmarshalBinary is UnmarshalText.
func (n *NullID) UnmarshalBinary(data []byte) error { return n.UnmarshalText(data) }

// MarshalGQL writes a GraphQL string or null, for gqlgen.
func (n NullID) MarshalGQL(w io.Writer) {
	data, _ := n.MarshalJSON()
	_, _ = w.Write(data)
}

// UnmarshalGQL reads a GraphQL string, integer or null, for gqlgen.
func (n *NullID) UnmarshalGQL(v any) error {
	if text, ok := v.(string); ok {
		return n.UnmarshalParam(text)
	}
	return n.setValid(v != nil, n.ID.UnmarshalGQL(v))
}

// Value implements [driver.Valuer].
func (n NullID) Value() (driver.Value, error) {
	if !n.Valid {
		return nil, nil
	}
	return n.ID.Value()
}

// Scan implements [database/sql.Scanner].
func (n *NullID) Scan(src any) error { return n.setValid(unwrap(src) != nil, n.ID.Scan(src)) }

// GormDataType makes GORM migrate the column as a plain BIGINT.
func (n NullID) GormDataType() string { return n.ID.GormDataType() }

// setDecoded stores nil, a string or a number from a decoder, unless that failed.
func (n *NullID) setDecoded(v any, err error) error {
	if err != nil {
		return err
	}
	return n.UnmarshalGQL(v)
}

// setValid finishes a read into n.ID, unless it failed.
func (n *NullID) setValid(present bool, err error) error {
	if err != nil {
		return err
	}
	if n.Valid = present; !present {
		n.ID = 0
	}
	return nil
}
