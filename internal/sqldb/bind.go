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
	if d == SQLite || len(args) == 0 {
		return query, args
	}
	n := 0
	query = placeholder.ReplaceAllStringFunc(query, func(match string) string {
		if match != "?" {
			return match
		}
		if n++; d == MySQL {
			return literal(args[n-1])
		}
		return "$" + strconv.Itoa(n)
	})
	if d == MySQL {
		args = nil
	}
	return query, args
}

// placeholder also matches quoted text, such as a schema's name, in which ? is none.
var placeholder = regexp.MustCompile("\\?|`[^`]*`|\"[^\"]*\"|'[^']*'")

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

// PostgresLiteral quotes text, and also escapes what would end a dollar quote, or be taken for a placeholder.
func PostgresLiteral(text string) string {
	escaped := strings.NewReplacer(`\`, `\\`, `'`, `\x27`, `$`, `\x24`, `?`, `\x3f`).Replace(text)
	if escaped == text {
		return "'" + text + "'"
	}
	return "E'" + escaped + "'"
}
