package entid

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"

	entsql "entgo.io/ent/dialect/sql"
)

// ErrNotStored is returned through [OpenDB] when a bulk upsert has edges for a
// row that already existed, and the database does not say which row that is.
// Ent rolls the upsert back; in a transaction of your own, you do.
var ErrNotStored = errors.New("the row already exists under a key that the database did not report: upsert without edges, query the rows, then add the edges")

// A cell is a pointer to a [Key]. Ent passes a new row's key, and no other
// value, as a pointer: the same one to the insert and then to each statement
// that adds an edge. So a cell names a row, and writing to it redirects the edges.
type cell interface {
	sql.Scanner
	driver.Valuer
	GormDataType() string // tells a Key from other scanners, such as sql.NullInt64
}

func valueOf(c cell) (int64, bool) {
	value, _ := c.Value() // The statement itself reports the error.
	n, ok := value.(int64)
	return n, ok
}

// An upsert is one INSERT with a conflict clause.
type upsert struct {
	table  string // quoted
	column string // the key's, quoted
	cells  []cell
	sent   []int64        // what the cells held at first
	stored map[int64]bool // the sent keys that are in a row; nil until known
}

// parseUpsert returns nil for any statement but an upsert of Firn's keys. It
// reads only what Ent's builder writes, which has values as placeholders.
func parseUpsert(query string, args any) *upsert {
	rest, isInsert := strings.CutPrefix(query, "INSERT INTO ")
	if !isInsert || !strings.Contains(rest, ") ON CONFLICT") && !strings.Contains(rest, ") ON DUPLICATE KEY") {
		return nil
	}
	head, rows, _ := strings.Cut(rest, ") VALUES (")
	table, columns, _ := strings.Cut(head, " (")
	u := &upsert{table: table}
	list, _ := args.([]any)
	for i, arg := range list {
		c, ok := arg.(cell)
		if !ok {
			continue
		}
		if key, ok := valueOf(c); ok {
			if u.cells == nil {
				u.column = columnOf(i, columns, rows)
			}
			u.cells, u.sent = append(u.cells, c), append(u.sent, key)
		}
	}
	if u.column == "" {
		return nil
	}
	return u
}

// columnOf returns the column that takes argument n of the first row. A value that
// the row lacks is written as NULL or DEFAULT, and takes no argument.
func columnOf(n int, columns, rows string) string {
	firstRow, _, _ := strings.Cut(rows, ")")
	names, values := strings.Split(columns, ", "), strings.Split(firstRow, ", ")
	for i, value := range values[:min(len(values), len(names))] {
		if value == "?" || strings.HasPrefix(value, "$") {
			if n--; n < 0 {
				return names[i]
			}
		}
	}
	return ""
}

// keepKey undoes what sql.ResolveWithNewValues does to the key, which is to
// replace the stored one with the one just drawn.
func (u *upsert) keepKey(query string) string {
	quote, assign := u.column[:1], " "+u.column+" = "
	keep := assign + u.table + "." + u.column
	query = strings.Replace(query, assign+"VALUES("+u.column+")", keep, 1)
	return strings.Replace(query, assign+quote+"excluded"+quote+"."+u.column, keep, 1)
}

// conn runs statements on a pool or in a transaction.
type conn struct {
	entsql.Conn

	// doubts maps each cell that may be in no row to its *upsert. It is nil
	// outside a transaction, where Ent never adds edges.
	doubts *sync.Map
}

func (c conn) doubt(u *upsert) {
	if c.doubts == nil {
		return
	}
	for i, cell := range u.cells {
		if !u.stored[u.sent[i]] {
			c.doubts.Store(cell, u)
		}
	}
}

