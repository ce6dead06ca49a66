package lookup

import (
	"database/sql"
	"fmt"
	"reflect"
	"strings"

	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"
)

// lock returns the clause without which MySQL would miss rows that are newer than
// the transaction's snapshot. It asks for the lock that the upsert holds already on
// the rows that it met. The upsert's own rows need none, and a lock on a new key
// that is missing would block all inserts.
func (j join) lock() string {
	switch {
	case !j.MySQL || j.noLock:
		return ""
	case j.Ignores && !j.isTiDB():
		return " LOCK IN SHARE MODE"
	}
	return " FOR UPDATE"
}

// isTiDB, which refuses share locks, reads the version that GORM's driver has fetched.
func (j join) isTiDB() bool {
	dialector := reflect.Indirect(reflect.ValueOf(j.stmt.Dialector))
	return dialector.Kind() == reflect.Struct && strings.Contains(dialector.FieldByName("ServerVersion").String(), "TiDB")
}

const digits = "(SELECT 0 AS d UNION ALL SELECT 1 UNION ALL SELECT 2 UNION ALL SELECT 3 UNION ALL SELECT 4 " +
	"UNION ALL SELECT 5 UNION ALL SELECT 6 UNION ALL SELECT 7 UNION ALL SELECT 8 UNION ALL SELECT 9)"

// writeLists lists the sent values for MySQL and MariaDB, which have no VALUES in
// common. It counts the rows out of tables of digits, and picks each row's values
// from lists with ELT, which costs far less than a SELECT for each row.
func (j join) writeLists(q query) error {
	q.write("SELECT firn_row")
	for _, name := range j.inputs {
		conversion, err := j.conversion(name)
		if err != nil {
			return err
		}
		before, after, _ := strings.Cut(conversion, "?")
		q.write(", ", before, "ELT(firn_row + 1")
		for _, row := range j.wanted {
			q.SQL.WriteByte(',')
			q.AddVar(q.Statement, j.values.value(row, name))
		}
		q.write(")", after, " AS ", clause.Column{Name: name})
	}
	number, tables := "d1.d", digits+" AS d1"
	for place := 10; place < len(j.wanted); place *= 10 {
		number += fmt.Sprintf(" + %d * d%[1]d.d", place)
		tables += fmt.Sprintf(", %s AS d%d", digits, place)
	}
	q.write(" FROM (SELECT ", number, " AS firn_row FROM ", tables, ") AS firn_numbers WHERE firn_row < ", len(j.wanted))
	return nil
}

// conversion returns SQL that turns ELT's text into a value of a column: it takes the
// column's character set and collation, or is rounded as the column rounds. Compared
// with a number, text would be read as a float, which confuses neighbouring IDs.
func (j join) conversion(name string) (conversion string, err error) {
	const integer = "CONVERT(?, DECIMAL(20))" // signed or not
	if j.isIntegerKey(name) {
		return integer, nil
	}
	q, column := j.newQuery(), clause.Column{Name: name}
	q.write("SELECT MIN(", column, "), CHARSET(MIN(", column, ")), COLLATION(MIN(", column, ")) FROM ", q.table, " WHERE 1 = 0")
	err = q.each(func(rows *sql.Rows) error {
		types, err := rows.ColumnTypes()
		if err != nil {
			return err
		}
		_, scale, _ := types[0].DecimalSize()
		switch kind := types[0].DatabaseTypeName(); {
		case strings.HasSuffix(kind, "INT"):
			conversion = integer
		case kind == "DECIMAL":
			conversion = fmt.Sprintf("CONVERT(?, DECIMAL(65, %d))", scale)
		case kind == "DATE":
			conversion = "DATE(CONVERT(?, DATETIME))" // 23:59:59.7 may be stored as the next day
		case kind == "DATETIME", kind == "TIMESTAMP":
			conversion = fmt.Sprintf("CONVERT(?, DATETIME(%d))", scale)
		default:
			var charset, collation string
			err = rows.Scan(new(any), &charset, &collation)
			conversion = fmt.Sprintf("CONVERT(? USING `%s`) COLLATE `%s`", charset, collation)
		}
		return err
	})
	return conversion, err
}

// isIntegerKey believes the model only about keys. Other integers, such as phone numbers,
// are often stored as text.
func (u *Upsert) isIntegerKey(name string) bool {
	field := u.Schema.FieldsByDBName[name]
	if field == nil || !field.PrimaryKey || field.TagSettings["TYPE"] != "" || field.Serializer != nil {
		return false
	}
	return field.GORMDataType == schema.Int || field.GORMDataType == schema.Uint || field.GORMDataType == "bigint"
}
