package check

import (
	"database/sql"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/firnid/firn/gormid/internal/catalog"
	"github.com/firnid/firn/gormid/internal/model"
	"github.com/firnid/firn/internal/jsonnum"
)

// Conditions makes a statement's conditions on IDs mean what they do on small integers,
// or refuses them. It replaces them with copies, since other statements may share them.
func (c *Checker) Conditions(db *gorm.DB, m *model.Info) error {
	stmt := db.Statement
	f := fixer{checker: c, db: db, model: m, table: model.TableOf(stmt), mysql: db.Name() == "mysql"}
	if _, filters := stmt.Clauses["WHERE"]; m != nil && (filters || stmt.Schema != nil) {
		f.err = c.refuseTextColumns(db, m, f.table)
	}
	for _, name := range [...]string{"WHERE", "GROUP BY"} {
		if c, ok := stmt.Clauses[name]; ok {
			c.Expression = f.fix(c.Expression)
			stmt.Clauses[name] = c
		}
	}
	f.model, f.mysql = nil, false // a join's conditions are on another table
	for i, join := range stmt.Joins {
		if join.On != nil {
			stmt.Joins[i].On = &clause.Where{Exprs: f.fixAll(join.On.Exprs)}
		}
		for at := 0; m != nil && f.err == nil && at < len(m.Relations); at++ {
			if rel := m.Relations[at]; rel.Name == join.Name {
				f.err = c.refuseTextColumns(db, c.Models.Of(db, rel.FieldSchema), model.ParseTable(rel.FieldSchema.Table))
			}
		}
	}
	return f.err
}

type fixer struct {
	checker *Checker
	db      *gorm.DB
	model   *model.Info
	table   model.Table
	mysql   bool
	asked   string // the column that isText last looked up
	text    bool
	err     error
}

func (f *fixer) fixAll(exprs []clause.Expression) []clause.Expression {
	fixed := slices.Clone(exprs)
	for i, expr := range fixed {
		fixed[i] = f.fix(expr)
	}
	return fixed
}

func (f *fixer) fix(expr clause.Expression) clause.Expression {
	switch e := expr.(type) {
	case clause.Where:
		return clause.Where{Exprs: f.fixAll(e.Exprs)}
	case clause.GroupBy:
		return clause.GroupBy{Columns: e.Columns, Having: f.fixAll(e.Having)}
	case clause.AndConditions:
		f.refuseKeysTakenForRows(e.Exprs)
		return clause.AndConditions{Exprs: f.fixAll(e.Exprs)}
	case clause.OrConditions:
		return clause.OrConditions{Exprs: f.fixAll(e.Exprs)}
	case clause.NotConditions:
		return clause.NotConditions{Exprs: f.fixAll(e.Exprs)}
	case clause.Eq:
		return clause.Eq{Column: e.Column, Value: f.fixValue(f.nameOf(e.Column), e.Value, true)}
	case clause.Neq:
		return clause.Neq{Column: e.Column, Value: f.fixValue(f.nameOf(e.Column), e.Value, true)}
	case clause.IN:
		name, values := f.nameOf(e.Column), make([]any, len(e.Values))
		for i, value := range e.Values {
			values[i] = f.fixValue(name, value, true) // which copies a tuple
			columns, _ := e.Column.([]clause.Column)
			tuple, _ := values[i].([]any)
			for j := range min(len(columns), len(tuple)) {
				tuple[j] = f.fixValue(columns[j].Name, tuple[j], true)
			}
		}
		return clause.IN{Column: e.Column, Values: values}
	case clause.Expr:
		e.Vars = slices.Clone(e.Vars)
		name, equality := "", false
		for i, rest := 0, e.SQL; i < len(e.Vars) && strings.Contains(rest, "?"); i++ {
			before, after, _ := strings.Cut(rest, "?")
			if strings.TrimSpace(before) != "," { // or else a list goes on
				name, equality = comparedColumn(before)
			}
			e.Vars[i], rest = f.fixValue(name, e.Vars[i], equality), after
		}
		return e
	case clause.NamedExpr:
		e.Vars = slices.Clone(e.Vars)
		for i, named := range e.Vars {
			switch named := named.(type) {
			case sql.NamedArg:
				e.Vars[i] = sql.Named(named.Name, f.fixNamed(e.SQL, named.Name, named.Value))
			case map[string]any:
				named = maps.Clone(named)
				for name, value := range named {
					named[name] = f.fixNamed(e.SQL, name, value)
				}
				e.Vars[i] = named
			}
		}
		return e
	}
	return expr
}

