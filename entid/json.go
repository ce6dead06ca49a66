package entid

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"entgo.io/ent"
)

// jsonNumberOf names a field through which JSON clients would get the integer key
// of entity as a number: the key, or an edge field. It is empty if there is none.
func jsonNumberOf(entity, client reflect.Type) string {
	key := fieldOf(entity, "ID")
	if isJSONNumber(key.Tag) {
		return "the key"
	}
	if allowsLargeNumbers(key.Tag) {
		return ""
	}
	for _, schema := range reflect.VisibleFields(client.Elem()) {
		builder := resultOf(schema.Type.MethodByName("Create"))
		if builder == nil {
			continue
		}
		other, mutation := resultOf(builder.MethodByName("Save")), resultOf(builder.MethodByName("Mutation"))
		if mutation == nil || fieldOf(other, "config").Type == nil { // not a schema's client
			continue
		}
		for _, f := range reflect.VisibleFields(other.Elem()) {
			if f.IsExported() && isJSONNumber(f.Tag) && edgeOf(other, mutation, f, key.Type) == entity {
				return "the edge field " + schema.Name + "." + f.Name
			}
		}
	}
	return ""
}

var (
	wordStart  = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	acronymEnd = regexp.MustCompile(`([A-Z])([A-Z][a-z]|ID$)`)
)

// schemaNames returns the names that f may have in its schema.
func schemaNames(f reflect.StructField) []string {
	words := wordStart.ReplaceAllString(f.Name, "${1}_$2")
	jsonName, _, _ := strings.Cut(f.Tag.Get("json"), ",")
	return []string{strings.ToLower(words), strings.ToLower(acronymEnd.ReplaceAllString(words, "${1}_$2")), jsonName}
}

// edgeOf returns the entity that f points to, or nil if f is no edge field for
// such a key. It sets f in an empty mutation, and sees which edge that adds.
func edgeOf(entity, mutation reflect.Type, f reflect.StructField, key reflect.Type) reflect.Type {
	m, ok := reflect.New(mutation.Elem()).Interface().(ent.Mutation)
	if !ok {
		return nil
	}
	for _, name := range schemaNames(f) {
		if m.SetField(name, reflect.Zero(key).Interface()) != nil {
			continue
		}
		for _, edge := range m.AddedEdges() {
			target, _ := fieldOf(entity, "Edges").Type.FieldByNameFunc(func(name string) bool {
				return strings.EqualFold(name, strings.ReplaceAll(edge, "_", ""))
			})
			return target.Type
		}
	}
	return nil
}

// isJSONNumber reports whether an integer with this tag is a number in JSON, for
// clients that are not known to read 64 bits.
func isJSONNumber(tag reflect.StructTag) bool {
	_, options, _ := strings.Cut(tag.Get("json"), ",")
	return tag.Get("json") != "-" && !slices.Contains(strings.Split(options, ","), "string") && !allowsLargeNumbers(tag)
}

func allowsLargeNumbers(tag reflect.StructTag) bool { return tag.Get("firn") == "fill" }
