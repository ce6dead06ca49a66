// Package sqltype defines Firn's ID, which is a BIGINT in SQL and a string in
// JSON, and the Source that issues IDs.
package sqltype

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// ID is a 64-bit key. The zero ID means that none has been assigned.
type ID int64

// Unset is the one ID that cannot be stored. It is the default of an Ent key,
// so that a client without Firn's hook fails and does not store a zero.
const Unset ID = math.MinInt64

var errUnset = errors.New("sqltype: the ID was never filled: call client.Use(entid.Hook(ids)), and create the rows of an edge schema directly")

// Parse reads a decimal ID.
func Parse(s string) (ID, error) {
	n, err := strconv.ParseInt(strings.TrimSpace(s), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("sqltype: %.40q is not a decimal 64-bit ID", s)
	}
	return ID(n), nil
}

// String returns the ID in decimal.
func (id ID) String() string { return strconv.FormatInt(int64(id), 10) }

// MarshalText returns the ID in decimal.
func (id ID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText reads a decimal ID.
func (id *ID) UnmarshalText(text []byte) error {
	parsed, err := Parse(string(text))
	if err == nil {
		*id = parsed
	}
	return err
}

// Value implements [driver.Valuer].
func (id ID) Value() (driver.Value, error) {
	if id == Unset {
		return nil, errUnset
	}
	return int64(id), nil
}

// Scan implements [sql.Scanner]. NULL scans as zero.
func (id *ID) Scan(src any) error {
	var n sql.NullInt64
	if err := n.Scan(src); err != nil {
		return fmt.Errorf("sqltype: scan ID: %w", err)
	}
	*id = ID(n.Int64)
	return nil
}

// GormDataType makes GORM migrate the column as a plain BIGINT.
func (ID) GormDataType() string { return "bigint" }

// Base58ID is an ID of a second type that is also a BIGINT in SQL.
type Base58ID int64

// Value implements [driver.Valuer].
func (id Base58ID) Value() (driver.Value, error) { return ID(id).Value() }

// Scan implements [sql.Scanner]. NULL scans as zero.
func (id *Base58ID) Scan(src any) error { return (*ID)(id).Scan(src) }

// GormDataType makes GORM migrate the column as a plain BIGINT.
func (Base58ID) GormDataType() string { return "bigint" }
