package sqldb

import (
	"errors"
	"slices"
	"strings"
)

// ErrUnsupported means that the database speaks none of the three dialects.
var ErrUnsupported = errors.New("this database is not supported; Firn needs MySQL, MariaDB, PostgreSQL or SQLite, or a server that is compatible with one")

// IsMissingTable reports whether err says that a table does not exist.
func IsMissingTable(err error) bool { return says(err, "42P01", "Error 1146", "no such table") }

// isConflict reports whether another transaction made this one fail with nothing
// written. Galera reports a conflict between nodes as a deadlock; 1020 is MariaDB's
// under snapshot isolation, and 9007 TiDB's.
func isConflict(err error) bool {
	return says(err, "40001", "Error 1213", "Error 1020", "Error 9007",
		"database is locked", "database table is locked", "database schema is locked")
}

// isReadOnly reports whether the connection leads to a server that takes no writes:
// a replica, a demoted primary, or a Galera node that has left its cluster.
func isReadOnly(err error) bool {
	return says(err, "25006", "Error 1290", "Error 1792", "Error 1836", "Error 1047")
}

// says reports whether err has PostgreSQL's SQLSTATE, or else one of MySQL's codes
// or SQLite's messages. Every driver passes these on, so none has to be imported.
func says(err error, state string, texts ...string) bool {
	if coded := interface{ SQLState() string }(nil); errors.As(err, &coded) {
		return coded.SQLState() == state
	}
	return err != nil && slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(err.Error(), text) })
}
