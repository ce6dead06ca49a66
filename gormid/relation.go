package gormid

import (
	"fmt"
	"reflect"
	"slices"

	"gorm.io/gorm/schema"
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

func (r *relation) inAny(rows []reflect.Value) bool {
	return slices.ContainsFunc(rows, func(row reflect.Value) bool {
		_, ok := r.in(row)
		return ok
	})
}

func (c *call) hasAssociations() bool {
	return slices.ContainsFunc(c.model.relations, func(r relation) bool { return r.inAny(c.rows) })
}

// checkForeignKeys refuses to let GORM copy an ID to a field that would spoil it.
func (c *call) checkForeignKeys() error {
	chosen := c.selection()
	for _, rel := range c.model.relations {
		if !chosen.includes(rel.Name) || !rel.inAny(c.rows) {
			continue
		}
		for _, ref := range rel.References {
			parent := c.model
			if !ref.OwnPrimaryKey {
				parent = c.modelOf(c.db, rel.FieldSchema)
			}
			if key := parent.referredBy(ref); key != nil && !key.copiesTo(ref.ForeignKey) {
				return fmt.Errorf("gormid: %s.%s is of type %s, and cannot hold every %s.%s: make it a %s",
					ref.ForeignKey.Schema.Name, ref.ForeignKey.Name, ref.ForeignKey.FieldType, parent.Name, key.Name, key.IndirectFieldType)
			}
		}
	}
	return nil
}

// referredBy returns the filled column of m that a reference copies, or nil.
func (m *model) referredBy(ref *schema.Reference) *column {
	if ref.PrimaryKey == nil { // the type name of a polymorphic relation
		return nil
	}
	return m.column(ref.PrimaryKey.DBName)
}

// A link is a row, and those that it holds in one association field.
type link struct {
	*schema.Relationship
	from  reflect.Value
	to    []reflect.Value
	model *model // that of to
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
			target := c.modelOf(c.db, rel.FieldSchema)
			if target.err != nil {
				continue // its own Create will say so
			}
			first := len(held)
			held = target.appendStructs(held, v)
			visit(link{rel.Relationship, from, held[first:], target})
			for _, to := range held[first:] {
				descend(target, to, selection{})
			}
			held = held[:first]
		}
	}
	for _, row := range rows {
		descend(m, row, chosen)
	}
}
