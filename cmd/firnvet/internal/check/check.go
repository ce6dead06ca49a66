// Package check holds firnvet's checks, one to a file. Each adds to a package's
// graph what it knows of a library, and proposes the findings that depend on
// where IDs turn out to flow.
package check

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"iter"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

// Graph runs every check on a package.
func Graph(pkg flow.Package) *flow.Graph {
	c := &checker{Builder: flow.NewBuilder(pkg)}
	c.collect()
	c.findQueries()
	// A field gets one finding, from the first check that has one.
	c.keys()
	c.foreignKeys()
	c.narrowNumbers()
	c.narrowParses()
	c.jsonNumbers()
	c.stringTags()
	c.definedTypes()
	c.inlineConditions()
	c.scans()
	c.floatAttrs()
	c.associationDeletes()
	c.mapRows()
	c.beforeHooks()
	c.plainMigrations()
	c.rawInserts()
	c.sessions()
	c.copies()
	c.entEdgeSchemas()
	c.jsonQueries()
	if c.Keys {
		c.constantKeys()
		c.calculations()
		c.orders()
		c.sqlKeys()
	}

	// These only add flows.
	c.columns()
	c.requests()
	c.entries()
	c.libraries()
	return c.Graph()
}

type checker struct {
	*flow.Builder
	tables   map[string]string       // see declaredTables
	queries  map[*ast.CallExpr]query // of each call of GORM
	structs  []*structDecl
	calls    []call // of other modules' functions
	ownCalls []call // of the application's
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

// A call is a call of a function or a method that has a name.
type call struct {
	*ast.CallExpr
	cursor inspector.Cursor
	fn     *types.Func
	path   string // of fn's package
}

// is reports whether the call is of one of some functions or methods in a package.
func (call call) is(path string, names ...string) bool {
	return call.path == path && slices.Contains(names, call.fn.Name())
}

// receiver returns the name of the type whose method is called, or "".
func (call call) receiver() string {
	if recv := call.fn.Signature().Recv(); recv != nil {
		if named, ok := flow.Deref(recv.Type()).(*types.Named); ok {
			return named.Obj().Name()
		}
	}
	return ""
}

// function returns the innermost function around some code, or else its file.
func function(code inspector.Cursor) inspector.Cursor {
	for outer := range code.Enclosing((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil), (*ast.File)(nil)) {
		return outer
	}
	return code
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
			switch {
			case !ok || fn.Pkg() == nil:
			case !c.foreign(fn.Pkg()):
				c.ownCalls = append(c.ownCalls, call{n, cursor, fn, fn.Pkg().Path()})
			default:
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

// foreign reports whether a package is in another module.
func (c *checker) foreign(pkg *types.Package) bool { return pkg != c.Types && !c.Analyzed(pkg.Path()) }

// anID returns a new node that is an ID, to lead an Implies edge from.
func (c *checker) anID() flow.Node {
	n := c.Node("")
	c.Mark(n, flow.ID|flow.Typed|flow.Pinned)
	return n
}

// markIf gives a node a mark that spreads forwards, if a fact is true.
func (c *checker) markIf(when flow.Fact, n flow.Node, m flow.Mark) {
	source := c.Node("")
	c.Mark(source, m)
	c.If(when, func() { c.Edge(flow.Feeds, source, n) })
}

// announce tells every package's checks something about the whole program.
func (c *checker) announce(what string) { c.Mark(c.Node(what), flow.Declared) }

func (c *checker) announced(what string) flow.Fact { return fact(c.Node(what), flow.Declared) }

// report proposes a finding that has no fix.
func (c *checker) report(at ast.Node, category, message string, when ...flow.Fact) {
	c.Propose(at.Pos(), flow.Candidate{Category: category, Message: message, If: when})
}

// reliesOn proposes a finding about code that relies on how its table is numbered.
func (c *checker) reliesOn(pos token.Pos, use flow.KeyUse, message string, when ...flow.Fact) {
	if len(use.Keys) > 0 {
		c.Propose(pos, flow.Candidate{Category: "autoincrement", Message: message, If: when, Use: &use})
	}
}

// numbers returns the nodes of those of some expressions that are numbers and not constants.
func (c *checker) numbers(exprs ...ast.Expr) []flow.Node {
	var nodes []flow.Node
	for _, e := range exprs {
		if e != nil && c.Info.Types[e].Value == nil && c.Expr(e).Is(flow.Number) {
			nodes = append(nodes, c.Expr(e).Node)
		}
	}
	return nodes
}

// sourceNodes yields the nodes of some types, or all, in the files that are not generated.
func (c *checker) sourceNodes(nodeTypes ...ast.Node) iter.Seq[inspector.Cursor] {
	return func(yield func(inspector.Cursor) bool) {
		for file := range c.Root.Children() {
			if c.Generated(file.Node().Pos()) {
				continue
			}
			for cursor := range file.Preorder(nodeTypes...) {
				if !yield(cursor) {
					return
				}
			}
		}
	}
}

// mentions reports whether a string constant in some code matches a pattern.
func (c *checker) mentions(code inspector.Cursor, pattern *regexp.Regexp) bool {
	for part := range code.Preorder((*ast.BasicLit)(nil), (*ast.Ident)(nil)) {
		if text, ok := c.text(part.Node().(ast.Expr)); ok && pattern.MatchString(text) {
			return true
		}
	}
	return false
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
