package entid

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"entgo.io/ent/dialect"
	entsql "entgo.io/ent/dialect/sql"
	"entgo.io/ent/dialect/sql/sqlgraph"
	"entgo.io/ent/schema/field"
)

// ErrNotStored is returned when an upsert needs the key of a row that already existed, as
// a bulk upsert's edges do, and the database does not say which row that is. Ent rolls the upsert
// back; in a transaction of your own, you do.
var ErrNotStored = errors.New("the row already exists under a key that the database did not report: upsert without edges, query the rows, then add the edges")

// An insert runs Ent's INSERT, and gives each row its stored key before Ent adds
// the edges and before any hook returns.
type insert struct {
	rows          []*sqlgraph.CreateSpec
	entity        func(row int) (key reflect.Value, isNew bool) // nil outside a bulk create
	mysql, upsert bool

	refusal error // why the statement must not run
	ran     bool
}

func newInsert(drv dialect.Driver, rows []*sqlgraph.CreateSpec, conflict *[]entsql.ConflictOption, entity func(int) (reflect.Value, bool)) dialect.Driver {
	in := &insert{rows: rows, entity: entity, mysql: drv.Dialect() == dialect.MySQL, upsert: len(*conflict) > 0}
	if in.mysql { // Ent would replace numeric keys with LAST_INSERT_ID and the numbers after it.
		rows[0].ID.Type = field.TypeOther
	}
	if in.upsert {
		*conflict = append(slices.Clip(*conflict), in.keepKey(*conflict))
	}
	return &insertDriver{drv, in}
}

// exec runs the insert on MySQL, and the statements for edges on every database.
func (in *insert) exec(ctx context.Context, conn dialect.ExecQuerier, query string, args, v any) error {
	isUpsert, readsBack := in.upsert && !in.ran, in.readsBack()
	if in.ran = true; in.refusal != nil {
		return in.refusal
	}
	if err := conn.Exec(ctx, query, args, v); err != nil {
		return err
	}
	switch {
	case readsBack:
		return in.readBack(ctx, conn)
	case isUpsert && len(in.rows) == 1:
		key, ok, err := reportedKey(*v.(*sql.Result), keyIn(in.rows[0]))
		if err == nil && !ok {
			return in.findSkipped(ctx, conn)
		}
		in.setKey(0, key)
		return err
	}
	return nil
}

// readsBack reports whether the next statement is a bulk upsert on MySQL that has
// to ask which of its keys were stored.
func (in *insert) readsBack() bool {
	if in.ran || !in.mysql || !in.upsert || len(in.rows) == 1 {
		return false
	}
	for row, spec := range in.rows {
		if _, isNew := in.entity(row); isNew || hasEdgesInOtherRows(spec) {
			return true
		}
	}
	return false
}

func (in *insert) readBack(ctx context.Context, conn dialect.ExecQuerier) error {
	sent := make([]int64, len(in.rows))
	for row, spec := range in.rows {
		sent[row] = keyIn(spec)
	}
	slices.Sort(sent)
	var stored []int64
	for page := range slices.Chunk(sent, 10_000) { // the most rows that Vitess lets a query return
		keys, err := in.keysWhere(ctx, conn, among(in.rows[0].ID.Column, page))
		if err != nil {
			return fmt.Errorf("entid: read the new keys: %w", err)
		}
		stored = append(stored, keys...)
	}
	return in.match(stored, false)
}

// among matches the sorted keys. MariaDB reads a range several times as fast as a list of
// its members, and literals need no prepared statement.
func among(column string, sorted []int64) *entsql.Predicate {
	var ranges []*entsql.Predicate
	var singles []string
	for len(sorted) > 0 {
		n := 1
		for n < len(sorted) && sorted[n] == sorted[n-1]+1 {
			n++
		}
		if n == 1 {
			singles = append(singles, strconv.FormatInt(sorted[0], 10))
		} else {
			between := fmt.Sprintf(" BETWEEN %d AND %d", sorted[0], sorted[n-1])
			ranges = append(ranges, entsql.P(func(b *entsql.Builder) { b.Ident(column).WriteString(between) }))
		}
		sorted = sorted[n:]
	}
	if len(singles) > 0 {
		ranges = append(ranges, entsql.In(column, entsql.Raw(strings.Join(singles, ","))))
	}
	return entsql.Or(ranges...)
}

