package check

import (
	"fmt"
	"go/types"
	"slices"

	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

// keys reports the integer keys of GORM models and Ent entities that cannot hold
// an ID as they are. With the Keys option, they all must.
func (c *checker) keys() {
	c.leftTables()
	c.entArguments()
	for _, s := range c.structs {
		switch {
		case c.fromEnt(s.syntax.Pos()):
			c.entKey(s)
		case usesOnlyGORMv1(c.Types): // Its numbers are no IDs, even if an importer makes keys of them.
			for _, col := range modelOf(s.typ) {
				if v := c.columnValue(&col); v.Is(flow.Number) && isPlainInteger(col.Type()) {
					c.Mark(v.Node, flow.NotID)
				}
			}
		default:
			c.gormKey(s)
		}
	}
}

// usesOnlyGORMv1 reports whether a package's models are for GORM v1, whose keys Firn cannot fill.
func usesOnlyGORMv1(pkg *types.Package) bool {
	imports := func(path string) bool {
		return slices.ContainsFunc(pkg.Imports(), func(imported *types.Package) bool { return imported.Path() == path })
	}
	return imports("github.com/jinzhu/gorm") && !imports(flow.GORMPath)
}

// FillsIntegers reports whether a package has Firn fill plain integer keys.
func FillsIntegers(info *types.Info) bool {
	for _, obj := range info.Uses {
		switch obj.Name() {
		case "WithIntegerKeys", "IntMixin", "IntMixinOf", "IntKey":
			if obj.Pkg() != nil && IsLibrary(obj.Pkg().Path()) {
				return true
			}
		}
	}
	return false
}

func (c *checker) gormKey(s *structDecl) {
	key := modelOf(s.typ).key()
	if key == nil || !c.columnValue(key).Is(flow.Number) {
		return
	}
	for _, base := range key.path[:len(key.path)-1] {
		c.announce(isEmbedded + flow.Deref(base.Type()).String())
	}
	table := c.gormTable(s, key)
	if !isPlainInteger(key.Type()) {
		return
	}
	node, isModel := nodeOf(c.columnValue(key)), whenModel(s)
	c.Mark(node, flow.Key)
	if c.Keys && key.firnTag() != "-" {
		c.If(isModel, func() { c.countAsID(table, node) })
	}
	for _, f := range s.fields {
		found := flow.Candidate{Category: "key", If: []flow.Fact{isModel, fact(node, flow.ID)}, Retype: node}
		switch {
		case f.Var == key.path[0] && flow.IsGORMModel(flow.Deref(f.Type())) && !c.Numbers:
			found.Message = "the key of gorm.Model is a number in JSON, which JavaScript rounds above 2^53: embed gormid.Model"
		case f.Var == key.Var && c.keyProblem(f) != "":
			found.Message = fmt.Sprintf("the key %s %s: use %s", f.label, c.keyProblem(f), c.idType())
		default:
			continue
		}
		c.Propose(f.Pos(), found)
	}
}

func (c *checker) keyProblem(f fieldDecl) string {
	t := flow.Deref(f.Type())
	switch {
	case c.isNarrow(t):
		return fmt.Sprintf("has type %s, which is too small for an ID", c.typeName(t))
	case !c.Numbers && inJSON(f) && !hasStringOption(f) && !hasMethod(t, marshalers...):
		return "is a number in JSON, which JavaScript rounds above 2^53"
	}
	return ""
}

func isPlainInteger(t types.Type) bool {
	return flow.HasInfo(flow.Deref(t), types.IsInteger) && !flow.IsID(flow.Deref(t))
}
