package gormid

import (
	"reflect"
	"slices"

	"gorm.io/gorm/schema"

	"github.com/firnid/firn/sqltype"
)

// A relation is an association field of a model.
type relation struct {
	*schema.Relationship
	path []int
}

// relationsOf reads GORM's lists, which unlike its Relations map are fixed once the schema is parsed.
func relationsOf(s *schema.Schema) (relations []relation) {
	all := &s.Relationships
	for _, rel := range slices.Concat(all.BelongsTo, all.HasOne, all.HasMany, all.Many2Many) {
		relations = append(relations, relation{rel, pathOf(rel.Field)})
	}
	return relations
}

// in returns the struct or the list that row holds here, and whether there is anything to save.
func (r *relation) in(row reflect.Value) (reflect.Value, bool) {
	if row.Kind() != reflect.Struct {
		return row, false
	}
	switch v := follow(row, r.path); {
	case !v.IsValid():
		return v, false
	case v.Kind() == reflect.Slice:
		return v, v.Len() > 0
	default:
		return v, r.Field.FieldType.Kind() == reflect.Pointer || !v.IsZero()
	}
}

func (c *call) hasAssociations() bool {
	for i := range c.model.relations {
		for _, row := range c.rows {
			if _, ok := c.model.relations[i].in(row); ok {
				return true
			}
		}
	}
	return false
}

// A link is a row, and one that it holds in an association field.
type link struct {
	*schema.Relationship
	from, to reflect.Value
	model    *model // that of to
}

// walk visits each link that can be reached from rows, once, cycles or not.
// The selection applies to the first step.
func (c *call) walk(m *model, rows []reflect.Value, chosen selection, visit func(link)) {
	seen := map[reflect.Value]bool{}
	var held []reflect.Value // a stack
	var descend func(*model, reflect.Value, selection)
	descend = func(m *model, from reflect.Value, chosen selection) {
		entered := false
		for i := range m.relations {
			rel := &m.relations[i]
			v, ok := rel.in(from)
			if !ok || !chosen.includes(rel.Name) {
				continue
			}
			if !entered && seen[from] {
				return
			}
			entered, seen[from] = true, true
			target := c.modelOf(c.db, rel.FieldSchema.ModelType)
			if target.err != nil {
				continue // its own Create will say so
			}
			first := len(held)
			held = target.appendStructs(held, v)
			for _, to := range held[first:] {
				visit(link{rel.Relationship, from, to, target})
				descend(target, to, selection{})
			}
			held = held[:first]
		}
	}
	for _, row := range rows {
		descend(m, row, chosen)
	}
}

// unlink clears the copies that GORM made of IDs that were taken back: foreign
// keys, and the keys of the structs that RETURNING put in place of the user's.
func (c *call) unlink(unstored map[sqltype.ID]bool) {
	idIn := func(row reflect.Value, field *schema.Field) sqltype.ID {
		value, _ := field.ValueOf(c.stmt.Context, row)
		id, _ := asID(value)
		return id
	}
	if _, ok := c.stmt.Clauses["RETURNING"]; ok && c.model.fillsKey() {
		for i, row := range c.model.appendStructs(nil, c.stmt.ReflectValue) {
			if i < len(c.rows) && row != c.rows[i] && row.CanSet() && unstored[idIn(row, c.model.key.Field)] {
				c.model.key.set(row, 0, reflect.Value{})
			}
		}
	}
	for again := true; again; { // a cleared foreign key may be the key that others refer to
		again = false
		c.walk(c.model, c.rows, selection{}, func(l link) {
			for _, ref := range l.References {
				parent, child := l.to, l.from
				if ref.OwnPrimaryKey {
					parent, child = child, parent
				}
				if l.JoinTable != nil || ref.PrimaryKey == nil || !child.CanSet() {
					continue
				}
				if id := idIn(child, ref.ForeignKey); unstored[id] && idIn(parent, ref.PrimaryKey) != id {
					ref.ForeignKey.ReflectValueOf(c.stmt.Context, child).SetZero()
					again = true
				}
			}
		})
	}
}
