package gormid

import (
	"cmp"
	"database/sql/driver"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"

	"github.com/firnid/firn/internal/jsonnum"
	"github.com/firnid/firn/sqltype"
)

// A check refuses a value that is on its way to a column of IDs. GORM passes the
// values of a map to the driver as they are, so no Scan or Value method sees them.
type check func(value any) error

// checkID refuses what an ID's Scan would.
func checkID(value any) error {
	if _, ok := value.(gorm.Valuer); ok {
		return nil
	}
	converted, err := driver.DefaultParameterConverter.ConvertValue(value)
	if err != nil {
		return nil //nolint:nilerr // an SQL expression, or something for the driver to refuse
	}
	if _, ok := value.(float32); ok { // it is exact for fewer digits than it now seems to be
		converted = value
	}
	return new(sqltype.ID).Scan(converted)
}

// checkNotRounded refuses only a float that is too large to be exact, as an ID is
// that has been through a map[string]any.
func checkNotRounded(value any) error {
	if v := deref(reflect.ValueOf(value)); v.CanFloat() && math.Abs(v.Float()) > jsonnum.MaxSafe {
		return new(sqltype.ID).Scan(v.Float())
	}
	return nil
}

// idColumnsOf returns the checks of the columns that hold IDs, or may.
func idColumnsOf(m *model) map[string]check {
	checks := map[string]check{}
	for name, field := range m.FieldsByDBName {
		t, filled := field.IndirectFieldType, m.column(name) != nil
		switch {
		case field.Serializer != nil:
		case holdsID(field), filled && isInteger(t):
			checks[name] = checkID
		case filled, isInteger(t) && (idPrefix(field) != "" || isForeignKey(field)):
			checks[name] = checkNotRounded
		}
	}
	return checks
}

// holdsID reports whether a field is of one of Firn's types. A struct that begins
// with an ID may be a value of another kind, such as a JSON document.
func holdsID(field *schema.Field) bool {
	typed, ok := reflect.New(field.IndirectFieldType).Interface().(schema.GormDataTypeInterface)
	return ok && wrapsID(field.IndirectFieldType) && typed.GormDataType() == sqltype.ID(0).GormDataType()
}

// idPrefix returns "User" for a field named UserID or UserId, and "" for other names.
func idPrefix(field *schema.Field) string {
	for _, suffix := range []string{"ID", "Id"} {
		if prefix, ok := strings.CutSuffix(field.Name, suffix); ok {
			return prefix
		}
	}
	return ""
}

// refuseTextColumns fails if a tag puts an integer ID in a text column. MySQL compares
// text with a number as floats, so a condition on one ID would match its neighbours too.
func (m *model) refuseTextColumns() error {
	for _, name := range m.DBNames {
		field := m.FieldsByDBName[name]
		isNumber := holdsID(field) || m.column(name) != nil && field.IndirectFieldType.Kind() != reflect.String
		if isNumber && field.Serializer == nil && isText(field.TagSettings["TYPE"]) {
			return fmt.Errorf("gormid: %s.%s is a number in a %s column, in which MySQL cannot tell neighbouring IDs apart: %s", m.Name, field.Name, field.TagSettings["TYPE"], fixText)
		}
	}
	return nil
}

const fixText = "make the column a BIGINT, or make the field a string (a key also needs the tag `firn:\"fill\"`)"

// checkValue checks a value for the field or column of that name.
func (m *model) checkValue(name string, value any) error {
	field := m.LookUpField(name)
	if field == nil || m.idColumns[field.DBName] == nil {
		return nil
	}
	if err := m.idColumns[field.DBName](value); err != nil {
		return fmt.Errorf("gormid: %s.%s: %w", m.Name, field.Name, err)
	}
	return nil
}

func (m *model) checkAssignments(set clause.Set) error {
	for _, a := range set {
		if err := m.checkValue(a.Column.Name, a.Value); err != nil {
			return err
		}
	}
	return nil
}

// checkMaps checks the entries that a statement will write, if its rows are maps.
func (m *model) checkMaps(stmt *gorm.Statement, creates bool) error {
	var rows []map[string]any
	switch dest := stmt.Dest.(type) {
	case map[string]any:
		rows = append(rows, dest)
	case *map[string]any:
		rows = append(rows, *dest)
	case []map[string]any:
		rows = dest
	case *[]map[string]any:
		rows = *dest
	}
	for _, row := range rows {
		for name, value := range row {
			if err := m.checkValue(name, value); err != nil && m.writes(stmt, name, creates) {
				// A blank key asks for a new one.
				if col := m.column(m.LookUpField(name).DBName); !creates || col == nil || !col.isZero(reflect.ValueOf(row)) {
					return err
				}
			}
		}
	}
	return nil
}

// writes reports whether Select, Omit and the field's permissions let a statement write it.
func (m *model) writes(stmt *gorm.Statement, name string, creates bool) bool {
	if stmt.Schema != nil {
		name = m.LookUpField(name).DBName
	}
	var chosen selection
	chosen.named, chosen.restricted = stmt.SelectAndOmitColumns(creates, !creates)
	return chosen.includes(name)
}

func (m *model) checkInsert(stmt *gorm.Statement) error {
	conflict, _ := stmt.Clauses["ON CONFLICT"].Expression.(clause.OnConflict)
	return cmp.Or(m.checkAssignments(conflict.DoUpdates), m.checkAttrs(stmt), m.checkMaps(stmt, true))
}

// attrFields are where a Statement keeps the arguments of Attrs and Assign.
var attrFields = slices.DeleteFunc(reflect.VisibleFields(reflect.TypeFor[gorm.Statement]()), func(f reflect.StructField) bool {
	return f.Name != "attrs" && f.Name != "assigns" || f.Type != reflect.TypeFor[[]any]()
})

// checkAttrs checks the floats that FirstOrInit and FirstOrCreate turn into the struct's integers.
func (m *model) checkAttrs(stmt *gorm.Statement) (err error) {
	held := func(v reflect.Value) reflect.Value {
		if v.Kind() == reflect.Interface {
			v = v.Elem()
		}
		return deref(v)
	}
	check := func(name, value reflect.Value) {
		if name, value = held(name), held(value); err == nil && name.Kind() == reflect.String && value.CanFloat() {
			err = m.checkValue(name.String(), value.Float())
		}
	}
	for _, field := range attrFields {
		args := reflect.ValueOf(stmt).Elem().FieldByIndex(field.Index)
		if args.Len() == 2 { // a column and its value
			check(args.Index(0), args.Index(1))
		}
		for i := range args.Len() {
			if arg := held(args.Index(i)); arg.Kind() == reflect.Map {
				for name, value := range arg.Seq2() {
					check(name, value)
				}
			}
		}
	}
	return err
}

func (m *model) checkUpdate(stmt *gorm.Statement) error {
	if set, ok := stmt.Clauses["SET"].Expression.(clause.Set); ok {
		return m.checkAssignments(set)
	}
	changes := deref(reflect.ValueOf(stmt.Dest))
	if changes.Kind() != reflect.Struct || changes.Type() == m.ModelType {
		return m.checkMaps(stmt, false)
	}
	other := gorm.Statement{DB: stmt.DB} // a struct of another type, such as a request's body
	if other.Parse(stmt.Dest) != nil {
		return nil //nolint:nilerr // GORM does without its schema too
	}
	for name := range m.idColumns {
		if field := other.Schema.LookUpField(name); field != nil {
			value, zero := field.ValueOf(stmt.Context, changes)
			if err := m.checkValue(name, value); err != nil && !zero && m.writes(stmt, name, false) {
				return err
			}
		}
	}
	return nil
}
