package entid_test

import (
	"context"
	"fmt"
	"log"

	"entgo.io/ent"

	"github.com/firnid/firn/entid"
	"github.com/firnid/firn/firntest"
	"github.com/firnid/firn/sqltype"
)

// Order is a schema, as in ent/schema.
type Order struct{ ent.Schema }

func (Order) Mixin() []ent.Mixin { return []ent.Mixin{entid.Mixin{}} }

func ExampleMixin() {
	key := Order{}.Mixin()[0].Fields()[0].Descriptor()
	fmt.Println(key.Name, key.Info, key.SchemaType["postgres"])
	// Output: id sqltype.ID bigint
}

func ExampleIntMixin() {
	key := entid.IntMixin{}.Fields()[0].Descriptor()
	fmt.Println(key.Name, key.Info)
	// Output: id int
}

// An edge field that may be NULL.
func ExampleField() {
	parent := entid.Field("parent_id").Optional().Nillable().Descriptor()
	fmt.Println(parent.Name, parent.Info, parent.Optional)
	// Output: parent_id sqltype.ID true
}

// An integer key that is a string in JSON, for a schema's Fields.
func ExampleIntKey() {
	key := entid.IntKey[int64]().StructTag(`json:"id,string"`).Descriptor()
	fmt.Println(key.Info, key.Tag)
	// Output: int64 json:"id,string" entid:"id"
}

// A program passes the hook to client.Use. Here it runs on a stand-in for the
// mutation that Ent generates, so the example needs no database.
func ExampleHook() {
	hook := entid.Hook(firntest.NewCounter(100))

	save := hook(ent.MutateFunc(func(_ context.Context, m ent.Mutation) (ent.Value, error) {
		id, _ := m.(*OrderMutation).ID()
		fmt.Println("insert order", id)
		return nil, nil
	}))
	for _, id := range []sqltype.ID{0, 7, 0} { // 7 is a key from SetID.
		if _, err := save.Mutate(context.Background(), &OrderMutation{id: id}); err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// insert order 100
	// insert order 7
	// insert order 101
}

type OrderMutation struct {
	ent.Mutation
	id sqltype.ID
}

func (*OrderMutation) Op() ent.Op               { return ent.OpCreate }
func (*OrderMutation) Type() string             { return "Order" }
func (m *OrderMutation) ID() (sqltype.ID, bool) { return m.id, true }
func (m *OrderMutation) SetID(id sqltype.ID)    { m.id = id }
