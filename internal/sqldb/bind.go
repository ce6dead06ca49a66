package sqldb

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// bind turns a query that has ? for every argument into what the driver is given.
//
// MySQL gets literals, because its driver would prepare the statement. Galera can
// report an aborted transaction to the command that closes a prepared statement,
// which has no reply, and then answer COMMIT with success.
func (d Dialect) bind(query string, args []any) (string, []any) {
	if d == SQLite {
		return query, args
	}
	var b strings.Builder
	for i, arg := range args {
		before, after, _ := strings.Cut(query, "?")
		if query = after; d == MySQL {
			b.WriteString(before + literal(arg))
		} else {
			b.WriteString(before + "$" + strconv.Itoa(i+1))
		}
	}
	if d == MySQL {
		args = nil
	}
	return b.String() + query, args
}

var plainText = regexp.MustCompile(`^[\w .:-]*$`)

// literal writes an integer or a string for MySQL. Hexadecimal needs no escapes, so
// it means the same in every SQL mode and connection character set.
func literal(arg any) string {
	switch arg.(type) {
	case int, int64:
		return fmt.Sprint(arg)
	}
	text := fmt.Sprint(arg)
	if plainText.MatchString(text) {
		return "'" + text + "'"
	}
	return fmt.Sprintf("_utf8mb4 X'%x'", text)
}