// fixNamed corrects a named parameter for each column that text compares it with.
func (f *fixer) fixNamed(text, parameter string, value any) any {
	parts := strings.Split(text, "@"+parameter)
	for i, after := range parts[1:] {
		if strings.IndexFunc(after, model.InWord) != 0 { // or else it begins a longer name
			name, equality := comparedColumn(parts[i])
			value = f.fixValue(name, value, equality)
		}
	}
	return value
}

func (f *fixer) nameOf(column any) string {
	name, _ := column.(string)
	if c, ok := column.(clause.Column); ok {
		name = c.Name
	}
	if name == clause.PrimaryKey && f.model != nil && f.model.PrioritizedPrimaryField != nil {
		return f.model.PrioritizedPrimaryField.DBName
	}
	return model.ParseTable(name).Name
}

// comparedColumn returns the name that the application's SQL compares with the parameter
// that follows it, and whether it asks if they are equal.
func comparedColumn(text string) (name string, equality bool) {
	rest := strings.TrimRightFunc(text, func(r rune) bool { return !model.InWord(r) })
	operator := strings.Trim(text[len(rest):], "`\"( \t\r\n")
	before := strings.TrimRightFunc(rest, model.InWord)
	if name = rest[len(before):]; strings.EqualFold(name, "in") || strings.EqualFold(name, "not") {
		name, _ = comparedColumn(before)
		return name, true
	}
	return name, operator == "=" || operator == "<>" || operator == "!="
}

// fixValue corrects a value, or a list of them, that is compared with a column.
//
//   - A list of IDs becomes a []any, since GORM makes IN of an equality only for that and for the built-in types.
//   - A float that stands for an ID is refused. It would match another row, or on MySQL several.
//   - A large integer goes to a text column of MySQL as text, or both would be compared as floats.
func (f *fixer) fixValue(name string, value any, equality bool) any {
	subquery, _ := value.(*gorm.DB)
	switch v := model.Deref(reflect.ValueOf(value)); {
	case !v.IsValid():
	case subquery != nil && f.mysql: // GORM builds it in a dry run, which cannot read them
		f.checker.columnsOf(f.db, model.TableOf(subquery.Statement))
	case reflect.TypeOf(value).Kind() == reflect.Slice && v.Type().NumMethod() == 0 && f.mayFix(v.Type().Elem()): // a slice with methods may be one value
		list := make([]any, v.Len())
		for i := range list {
			list[i] = f.fixValue(name, v.Index(i).Interface(), equality)
		}
		return list
	case v.CanFloat():
		if m, err := f.model, checkNotRounded(value); err != nil && m != nil && m.FieldsByDBName[name] != nil && m.MayHoldIDs(m.FieldsByDBName[name]) {
			f.err = fmt.Errorf("gormid: a condition on %s.%s: %w", m.Name, m.FieldsByDBName[name].Name, err)
		}
	case f.mysql && equality && name != "" && f.mayFix(v.Type()):
		if id := model.ValueOf(value).ID; id > jsonnum.MaxSafe && f.isText(name) {
			return id.String()
		}
	}
	return value
}

func (f *fixer) mayFix(t reflect.Type) bool {
	kind := t.Kind()
	return model.WrapsID(t) || t.NumMethod() == 0 && (kind == reflect.Float64 || kind == reflect.Interface || f.mysql && model.IsInteger(t) && t.Bits() == 64)
}

// isText goes by the model's field where the table's columns are unknown, as they may be in a subquery.
func (f *fixer) isText(name string) bool {
	if name != f.asked {
		sqlType := f.checker.columnsOf(f.db, f.table).Named(name).Type
		if sqlType == "" && f.model != nil && f.model.FieldsByDBName[name] != nil {
			sqlType = string(f.model.FieldsByDBName[name].DataType)
		}
		f.asked, f.text = name, catalog.IsText(sqlType)
	}
	return f.text
}

// refuseKeysTakenForRows fails on what GORM makes of a slice of struct keys. It takes
// each for a row with the field ID, and asks for "id = 1 AND id = 2".
func (f *fixer) refuseKeysTakenForRows(all []clause.Expression) {
	m := f.model
	if m == nil || m.Key == nil || m.Key.IndirectFieldType.Kind() != reflect.Struct || len(all) < 2 {
		return
	}
	for _, expr := range all {
		eq, ok := expr.(clause.Eq)
		if !ok || eq.Value == nil || !model.IsID(reflect.TypeOf(eq.Value)) || !reflect.DeepEqual(eq.Column, all[0].(clause.Eq).Column) {
			return
		}
	}
	f.err = fmt.Errorf("gormid: GORM takes a []%s for rows, not for keys: write Where(\"%s IN ?\", ids), or make the key a sqltype.Of[%s]: %w",
		m.Key.IndirectFieldType.Name(), m.Key.DBName, m.Name, gorm.ErrInvalidData)
}