// exec runs the statements that add edges, and MySQL's upserts.
func (c conn) exec(ctx context.Context, query string, args, v any) error {
	if err := c.checkEdges(ctx, args); err != nil {
		return err
	}
	result, wanted := v.(*sql.Result)
	if !wanted { // The insert of a join row has cells and a conflict clause too.
		return c.Exec(ctx, query, args, v)
	}
	u := parseUpsert(query, args)
	if u == nil {
		return c.Exec(ctx, query, args, v)
	}
	query = u.keepKey(query)
	if len(u.cells) > 1 {
		c.doubt(u)
		return c.Exec(ctx, query, args, v)
	}

	// MySQL has no RETURNING, but hands back one number given to LAST_INSERT_ID.
	// Zero means none, so the sign bit is flipped to let a stored key be zero.
	query += fmt.Sprintf(", %[1]s = IF(LAST_INSERT_ID(%[1]s ^ (1 << 63)), %[1]s, %[1]s)", u.column)
	if err := c.Exec(ctx, query, args, v); err != nil {
		return err
	}
	last, err := (*result).LastInsertId()
	if err != nil || last == 0 || last == u.sent[0] { // An AUTO_INCREMENT table echoes a new key.
		return err
	}
	return u.cells[0].Scan(last ^ math.MinInt64)
}

// checkEdges refuses a statement that would store a key that is in no row.
func (c conn) checkEdges(ctx context.Context, args any) error {
	if c.doubts == nil {
		return nil
	}
	list, _ := args.([]any)
	for _, arg := range list {
		cell, ok := arg.(cell)
		if !ok {
			continue
		}
		doubted, ok := c.doubts.Load(cell)
		if !ok {
			continue
		}
		u := doubted.(*upsert)
		if err := c.findStored(ctx, u); err != nil {
			return fmt.Errorf("entid: find the rows upserted into %s: %w", u.table, err)
		}
		if key, _ := valueOf(cell); !u.stored[key] {
			return fmt.Errorf("entid: upsert into %s: %w", u.table, ErrNotStored)
		}
	}
	return nil
}

// findStored asks MySQL, once, which keys a bulk upsert stored.
func (c conn) findStored(ctx context.Context, u *upsert) error {
	if u.stored != nil {
		return nil
	}
	args := make([]any, len(u.sent))
	for i, key := range u.sent {
		args[i] = key
	}
	var rows entsql.Rows
	query := "SELECT " + u.column + " FROM " + u.table + " WHERE " + u.column + " IN (?" + strings.Repeat(", ?", len(args)-1) + ")"
	if err := c.Query(ctx, query, args, &rows); err != nil {
		return err
	}
	defer rows.Close()
	var keys []int64
	if err := entsql.ScanSlice(rows, &keys); err != nil {
		return err
	}
	u.stored = make(map[int64]bool, len(keys))
	for _, key := range keys {
		u.stored[key] = true
	}
	return nil
}

// query runs the upserts of PostgreSQL and SQLite, which return their keys.
func (c conn) query(ctx context.Context, query string, args, v any) error {
	rows, ok := v.(*entsql.Rows)
	u := parseUpsert(query, args)
	if u == nil || !ok {
		return c.Query(ctx, query, args, v)
	}
	if err := c.Query(ctx, u.keepKey(query), args, v); err != nil {
		return err
	}
	rows.ColumnScanner = &returned{ColumnScanner: rows.ColumnScanner, conn: c, upsert: u}
	return nil
}

// returned is an upsert's result. Ent scans its nth key into the nth cell, so
// after a skipped row each cell holds the key of some later row.
type returned struct {
	entsql.ColumnScanner
	conn   conn
	upsert *upsert
	count  int
}

// Next gives each cell its own key back if the keys run out early.
func (r *returned) Next() bool {
	if r.ColumnScanner.Next() {
		r.count++
		return true
	}
	u := r.upsert
	if r.count >= len(u.cells) {
		return false
	}
	u.stored = make(map[int64]bool, r.count)
	for i, cell := range u.cells {
		if key, _ := valueOf(cell); i < r.count {
			u.stored[key] = true
		}
		_ = cell.Scan(u.sent[i]) // It held this value before.
	}
	r.conn.doubt(u)
	return false
}
