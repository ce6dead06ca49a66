package entid

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"entgo.io/ent/dialect"

	"github.com/firnid/firn/entid/internal/insert"
)

var (
	errUnreadable = errors.New("the statement is not one that Ent built: if another driver rewrites statements, put it inside entid.Wrap")
	errNoColumn   = errors.New("cannot tell which column is the key: generate the client again, and install entid.Hook")
	errHookOrder  = errors.New("a hook that runs after entid.Hook would see keys that a bulk upsert does not store: " +
		"add entid.StoredKeys to the end of the schema's Hooks, or to the end of client.Use if the schema and its mixins have none")
	errNewContext = errors.New("a hook replaced the context, so the keys cannot be followed: pass on the hook's context or one derived from it, such as context.WithoutCancel(ctx)")
)

// A write is an insert of Firn's keys that needs the driver's help.
type write struct {
	*insert.Statement
	query  string
	args   []any
	column int     // the key's
	sent   []int64 // the key of each row
	create *create // nil outside the hook
	hooks  hookChain
}

// keyArg returns the argument that is a row's key.
func (w *write) keyArg(row int) any { return argAt(w.args, w.Arg(row, w.column)) }

func argAt(args []any, i int) any {
	if i < 0 {
		return nil
	}
	return args[i]
}

// recognize returns nil for a statement that is safe to run as it is.
//
// Outside the hook, as when a later hook has dropped the context, it goes by the
// statement and its caller.
func recognize(ctx context.Context, dialectName, query string, args []any) (*write, error) {
	c := createOf(ctx)
	if c != nil && c.mutation == nil {
		return nil, nil
	}
	var builder string
	if c != nil {
		if builder = builderFile(); c.isOutside(builder) {
			c = nil
		}
	}
	// Of plain inserts, only MySQL's of integer keys go wrong.
	plainIsSafe := dialectName != dialect.MySQL || c != nil && !c.schema.integer
	if isPlainInsert(query) {
		if builder != "" && c.isInsertedBy(args) && hasColumn(dialectName, query, c.schema.column) {
			return &write{Statement: new(insert.Statement), query: query, args: args, create: c}, nil // Its rows need no reading.
		}
		if plainIsSafe {
			return nil, nil
		}
	}
	if c == nil && builder == "" { // The stack has not been read yet.
		builder = builderFile()
	}
	if builder == "" && !c.isInsertedBy(args) { // the program's own SQL
		return nil, nil
	}
	statement, err := insert.Parse(dialectName, query, len(args))
	if err != nil && (c != nil || slices.ContainsFunc(args, isKeyPointer)) {
		return nil, fmt.Errorf("entid: %w (%w)", errUnreadable, err)
	}
	if statement == nil || plainIsSafe && !statement.Upsert {
		return nil, nil
	}
	w := &write{Statement: statement, query: query, args: args, create: c}
	found, err := w.findKeys()
	if err == nil {
		err = w.checkHooks(found)
	}
	if err != nil {
		return nil, w.wrap(err)
	}
	if !found {
		return nil, nil
	}
	return w, nil
}

// checkHooks refuses an insert after which a hook or an edge would get a wrong key.
func (w *write) checkHooks(foundKeys bool) error {
	if w.create != nil && !w.Upsert {
		return nil
	}
	w.hooks = w.waitingHooks()
	switch bulkUpsert := !w.hooks.single && w.Upsert; {
	case !w.hooks.exposed:
	case w.create == nil && (bulkUpsert || !foundKeys):
		return errNewContext
	case bulkUpsert:
		return errHookOrder
	}
	return nil
}

// isPlainInsert reports, without parsing, whether query is surely no upsert.
func isPlainInsert(query string) bool {
	return strings.HasPrefix(query, "INSERT INTO ") && !mentions(query, "CONFLICT") && !mentions(query, "DUPLICATE")
}

// hasColumn reports whether a plain insert sets the column.
func hasColumn(dialectName, query, column string) bool {
	_, columns, _ := strings.Cut(query, " (")
	columns, _, _ = strings.Cut(columns, ")")
	return strings.Contains(columns, quoted(dialectName, column))
}

func quoted(dialectName, name string) string {
	if dialectName == dialect.Postgres {
		return `"` + name + `"`
	}
	return "`" + name + "`"
}

func mentions(query, keyword string) bool {
	return strings.Contains(query, keyword) || strings.Contains(query, strings.ToLower(keyword))
}

func (w *write) wrap(err error) error { return fmt.Errorf("entid: insert into %s: %w", w.Table, err) }

// findKeys sets w.column and w.sent, and reports whether the keys are Firn's.
func (w *write) findKeys() (found bool, err error) {
	if w.column, err = w.findColumn(); w.column < 0 {
		return false, err
	}
	w.sent = make([]int64, w.Rows())
	for row := range w.sent {
		arg := w.keyArg(row)
		key, ok := numberIn(arg)
		isInteger := !isKeyPointer(arg)
		if w.create != nil && (!ok || isInteger != w.create.schema.integer) {
			return false, errUnreadable
		}
		if !ok || isInteger && key == 0 { // MySQL takes zero as a request for auto-increment.
			return false, nil
		}
		w.sent[row] = key
	}
	return true, nil
}

// findColumn returns -1 if the statement leaves the key to the database.
func (w *write) findColumn() (int, error) {
	if w.Returning != "" {
		return w.Column(w.Returning.Plain()), nil
	}
	name := keyName
	if w.create != nil {
		name = w.create.schema.column
	}
	if column := w.Column(name); column >= 0 || !w.Upsert {
		return column, nil
	}
	// The key has another column, and its struct tag is missing or out of reach.
	var pointers []int
	for column := range w.Columns {
		if isKeyPointer(argAt(w.args, w.Arg(0, column))) {
			pointers = append(pointers, column)
		}
	}
	switch {
	case len(pointers) == 0:
		return -1, nil
	case len(pointers) == 1 && w.create != nil:
		return pointers[0], nil
	default:
		return -1, errNoColumn
	}
}

// isKeyPointer reports whether arg points to a Key. Ent passes a new row's Key as
// a pointer, the same one to the insert and to each statement that adds an edge,
// and afterwards reads the row's key from it.
func isKeyPointer(arg any) bool {
	v := reflect.ValueOf(arg)
	return v.Kind() == reflect.Pointer && !v.IsNil() && isKey(v.Type().Elem())
}

// numberIn returns the number in an Integer, or in the Key that arg points to.
func numberIn(arg any) (int64, bool) {
	switch arg.(type) {
	case int, int64, uint64:
		return getNumber(reflect.ValueOf(arg)), true
	}
	if isKeyPointer(arg) {
		return getNumber(reflect.ValueOf(arg).Elem()), true
	}
	return 0, false
}
