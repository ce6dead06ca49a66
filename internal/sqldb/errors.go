package sqldb

import (
	"errors"
	"regexp"
)

// ErrUnsupported means that the database speaks none of the three dialects.
var ErrUnsupported = errors.New("this database is not supported; Firn needs MySQL, MariaDB, PostgreSQL or SQLite, or a server that is compatible with one")

// ErrSharded means that a table was looked for in a sharded keyspace.
var ErrSharded = errors.New(`on Vitess, Firn's tables must be in an unsharded keyspace; name the table as "keyspace.table"`)

var (
	missingTable = kind("42P01", `Error 1146|no such table|relation ".*" does not exist`)

	// Another transaction made this one fail with nothing written. Galera reports a conflict
	// between nodes as a deadlock, and Group Replication as 3101 or 1180. 1020 is MariaDB's
	// under snapshot isolation, and 9007 TiDB's.
	conflict = kind("40001", `Error (1213|3101|1020|9007)|Error 1180.*Got error 149|could not serialize access|database (table |schema )?is locked`)

	// The server takes no writes: a replica, a demoted primary, or a node that has left its cluster.
	readOnly = kind("25006", `Error (1290|1792|1836|1047)|in a read-only transaction`)

	// Vitess has no route to a table: its keyspace is sharded, and has no vindex for it.
	notRouted = regexp.MustCompile(`Error 1105.*: table \S+ not found`)

	statementExists = kind("42P05", `prepared statement ".*" already exists`)
)

// IsMissingTable reports whether err says that a table does not exist.
func IsMissingTable(err error) bool { return missingTable(err) }

// kind returns a test for PostgreSQL's SQLSTATE, if the driver has a method for it, or else
// for the server's code or message in the error's text. So no driver has to be imported.
func kind(state, texts string) func(error) bool {
	text := regexp.MustCompile(`SQLSTATE[ =]` + state + `|` + texts)
	return func(err error) bool {
		if coded := interface{ SQLState() string }(nil); errors.As(err, &coded) {
			return coded.SQLState() == state
		}
		return err != nil && text.MatchString(err.Error())
	}
}
