package model

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"

	"github.com/firnid/firn/internal/arg"
	"github.com/firnid/firn/sqltype"
)

// A Config holds the plugin's options.
type Config struct {
	Sources      map[string]sqltype.Source // the default has the name ""
	IntegerKeys  bool
	LargeNumbers bool
	Excluded     []Table
}

// A Registry describes the models of one GORM handle, and knows which tables they
// belong to. It is safe for concurrent use.
type Registry struct {
	*Config
	// Each holds *Info by *schema.Schema. One struct may be stored in an excluded table and in another.
	models, excludedModels sync.Map
	defaultSchema          atomic.Pointer[string]

	mu     sync.RWMutex
	tables map[string][]knownTable // by Table.Name, the latest first; a list never changes
}

// NewRegistry returns a registry that knows no table.
func NewRegistry(c *Config) *Registry { return &Registry{Config: c, tables: map[string][]knownTable{}} }

type knownTable struct {
	Table
	model *Info
}

// Of returns the model of a schema in its own table.
func (r *Registry) Of(db *gorm.DB, s *schema.Schema) *Info { return r.In(db, s, ParseTable(s.Table)) }

// In returns the model of a schema in a table.
func (r *Registry) In(db *gorm.DB, s *schema.Schema, table Table) *Info {
	models := &r.models
	for _, excluded := range r.Excluded {
		if same, err := r.same(db, excluded, table); err != nil {
			return &Info{Schema: s, Err: err}
		} else if same {
			models = &r.excludedModels
		}
	}
	if m, ok := models.Load(s); ok {
		return m.(*Info)
	}
	// A schema that is reached through a relation may be unfinished. Parse waits for it.
	finished, err := Parse(db, s.ModelType)
	if err != nil {
		return &Info{Schema: s, Err: err}
	}
	m, _ := models.LoadOrStore(finished, r.describe(finished, models != &r.models))
	models.Store(s, m)
	return m.(*Info)
}

// Parse returns GORM's schema of a struct type.
func Parse(db *gorm.DB, t reflect.Type) (*schema.Schema, error) {
	stmt := gorm.Statement{DB: db}
	err := stmt.Parse(reflect.New(t).Interface())
	return stmt.Schema, err
}

// OfValue returns the model of a value that the user passed as one.
func (r *Registry) OfValue(db *gorm.DB, value any) (*Info, error) {
	if arg.IsNil(value) {
		return nil, fmt.Errorf("gormid: a model is nil: pass one such as &User{}: %w", gorm.ErrModelValueRequired)
	}
	stmt := gorm.Statement{DB: db}
	if err := stmt.Parse(value); err != nil {
		return nil, fmt.Errorf("gormid: read the model %T: %w", value, err)
	}
	return r.Of(db, stmt.Schema), nil
}

// OfStatement returns a statement's model, or else the one that its table is known by, or nil.
func (r *Registry) OfStatement(db *gorm.DB) *Info {
	if s := db.Statement.Schema; s != nil {
		return r.In(db, s, TableOf(db.Statement))
	}
	return r.Known(db, TableOf(db.Statement))
}

// Known returns the model that a table was remembered with, or nil.
func (r *Registry) Known(db *gorm.DB, table Table) *Info {
	r.mu.RLock()
	namesakes := r.tables[table.Name]
	r.mu.RUnlock()
	for _, known := range namesakes {
		if same, _ := r.same(db, known.Table, table); same { // the statement will meet the same error
			return known.model
		}
	}
	return nil
}

// MissingKey returns a table's filled key if m has no field for it, or else nil.
func (r *Registry) MissingKey(db *gorm.DB, m *Info, table Table) *Column {
	if known := r.Known(db, table); known != nil && known.FillsKey() && m.FieldsByDBName[known.Key.DBName] == nil {
		return known.Key
	}
	return nil
}

// Remember makes a table known by its model. One without a key, which may describe only a part of the table, replaces no other.
func (r *Registry) Remember(db *gorm.DB, table Table, m *Info) {
	if m.PrioritizedPrimaryField != nil || r.Known(db, table) == nil {
		r.Replace(table, m)
	}
}

// Replace makes a table known by a model that describes the whole of it.
func (r *Registry) Replace(table Table, m *Info) {
	r.mu.Lock()
	defer r.mu.Unlock()
	others := slices.DeleteFunc(slices.Clone(r.tables[table.Name]), func(known knownTable) bool { return known.Table == table })
	r.tables[table.Name] = slices.Insert(others, 0, knownTable{table, m})
}

var defaultSchemaQueries = map[string]string{
	"mysql":    "SELECT coalesce(DATABASE(), '')",
	"postgres": "SELECT coalesce(current_schema(), '')",
	"sqlite":   "SELECT 'main'",
}

// same reports whether two names are of one table. If only one of them has a schema,
// it asks the database for the default schema, once.
func (r *Registry) same(db *gorm.DB, a, b Table) (bool, error) {
	if a.Name != b.Name || (a.Schema == "") == (b.Schema == "") {
		return a == b, nil
	}
	if r.defaultSchema.Load() == nil {
		var name string
		if query := defaultSchemaQueries[db.Name()]; query != "" {
			if err := db.Statement.ConnPool.QueryRowContext(db.Statement.Context, query).Scan(&name); err != nil {
				return false, fmt.Errorf("gormid: read the default schema: %w", err)
			}
		}
		r.defaultSchema.Store(&name)
	}
	return a.Schema+b.Schema == *r.defaultSchema.Load(), nil
}

// A Table is a table's whole name. An empty Schema is the connection's default.
type Table struct{ Schema, Name string }

// ParseTable reads "users" or "audit.users", with or without quotes.
func ParseTable(text string) Table {
	const padding = "`\" \t\r\n"
	dot := strings.LastIndexByte(text, '.')
	return Table{strings.Trim(text[:max(dot, 0)], padding), strings.Trim(text[dot+1:], padding)}
}

// TableOf returns a statement's table. That of a subquery has no name.
func TableOf(stmt *gorm.Statement) Table {
	if insert, _ := stmt.Clauses["INSERT"].Expression.(clause.Insert); insert.Table.Name != "" {
		return ParseTable(insert.Table.Name)
	}
	if stmt.TableExpr == nil {
		return ParseTable(stmt.Table)
	}
	text, quoted := strings.TrimSpace(stmt.TableExpr.SQL), false
	for i, r := range text {
		switch {
		case r == '`' || r == '"':
			quoted = !quoted
		case quoted:
		case r == '(' || r == '?':
			return Table{}
		case r == ',' || unicode.IsSpace(r): // an alias or a join follows
			return ParseTable(text[:i])
		}
	}
	return ParseTable(text)
}

// String returns the name as GORM takes it.
func (t Table) String() string { return strings.TrimPrefix(t.Schema+"."+t.Name, ".") }
