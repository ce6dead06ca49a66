package sqldb

import (
	"errors"
	"strings"
)

// IsMissingTable reports whether err says that a table does not exist. It knows each
// database's own code or words, which drivers pass on.
func IsMissingTable(err error) bool {
	if coded := interface{ SQLState() string }(nil); errors.As(err, &coded) {
		return coded.SQLState() == "42P01"
	}
	return err != nil && (strings.Contains(err.Error(), "Error 1146") || strings.Contains(err.Error(), "no such table"))
}
