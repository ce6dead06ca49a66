package check

import (
	"cmp"
	"fmt"
	"go/types"
	"regexp"
	"strings"

	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

// foreignKeys reports a GORM foreign key whose type differs from its key's.
func (c *checker) foreignKeys() {
	for _, s := range c.structs {
		owner, isModel := modelOf(s.typ), whenModel(s)
		c.If(isModel, func() {
			for _, f := range s.fields {
				if col := owner.find(f.Name()); col != nil && col.Var == f.Var {
					c.association(s, owner, col, isModel)
				}
			}
			c.keyNames(s, owner)
		})
		c.referencesByName(s)
	}
}

// association finds the foreign key behind a field, if it is an association,
// by the rules that GORM follows.
func (c *checker) association(s *structDecl, owner model, field *column, isModel flow.Fact) {
	otherType, ok := rowType(field.Type()).(*types.Named)
	if !ok || field.has("many2many") || field.has("serializer") || hasMethod(otherType, "Scan") {
		return
	}
	other := modelOf(otherType)
	// try looks in child for a foreign key to parent, which by default starts with prefix.
	try := func(parent model, parentName string, child model, prefix string) bool {
		key := parent.key()
		if name := field.settings["references"]; name != "" {
			key = parent.find(name)
		}
		if key == nil {
			return false
		}
		prefix = cmp.Or(field.settings["polymorphic"], prefix)
		names := []string{prefix + key.Name(), prefix + "ID"}
		if name := cmp.Or(field.settings["foreignkey"], field.settings["polymorphicid"]); name != "" {
			names = []string{name}
		}
		foreign := child.find(names...)
		if foreign == nil || foreign.Var == key.Var {
			return false
		}
		c.Edge(flow.AssociationOf, nodeOf(c.Fixed(otherType)), s.node)
		if own := child.key(); own != nil && own.Var == foreign.Var && isPlainInteger(key.Type()) {
			c.Relate(c.columnValue(key), c.columnValue(foreign)) // it is reported as a key
		} else {
			c.foreignKey(field, foreign, key, parentName, isModel)
		}
		return true
	}
	_, many := flow.Deref(field.Type()).Underlying().(*types.Slice)
	if many || field.has("polymorphic") || !try(other, otherType.Obj().Name(), owner, field.Name()) {
		try(owner, s.name, other, s.name)
	}
}

func (c *checker) foreignKey(association, foreign, key *column, parent string, isModel flow.Fact) {
	keyValue, foreignValue := c.columnValue(key), c.columnValue(foreign)
	if !keyValue.Is(flow.Number) || foreignValue == nil {
		return
	}
	c.Relate(keyValue, foreignValue)
	keyType, foreignType := flow.Deref(key.Type()), flow.Deref(foreign.Type())
	found := flow.Candidate{Category: "foreignkey", If: []flow.Fact{isModel}}
	switch {
	case c.Numbers && isPlainInteger(keyType) && isPlainInteger(foreignType):
		return // only their widths matter, and another check has those
	case isPlainInteger(keyType) && isIDType(foreignType):
		found.Message = fmt.Sprintf("the foreign key %s is an ID, but its key %s.%s has type %s, so clients get a string for one and a number for the other: make the key a sqltype.ID",
			foreign.Name(), parent, key.Name(), c.typeName(keyType))
		found.Retype = keyValue.Node
	case isIDType(keyType) && isIDType(foreignType) && interchangeable(keyType, foreignType):
		return
	default:
		want := c.idType()
		if isIDType(keyType) {
			want = c.typeName(keyType)
		}
		found.Message = fmt.Sprintf("the foreign key %s has type %s, but its key %s.%s is an ID, so the two can differ in the database and in JSON: use %s",
			foreign.Name(), c.typeName(foreignType), parent, key.Name(), want)
		found.If = append(found.If, fact(keyValue.Node, flow.ID))
		found.Retype = foreignValue.Node
	}
	if foreign.Pkg() == c.Types {
		c.Propose(foreign.Pos(), found)
	} else {
		c.Propose(association.Pos(), found)
	}
}

func isIDType(t types.Type) bool { return flow.IsID(t) || isStructKey(t) }

// interchangeable reports whether two ID types have the same text, and are not
// the keys of two different models.
func interchangeable(x, y types.Type) bool {
	general := func(t types.Type) bool { return flow.IsSQLType(t, "ID") || flow.IsSQLType(t, "NullID") }
	return types.Identical(x, y) || (general(x) || general(y)) && flow.IsBase58(x) == flow.IsBase58(y)
}

var word = regexp.MustCompile(`[A-Z]+[a-z0-9]*`)

// keyNames records the names by which fields refer to a model's key: UserID
// and SysUserID for the model SysUser, ParentID in the model itself, and the
// names of its foreign keys. Many applications declare no associations.
func (c *checker) keyNames(s *structDecl, m model) {
	for _, col := range m {
		if v := c.columnValue(&col); v.Is(flow.Number) && flow.NamedLikeID(col.Name()) && col.name != "id" && col.name != "parentid" {
			c.Edge(flow.Implies, v.Node, c.Node("key "+col.name))
		}
	}
	key := m.key()
	if key == nil || !c.columnValue(key).Is(flow.Number) {
		return
	}
	node := c.columnValue(key).Node
	for _, at := range word.FindAllStringIndex(s.name, -1) {
		c.Edge(flow.Implies, node, c.Node("key "+columnName(s.name[at[0]:]+"ID")))
	}
	if parent := m.find("ParentID"); parent != nil && isPlainInteger(parent.Type()) {
		c.Edge(flow.Implies, node, nodeOf(c.columnValue(parent)))
	}
}

var author = regexp.MustCompile(`^(Create|Update|Delete)d?By$`)

func (c *checker) referencesByName(s *structDecl) {
	for _, f := range s.fields {
		name := author.ReplaceAllString(f.Name(), "UserID")
		for v := range f.value.Contents() {
			if flow.NamedLikeID(name) && isPlainInteger(v.Type) && !f.value.Is(flow.Map) {
				c.Edge(flow.Implies, c.Node("key "+strings.TrimSuffix(columnName(name), "s")), v.Node)
			}
		}
	}
}
