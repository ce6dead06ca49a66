package entid

import (
	"reflect"
	"sync"

	"entgo.io/ent/dialect"
)

// maxWrappers ends the search in drivers that refer to each other.
const maxWrappers = 16

var poolType, txType = reflect.TypeFor[*poolDriver](), reflect.TypeFor[*txDriver]()

// reachesFirn reports whether the statements of a driver pass through Firn's: it
// is that driver, or every driver in its fields reaches it. Ent gives a hook no
// other way to find out before the statement has run.
func reachesFirn(drv reflect.Value, wrappers int) bool {
	for drv.Kind() == reflect.Interface || drv.Kind() == reflect.Pointer {
		if t := drv.Type(); t == poolType || t == txType {
			return true
		}
		drv = drv.Elem()
	}
	if drv.Kind() != reflect.Struct || wrappers > maxWrappers {
		return false
	}
	found := false
	for _, i := range driverFields(drv.Type()) {
		if drv.Field(i).IsZero() {
			continue
		}
		if found = reachesFirn(drv.Field(i), wrappers+1); !found {
			break
		}
	}
	return found
}

var driverFieldsOf sync.Map // reflect.Type to []int

// driverFields lists the fields of a struct that hold a driver or a transaction.
func driverFields(t reflect.Type) []int {
	if fields, ok := driverFieldsOf.Load(t); ok {
		return fields.([]int)
	}
	var fields []int
	for i := range t.NumField() {
		if t.Field(i).Type.Implements(reflect.TypeFor[dialect.ExecQuerier]()) {
			fields = append(fields, i)
		}
	}
	driverFieldsOf.Store(t, fields)
	return fields
}
