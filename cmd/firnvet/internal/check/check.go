// Package check holds firnvet's checks, one to a file. Each adds to a package's
// graph what it knows of a library, and proposes the findings that depend on
// where IDs turn out to flow.
package check

import (
	"go/ast"
	"go/constant"
	"go/types"
	"reflect"
	"strings"

	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

// Graph runs every check on a package.
func Graph(pkg flow.Package) *flow.Graph {
	c := &checker{Builder: flow.NewBuilder(pkg)}
	c.collect()
	// A field gets one finding, from the first check that has one.
	c.keys()
	c.foreignKeys()
	c.narrowNumbers()
	c.narrowParses()
	c.jsonNumbers()
	c.stringTags()
	c.definedTypes()
	c.inlineConditions()

	c.columns()
	c.requests()
	c.libraries()
	return c.Graph()
}

type checker struct {
	*flow.Builder
	structs []*structDecl
	calls   []call
}

// A structDecl is a struct type that the package writes out.
type structDecl struct {
	name   string     // empty if it has none
	typ    types.Type // named, if it has a name
	syntax *ast.StructType
	node   flow.Node
	fields []fieldDecl
}

type fieldDecl struct {
	*types.Var
	label  string // such as User.ID
	tag    reflect.StructTag
	syntax *ast.Field
	value  *flow.Value
}

// A call is a call of a function or a method of another module.
type call struct {
	*ast.CallExpr
	cursor inspector.Cursor
	fn     *types.Func
	path   string // of fn's package
}

func (c *checker) collect() {
	for cursor := range c.Root.Preorder((*ast.StructType)(nil), (*ast.CallExpr)(nil)) {
		switch n := cursor.Node().(type) {
		case *ast.StructType:
			if n.Fields.NumFields() > 0 {
				c.structs = append(c.structs, c.structDecl(n, cursor.Parent().Node()))
			}
		case *ast.CallExpr:
			fn, ok := typeutil.Callee(c.Info, n).(*types.Func)
			if ok && fn.Pkg() != nil && fn.Pkg() != c.Types && !c.Analyzed(fn.Pkg().Path()) {
				c.calls = append(c.calls, call{n, cursor, fn, fn.Pkg().Path()})
			}
		}
	}
}

func (c *checker) structDecl(syntax *ast.StructType, parent ast.Node) *structDecl {
	s := &structDecl{typ: c.Info.TypeOf(syntax), syntax: syntax}
	if spec, ok := parent.(*ast.TypeSpec); ok {
		s.name, s.typ = spec.Name.Name, c.Info.Defs[spec.Name].Type()
	}
	fields := s.typ.Underlying().(*types.Struct)
	s.node = c.Fixed(fields).Node
	for i, syntax := range flow.FieldSyntax(syntax) {
		v := fields.Field(i)
		label := strings.TrimPrefix(s.name+"."+v.Name(), ".")
		s.fields = append(s.fields, fieldDecl{v, label, reflect.StructTag(fields.Tag(i)), syntax, c.Object(v)})
	}
	return s
}

// anID returns a new node that is an ID, to lead an Implies edge from.
func (c *checker) anID() flow.Node {
	n := c.Node("")
	c.Mark(n, flow.ID|flow.Typed|flow.Pinned)
	return n
}

// text returns the value of a constant string.
func (c *checker) text(e ast.Expr) (string, bool) {
	if v := c.Info.Types[e].Value; v != nil && v.Kind() == constant.String {
		return constant.StringVal(v), true
	}
	return "", false
}

// typeName writes a type as the package's code would.
func (c *checker) typeName(t types.Type) string {
	return types.TypeString(t, func(pkg *types.Package) string {
		if pkg == c.Types {
			return ""
		}
		return pkg.Name()
	})
}

// idType names the type that a finding recommends.
func (c *checker) idType() string {
	if c.Numbers {
		return "int64"
	}
	return "sqltype.ID"
}

// fact is short for a flow.Fact with its field names.
func fact(n flow.Node, m flow.Mark) flow.Fact { return flow.Fact{Node: n, Mark: m} }

func hasMethod(t types.Type, names ...string) bool {
	for _, name := range names {
		if obj, _, _ := types.LookupFieldOrMethod(t, true, nil, name); obj != nil {
			if _, ok := obj.(*types.Func); ok {
				return true
			}
		}
	}
	return false
}

// isStructKey reports whether t is a NullID, or a struct that only embeds an ID.
func isStructKey(t types.Type) bool {
	s, ok := t.Underlying().(*types.Struct)
	return flow.IsSQLType(t, "NullID") || ok && s.NumFields() == 1 && s.Field(0).Embedded() && flow.IsID(s.Field(0).Type())
}

// IsLibrary reports whether a package is one of Firn's own, which a workspace
// can make look like the application's.
func IsLibrary(path string) bool {
	rest, ok := strings.CutPrefix(path, "github.com/firnid/firn/")
	return ok && !strings.HasPrefix(rest, "examples/") && !strings.HasPrefix(rest, "integration/")
}
