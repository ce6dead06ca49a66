package gormid

import (
	"context"
	"reflect"
	"slices"
	"sync"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"
)

// accessors corrects how GORM reads and writes the fields of Firn's types, where no
// callback runs. These are the plugin's only writes to GORM's shared schemas. Each is
// made once, and a statement waits for it before it touches a model or its relations.
type accessors struct {
	mu   sync.Mutex
	done map[*schema.Schema]bool
}

// claim reports whether s is yet to be corrected.
func (a *accessors) claim(s *schema.Schema) bool {
	first := !a.done[s]
	a.done[s] = true
	return first
}

// fixNulls makes NULL clear an ID in a model, and in all that it leads to. For a *ID
// GORM keeps the old value, which the next Save would store again. For an ID in an
// embedded pointer it makes the struct, although an outer join found no row.
func (a *accessors) fixNulls(db *gorm.DB, s *schema.Schema) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for queue := []*schema.Schema{s}; len(queue) > 0; queue = queue[1:] {
		if !a.claim(queue[0]) {
			continue
		}
		for _, field := range queue[0].Fields {
			behindPointer := slices.Min(field.StructField.Index) < 0
			if field.Serializer == nil && holdsID(field) && (behindPointer || !isID(field.FieldType)) {
				clearOnNull(field)
			}
		}
		if finished, err := parse(db, queue[0].ModelType); err == nil {
			queue = append(queue, finished)
			for _, rel := range relationsOf(finished) {
				if queue = append(queue, rel.FieldSchema); rel.JoinTable != nil {
					queue = append(queue, rel.JoinTable)
				}
			}
		}
	}
}

func clearOnNull(field *schema.Field) {
	set := field.Set
	field.Set = func(ctx context.Context, row reflect.Value, value any) error {
		if deref(reflect.ValueOf(value)).IsValid() {
			return set(ctx, row, value)
		}
		if _, zero := field.ValueOf(ctx, row); !zero {
			field.ReflectValueOf(ctx, row).SetZero()
		}
		return nil
	}
}

// keepZeroKeys stops GORM from dropping a zero from a slice of struct keys, and with
// the last one the whole condition. GORM reads such a slice before any callback runs,
// so this is safe only at set-up.
func (a *accessors) keepZeroKeys(db *gorm.DB, key reflect.Type) {
	a.mu.Lock()
	defer a.mu.Unlock()
	s, err := parse(db, key)
	if err != nil || !a.claim(s) {
		return
	}
	for _, field := range s.Fields {
		if valueOf := field.ValueOf; isID(field.FieldType) {
			field.ValueOf = func(ctx context.Context, row reflect.Value) (any, bool) {
				value, _ := valueOf(ctx, row)
				return value, false
			}
		}
	}
}
