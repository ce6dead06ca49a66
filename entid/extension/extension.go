// Package extension adds Firn's templates to Ent's code generator. A client needs
// them if it has the sql/upsert feature, or a plain integer key such as entid.IntMixin's.
// Add the extension in entc.go, before or after any other:
//
//	err := entc.Generate("./schema", &gen.Config{}, entc.Extensions(extension.New()))
//
// The generated code calls entid, so take both modules from the same release.
package extension

import (
	_ "embed"
	"text/template"

	"entgo.io/ent/entc"
	"entgo.io/ent/entc/gen"
	"entgo.io/ent/schema/field"
)

//go:embed firn.tmpl
var templates string

// New returns the extension. It leaves schemas without a key from entid as they are.
func New() entc.Extension { return extension{} }

type extension struct{ entc.DefaultExtension }

func (extension) Templates() []*gen.Template {
	funcs := template.FuncMap{"hasFirnKey": hasFirnKey, "withNumericKey": withNumericKey}
	return []*gen.Template{gen.MustParse(gen.NewTemplate("firn").Funcs(funcs).Parse(templates))}
}

// hasFirnKey looks for the annotation that entid puts on its keys.
func hasFirnKey(t *gen.Type) bool { return t.HasOneFieldID() && t.ID.Annotations["Firn"] != nil }

// withNumericKey returns a copy of t whose key has the same Go type, but counts as a number.
func withNumericKey(t *gen.Type) *gen.Type {
	node, key, info := *t, *t.ID, *t.ID.Type
	info.Ident, info.Type = info.String(), field.TypeInt64
	node.ID, key.Type = &key, &info
	return &node
}
