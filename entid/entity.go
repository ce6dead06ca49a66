package entid

import (
	"cmp"
	"reflect"
	"strings"

	"entgo.io/ent"

	"github.com/firnid/firn/sqltype"
)

// createFile ends the name of the file that Ent generates for a schema's create builders.
const createFile = "_create.go"

// An entity is what the generated code shows of one schema.
type entity struct {
	firn     bool // whether its key is one of Firn's; if not, the rest is zero
	integer  bool // whether the key is an Integer, and not a Key
	column   string
	unfilled int64 // the key that the mixin's default sets

	structType  reflect.Type // such as *ent.User; nil for a mutation that Ent did not generate
	keyField    []int        // where that holds its key
	jsonNumber  string       // the field in which JSON clients may round a large key, if any
	builderFile string       // such as user_create.go
	needsDriver bool
	driverField []int // where a mutation holds its client's driver
}

// inspect looks at the types that Ent generated for m's schema.
func inspect(m ent.Mutation) entity {
	mutation := reflect.TypeOf(m)
	keyType := resultOf(mutation.MethodByName("ID"))
	if keyType == nil { // an edge schema with a composite key
		return entity{}
	}
	var (
		e   = entity{integer: !isKey(keyType)}
		tag reflect.StructTag
	)
	client := resultOf(mutation.MethodByName("Client"))
	if builder := createBuilder(client, m.Type()); builder != nil {
		_, canUpsert := builder.MethodByName("OnConflict")
		e.needsDriver = canUpsert || e.integer
		e.driverField = fieldOf(mutation, "driver").Index
		e.structType = resultOf(builder.MethodByName("Save"))
		key := fieldOf(e.structType, "ID")
		tag, e.keyField = key.Tag, key.Index
	}
	column, tagged := tag.Lookup(columnTag)
	if e.integer && !tagged {
		return entity{}
	}
	e.firn, e.column, e.unfilled = true, cmp.Or(column, keyName), int64(sqltype.Unset)
	e.builderFile = strings.ToLower(m.Type()) + createFile
	if e.integer {
		e.unfilled, e.jsonNumber = unfilledInteger, jsonNumberOf(e.structType, client)
	}
	return e
}

// createBuilder returns the type of client.<name>.Create(), or nil.
func createBuilder(client reflect.Type, name string) reflect.Type {
	schema := fieldOf(client, name).Type
	if schema == nil {
		return nil
	}
	return resultOf(schema.MethodByName("Create"))
}

// resultOf takes the results of MethodByName, whose argument must be a constant:
// otherwise the linker keeps every method of the program.
func resultOf(method reflect.Method, found bool) reflect.Type {
	if !found || method.Type.NumOut() == 0 {
		return nil
	}
	return method.Type.Out(0)
}

// fieldOf returns a field of the struct that pointer points to, or the zero field.
func fieldOf(pointer reflect.Type, name string) (field reflect.StructField) {
	if pointer != nil && pointer.Kind() == reflect.Pointer && pointer.Elem().Kind() == reflect.Struct {
		field, _ = pointer.Elem().FieldByName(name)
	}
	return field
}
