package entid

import (
	"errors"
	"reflect"
	"slices"

	"entgo.io/ent"

	"github.com/firnid/firn/internal/jsonnum"
)

var errNoExtension = errors.New(`integer keys and the sql/upsert feature need a client that was generated with Firn's extension: ` +
	`in entc.go, import "github.com/firnid/firn/entid/extension" and pass entc.Extensions(extension.New()) to entc.Generate, then generate again ` +
	`(if it is there, the schema lacks entid.Mixin)`)

// The extension adds these methods to a mutation whose key is Firn's.
type (
	extended        interface{ MarkFirnKey() }
	extendedInteger interface{ FirnFields() []reflect.StructField }
)

// A schemaInfo is what a hook knows about one schema.
type schemaInfo struct {
	key         keyAccess // nil if the hook does not fill the key
	jsonNumber  string    // the field in which JSON clients may round a large key, if any
	noExtension bool      // whether the client needs the extension, and lacks it
}

// inspect looks at the code that Ent generated for m, whose key is a Key or an Integer.
func inspect(m ent.Mutation, key keyAccess) *schemaInfo {
	if m, ok := m.(extendedInteger); ok {
		return &schemaInfo{key: key, jsonNumber: jsonNumberIn(m.FirnFields())}
	}
	if _, ok := m.(extended); ok {
		return &schemaInfo{key: key}
	}
	builder := createBuilder(reflect.TypeOf(m))
	if !key.isInteger() {
		_, canUpsert := builder.MethodByName("OnConflict")
		return &schemaInfo{key: key, noExtension: canUpsert}
	}
	isKey := func(f reflect.StructField) bool { return f.Tag.Get(integerTag) != "" }
	if slices.ContainsFunc(exportedFields(resultOf(builder.MethodByName("Save"))), isKey) {
		return &schemaInfo{key: key, noExtension: true}
	}
	return &schemaInfo{} // The database fills this key.
}

// jsonNumberIn names the first of a key and its edge fields that is a number in
// JSON, for clients that are not known to read 64 bits.
func jsonNumberIn(fields []reflect.StructField) string {
	allowed := func(f reflect.StructField) bool { return f.Tag.Get("firn") == "fill" }
	for _, f := range fields {
		if !allowed(fields[0]) && !allowed(f) && jsonnum.IsNumber(reflect.TypeFor[int64](), f.Tag) {
			return f.Name
		}
	}
	return ""
}

// createBuilder returns the type of the builder that has such a mutation. It
// goes by methods, because an obfuscated build renames types and fields.
func createBuilder(mutation reflect.Type) reflect.Type {
	for _, schema := range exportedFields(resultOf(mutation.MethodByName("Client"))) {
		if builder := resultOf(schema.Type.MethodByName("Create")); resultOf(builder.MethodByName("Mutation")) == mutation {
			return builder
		}
	}
	return noType
}

// noType has no methods and no fields.
var noType = reflect.TypeFor[*struct{}]()

// resultOf takes the results of MethodByName, whose argument must be a constant:
// otherwise the linker keeps every method of the program.
func resultOf(method reflect.Method, found bool) reflect.Type {
	if !found || method.Type.NumOut() == 0 {
		return noType
	}
	return method.Type.Out(0)
}

// exportedFields lists those of the struct that pointer points to.
func exportedFields(pointer reflect.Type) []reflect.StructField {
	if pointer.Kind() != reflect.Pointer || pointer.Elem().Kind() != reflect.Struct {
		return nil
	}
	return slices.DeleteFunc(reflect.VisibleFields(pointer.Elem()), func(f reflect.StructField) bool { return !f.IsExported() })
}