// keysWhere returns the keys of the rows that match, on MySQL.
func (in *insert) keysWhere(ctx context.Context, conn dialect.ExecQuerier, p *entsql.Predicate) ([]int64, error) {
	spec := in.rows[0]
	query, args := entsql.Dialect(dialect.MySQL).Select(spec.ID.Column).From(entsql.Table(spec.Table).Schema(spec.Schema)).Where(p).Query()
	return queryKeys(ctx, conn, query, args, new(entsql.Rows))
}

// query runs the insert on PostgreSQL and SQLite, which return keys. Ent would give the nth
// key to the nth row, but a skipped row returns none, and the order is not promised. So in a
// bulk create, Ent gets the result only after it has been read.
func (in *insert) query(ctx context.Context, conn dialect.ExecQuerier, query string, args, v any) error {
	if in.ran = true; in.refusal != nil {
		return in.refusal
	}
	if in.entity == nil {
		return conn.Query(ctx, query, args, v)
	}
	stored, err := queryKeys(ctx, conn, query, args, v.(*entsql.Rows))
	if err != nil || !in.upsert {
		return err
	}
	return in.match(stored, len(stored) == len(in.rows))
}

// match gives the rows of a bulk upsert their keys. If stored has one for each row, they are
// taken to be in order, unless a key came back in the place of a row that was not sent with it.
// Otherwise, all that is known is which rows are stored under the key that they were sent with.
func (in *insert) match(stored []int64, oneForEach bool) error {
	sorted := slices.Sorted(slices.Values(stored))
	cameBack := func(row int) bool {
		_, found := slices.BinarySearch(sorted, keyIn(in.rows[row]))
		return found
	}
	inOrder := oneForEach
	for row := 0; inOrder && row < len(stored); row++ {
		inOrder = stored[row] == keyIn(in.rows[row]) || !cameBack(row)
	}
	for row, spec := range in.rows {
		switch _, isNew := in.entity(row); {
		case inOrder:
			in.setKey(row, stored[row])
		case cameBack(row) && (isNew || !oneForEach): // A preset key out of place may be another row's.
		case hasEdgesInOtherRows(spec):
			return fmt.Errorf("entid: %w", ErrNotStored)
		case isNew:
			in.setKey(row, 0)
		}
	}
	return nil
}

// setKey changes the key that Ent gives to a row's edges, entity and mutation.
func (in *insert) setKey(row int, key int64) {
	id := in.rows[row].ID
	if v := reflect.ValueOf(id.Value); v.Kind() == reflect.Pointer {
		setNumber(v.Elem(), key)
	} else {
		id.Value = key
	}
	if in.entity != nil {
		v, _ := in.entity(row)
		setNumber(v, key)
	}
}

// keyIn returns a row's key. Ent's spec holds an Integer, or a pointer to a Key.
func keyIn(spec *sqlgraph.CreateSpec) int64 {
	return getNumber(reflect.Indirect(reflect.ValueOf(spec.ID.Value)))
}

func hasEdgesInOtherRows(spec *sqlgraph.CreateSpec) bool {
	return slices.ContainsFunc(spec.Edges, func(e *sqlgraph.EdgeSpec) bool {
		return e.Rel == sqlgraph.M2M || e.Rel == sqlgraph.O2M || e.Rel == sqlgraph.O2O && !e.Inverse
	})
}

// queryKeys runs a statement whose result is one column of keys, and closes rows.
func queryKeys(ctx context.Context, conn dialect.ExecQuerier, query string, args any, rows *entsql.Rows) (keys []int64, err error) {
	if err := conn.Query(ctx, query, args, rows); err != nil {
		return nil, err
	}
	var key int64
	for dest := []any{&key}; err == nil && rows.Next(); keys = append(keys, key) {
		err = rows.Scan(dest...)
	}
	return keys, errors.Join(err, rows.Err(), rows.Close())
}
