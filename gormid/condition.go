package gormid

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// A conditionFixer makes conditions on IDs mean what they do on an int64, or refuses them.
type conditionFixer struct {
	model *model // nil if the statement has none
	err   error
}

// fixConditions replaces a statement's conditions with fixed copies, since other statements may share them.
func fixConditions(stmt *gorm.Statement, m *model) error {
	if _, filters := stmt.Clauses["WHERE"]; m != nil && m.textErr != nil && (filters || stmt.Schema != nil) {
		return m.textErr
	}
	f := conditionFixer{model: m}
	for _, name := range [...]string{"WHERE", "GROUP BY"} {
		if c, ok := stmt.Clauses[name]; ok {
			c.Expression = f.fix(c.Expression)
			stmt.Clauses[name] = c
		}
	}
	f.model = nil // a join's conditions are on another table
	for i, join := range stmt.Joins {
		if join.On != nil {
			stmt.Joins[i].On = &clause.Where{Exprs: f.fixAll(join.On.Exprs)}
		}
	}
	return f.err
}

func (f *conditionFixer) fixAll(exprs []clause.Expression) []clause.Expression {
	fixed := slices.Clone(exprs)
	for i, expr := range fixed {
		fixed[i] = f.fix(expr)
	}
	return fixed
}

func (f *conditionFixer) fix(expr clause.Expression) clause.Expression {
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
		f.refuseRounded(e.Column, e.Value)
		if list, ok := listOfIDs(e.Value); ok {
			return clause.Eq{Column: e.Column, Value: list}
		}
	case clause.Neq:
		f.refuseRounded(e.Column, e.Value)
		if list, ok := listOfIDs(e.Value); ok {
			return clause.Neq{Column: e.Column, Value: list}
		}
	case clause.IN:
		f.refuseRounded(e.Column, e.Values)
	case clause.Expr:
		for i, value := range e.Vars {
			if firstRounded(value) != nil {
				f.refuseRounded(columnBefore(e.SQL, i), value)
			}
		}
	}
	return expr
}

// listOfIDs turns a slice of IDs into a []any. GORM makes IN of an equality only
// for that and for slices of the built-in types.
func listOfIDs(value any) ([]any, bool) {
	v := reflect.ValueOf(value)
	if v.Kind() != reflect.Slice || v.Type().NumMethod() > 0 || !wrapsID(v.Type().Elem()) { // a list with methods may be one value
		return nil, false
	}
	list := make([]any, v.Len())
	for i := range list {
		list[i] = v.Index(i).Interface()
	}
	return list, true
}

// firstRounded returns the error of checkNotRounded for a value, or for one in a list.
func firstRounded(value any) error {
	if floats, ok := value.([]float64); ok {
		return firstOf(floats)
	}
	if list, ok := value.([]any); ok {
		return firstOf(list)
	}
	return checkNotRounded(value)
}

func firstOf[T any](values []T) error {
	for _, value := range values {
		if err := checkNotRounded(value); err != nil {
			return err
		}
	}
	return nil
}

// refuseRounded fails if a float stands for an ID. It would match another row, or on MySQL several.
func (f *conditionFixer) refuseRounded(column, value any) {
	err := firstRounded(value)
	if err == nil || f.model == nil {
		return
	}
	name, _ := column.(string)
	if c, ok := column.(clause.Column); ok {
		name = c.Name
	}
	if name == clause.PrimaryKey && f.model.PrioritizedPrimaryField != nil {
		name = f.model.PrioritizedPrimaryField.DBName
	}
	if name = bareName(name); f.model.idColumns[name] != nil {
		f.err = fmt.Errorf("gormid: a condition on %s.%s: %w", f.model.Name, f.model.FieldsByDBName[name].Name, err)
	}
}

var comparedColumn = regexp.MustCompile(`(?i)(\w+)\W*?(?:\s+not)?(?:\s+in)?[\s=(]*$`)

// columnBefore returns the name that SQL compares with its nth parameter, or "".
func columnBefore(sql string, n int) string {
	if parts := strings.Split(sql, "?"); n < len(parts) {
		if match := comparedColumn.FindStringSubmatch(parts[n]); match != nil {
			return match[1]
		}
	}
	return ""
}

// structKey returns the type of a model's key if that is a struct that embeds an ID, or nil.
func (m *model) structKey() reflect.Type {
	if m == nil || m.key == nil || m.key.IndirectFieldType.Kind() != reflect.Struct || !holdsID(m.key.Field) {
		return nil
	}
	return m.key.IndirectFieldType
}

// refuseKeysTakenForRows fails on what GORM makes of a slice of struct keys. It takes
// each for a row with the field ID, and asks for "id = 1 AND id = 2".
func (f *conditionFixer) refuseKeysTakenForRows(all []clause.Expression) {
	key := f.model.structKey()
	if key == nil || len(all) < 2 {
		return
	}
	for _, expr := range all {
		eq, ok := expr.(clause.Eq)
		if !ok || eq.Value == nil || !isID(reflect.TypeOf(eq.Value)) || !reflect.DeepEqual(eq.Column, all[0].(clause.Eq).Column) {
			return
		}
	}
	f.err = fmt.Errorf("gormid: GORM takes a []%s for rows, not for keys: write Where(\"%s IN ?\", ids), or make the key a sqltype.Of[%s]: %w",
		key.Name(), f.model.key.DBName, f.model.Name, gorm.ErrInvalidData)
}
