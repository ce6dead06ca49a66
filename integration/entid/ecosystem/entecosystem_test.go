package ecosystem

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"entgo.io/contrib/entoas"
	"entgo.io/contrib/entproto"
	"entgo.io/ent"
	"entgo.io/ent/entc/gen"
	"entgo.io/ent/entc/load"
	"entgo.io/ent/schema"
	"entgo.io/ent/schema/edge"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/mixin"

	"github.com/firnid/firn/entid"
)

// Task has one kind of key, and an edge field for it.
type Task struct {
	ent.Schema
	key    ent.Mixin
	parent ent.Field
}

func (t Task) Mixin() []ent.Mixin  { return []ent.Mixin{t.key} }
func (t Task) Fields() []ent.Field { return []ent.Field{t.parent} }

func (Task) Edges() []ent.Edge {
	return []ent.Edge{edge.To("parent", Task.Type).Field("parent_id").Unique().Required().Annotations(entproto.Field(3))}
}

func (Task) Annotations() []schema.Annotation {
	return []schema.Annotation{entproto.Message(), entproto.Service()}
}

var (
	// The user's annotations must join the field's own, and not replace them.
	withID = Task{
		key:    mixin.AnnotateFields(entid.Mixin{}, entoas.Example("7")),
		parent: entid.Field("parent_id").Annotations(entproto.Field(2), entoas.Example("7"), entoas.ReadOnly(true)),
	}
	withInt = Task{key: entid.IntMixin{}, parent: field.Int("parent_id").Annotations(entproto.Field(2))}
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// generate runs the hooks of extensions on a schema, and returns their folder.
// It leaves out the client, which the other tests generate.
func generate(t *testing.T, task Task, hooks []gen.Hook) string {
	t.Helper()
	data, err := load.MarshalSchema(task)
	must(t, err)
	loaded, err := load.UnmarshalSchema(data)
	must(t, err)
	storage, err := gen.NewStorage("sql")
	must(t, err)
	config := &gen.Config{Package: "example.com/ent", Target: t.TempDir(), Storage: storage}
	config.Annotations = gen.Annotations{"EntOASConfig": entoas.Config{DefaultPolicy: entoas.PolicyExpose, MinItemsPerPage: 1, MaxItemsPerPage: 255}}
	graph, err := gen.NewGraph(config, loaded)
	must(t, err)
	var generator gen.Generator = gen.GenerateFunc(func(*gen.Graph) error { return nil })
	for _, hook := range slices.Backward(hooks) {
		generator = hook(generator)
	}
	must(t, generator.Generate(graph))
	return config.Target
}

func TestOpenAPITypes(t *testing.T) {
	for want, task := range map[string]Task{"string": withID, "integer": withInt} {
		var out bytes.Buffer
		extension, err := entoas.NewExtension(entoas.WriteTo(&out))
		must(t, err)
		generate(t, task, extension.Hooks())

		type value struct{ Type string }
		type object struct{ Properties map[string]value }
		var spec struct {
			Components struct{ Schemas map[string]object }
			Paths      map[string]struct {
				Get  struct{ Parameters []struct{ Schema value } }
				Post struct {
					RequestBody struct {
						Content map[string]struct{ Schema object }
					}
				}
			}
		}
		must(t, json.Unmarshal(out.Bytes(), &spec))
		properties := spec.Components.Schemas["Task"].Properties
		for what, got := range map[string]value{
			"key":            properties["id"],
			"edge field":     properties["parent_id"],
			"path parameter": spec.Paths["/tasks/{id}"].Get.Parameters[0].Schema,
		} {
			if got.Type != want {
				t.Errorf("the %s is a %q, want %q", what, got.Type, want)
			}
		}
		_, writable := spec.Paths["/tasks"].Post.RequestBody.Content["application/json"].Schema.Properties["parent_id"]
		if readOnly := want == "string"; writable == readOnly {
			t.Errorf("with %s keys, the edge field is writable: %v", want, writable)
		}
	}
}

// integerKeys is the manual's recipe: entproto lists only integer, string and UUID keys.
func integerKeys(next gen.Generator) gen.Generator {
	return gen.GenerateFunc(func(g *gen.Graph) error {
		err := next.Generate(g)
		for _, node := range g.Nodes {
			if node.HasOneFieldID() && node.ID.IsOther() {
				node.ID.Type = &field.TypeInfo{Type: field.TypeInt64}
			}
		}
		return err
	})
}

func TestProtobufKeysAreInt64(t *testing.T) {
	extension, err := entproto.NewExtension(entproto.SkipGenFile())
	must(t, err)
	for name, c := range map[string]struct {
		task  Task
		hooks []gen.Hook
	}{
		"IntMixin": {withInt, extension.Hooks()},
		"Mixin":    {withID, append(extension.Hooks(), integerKeys)},
	} {
		dir := generate(t, c.task, c.hooks)
		proto, err := os.ReadFile(filepath.Join(dir, "proto", "entpb", "entpb.proto"))
		must(t, err)
		for want, count := range map[string]int{"int64 id = 1;": 3, "int64 parent_id = 2;": 1, "rpc List": 1} {
			if got := strings.Count(string(proto), want); got != count {
				t.Errorf("%s: %q appears %d times, want %d:\n%s", name, want, got, count, proto)
			}
		}
	}
}
