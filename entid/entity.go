package entid

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"entgo.io/ent"
)

// An entity is what the generated code shows of one schema.
type entity struct {
	firn    bool // whether its key is one of Firn's; if not, the rest is zero
	integer bool // whether the key is an Integer, and not a Key
	column  string

	structType  reflect.Type // such as *ent.User; nil for a mutation that Ent did not generate
	jsonNumber  bool         // whether JSON clients may round a large key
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
	if builder := createBuilder(mutation, m.Type()); builder != nil {
		_, canUpsert := builder.MethodByName("OnConflict")
		e.needsDriver = canUpsert || e.integer
		e.driverField = fieldOf(mutation, "driver").Index
		e.structType = resultOf(builder.MethodByName("Save"))
		tag = fieldOf(e.structType, "ID").Tag
	}
	column, tagged := tag.Lookup(columnTag)
	if e.integer && !tagged {
		return entity{}
	}
	e.firn, e.column = true, cmp.Or(column, keyName)
	e.jsonNumber = e.integer && isJSONNumber(tag)
	return e
}

// createBuilder returns the type of m.Client().<name>.Create(), or nil.
func createBuilder(mutation reflect.Type, name string) reflect.Type {
	client := fieldOf(resultOf(mutation.MethodByName("Client")), name).Type
	if client == nil {
		return nil
	}
	return resultOf(client.MethodByName("Create"))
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

// isJSONNumber reports whether an integer key with this tag is a number in JSON,
// for clients that are not known to read 64 bits.
func isJSONNumber(tag reflect.StructTag) bool {
	_, options, _ := strings.Cut(tag.Get("json"), ",")
	return tag.Get("json") != "-" && !slices.Contains(strings.Split(options, ","), "string") && tag.Get("firn") != "fill"
}
