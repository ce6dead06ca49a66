package flow

import (
	"flag"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"path/filepath"
	"strings"

	"golang.org/x/tools/go/ast/inspector"
)

// Options are the user's choices.
type Options struct {
	Keys, Numbers bool
	Except        string
}

// Register defines a flag for each option.
func (o *Options) Register(flags *flag.FlagSet) {
	flags.BoolVar(&o.Keys, "keys", false, "count the integer keys of GORM models and Ent entities as IDs, and find the code that relies on auto-increment")
	flags.StringVar(&o.Except, "except", "", "with -keys, a comma-separated `list` of the tables that keep auto-increment")
	flags.BoolVar(&o.Numbers, "numbers", false, "allow IDs to be numbers in JSON, as with the JavaScriptSafe layout")
}

// Excepted returns the names in Except.
func (o Options) Excepted() []string { return strings.Fields(strings.ReplaceAll(o.Except, ",", " ")) }

// A Package is the type-checked code to analyze.
type Package struct {
	Fset  *token.FileSet
	Files []*ast.File
	Types *types.Package
	Info  *types.Info
	Sizes types.Sizes

	Options
	// Analyzed reports whether the package with a path has a graph too.
	Analyzed func(path string) bool
	// Alone says that no other package can be edited along with this one.
	Alone bool
}

// A Builder makes the graph of a package. [NewBuilder] adds what the language
// says; checks add what they know of libraries, and their candidates.
type Builder struct {
	Package
	// Root is the package's syntax.
	Root inspector.Cursor
	// Boxings lists the values that are assigned to interfaces.
	Boxings []Boxing
	// Destinations has, for a constant number, what it is assigned to or compared with.
	Destinations map[ast.Expr]*Value

	graph      *Graph
	at         token.Pos // of the code being read
	condition  Fact      // of the edges being added
	files      map[*token.File]*sourceFile
	objects    map[types.Object]*Value
	exprs      map[ast.Expr]*Value
	calls      map[*ast.CallExpr]*Value // the callee, as one call sees it
	building   map[*types.TypeName]bool
	interfaces map[*types.Interface]bool

	linkingMethods bool
}

// A Boxing is the assignment of a value to an interface.
type Boxing struct {
	Expr     ast.Expr
	From, To *Value
}

type sourceFile struct {
	syntax    *ast.File
	generated bool
	silenced  map[int]bool // by line
}

// NewBuilder returns a builder that has read every declaration and statement.
func NewBuilder(pkg Package) *Builder {
	b := &Builder{
		Package:      pkg,
		Root:         inspector.New(pkg.Files).Root(),
		Destinations: map[ast.Expr]*Value{},
		graph:        &Graph{Path: pkg.Types.Path(), Marks: []Mark{0}, Names: map[string]Node{}},
		files:        map[*token.File]*sourceFile{},
		objects:      map[types.Object]*Value{},
		exprs:        map[ast.Expr]*Value{},
		calls:        map[*ast.CallExpr]*Value{},
		building:     map[*types.TypeName]bool{},
		interfaces:   map[*types.Interface]bool{},
	}
	for file := range b.Root.Children() {
		syntax := file.Node().(*ast.File)
		b.files[b.Fset.File(syntax.FileStart)] = &sourceFile{syntax, ast.IsGenerated(syntax), silencedLines(b.Fset, file)}
	}
	for c := range b.Root.Preorder() {
		b.at = c.Node().Pos()
		b.declaration(c.Node())
		b.statement(c)
	}
	return b
}

// Graph returns the graph.
func (b *Builder) Graph() *Graph { return b.graph }

// Node returns the node that has the same name in every package, or a new one
// if the name is empty.
func (b *Builder) Node(name string) Node {
	n, ok := b.graph.Names[name]
	if !ok {
		n = Node(len(b.graph.Marks))
		b.graph.Marks = append(b.graph.Marks, 0)
		if name != "" {
			b.graph.Names[name] = n
		}
	}
	return n
}

// Mark adds marks to a node.
func (b *Builder) Mark(n Node, m Mark) {
	if n != 0 {
		b.graph.Marks[n] |= m
	}
}

// MarkAll adds marks to every node of a value.
func (b *Builder) MarkAll(v *Value, m Mark) {
	for leaf := range v.all() {
		b.Mark(leaf.Node, m)
	}
}

func (b *Builder) has(n Node, m Mark) bool { return b.graph.Marks[n]&m != 0 }

// Edge relates two nodes.
func (b *Builder) Edge(kind EdgeKind, from, to Node) {
	if from != to {
		b.graph.Edges = append(b.graph.Edges, Edge{Kind: kind, From: from, To: to, If: b.condition, Pos: b.at})
	}
}

// If makes the edges that add adds depend on a fact.
func (b *Builder) If(fact Fact, add func()) {
	outer := b.condition
	b.condition = fact
	add()
	b.condition = outer
}

// Propose adds a candidate with its optional fix, unless a comment silences it
// or it is in a test.
func (b *Builder) Propose(pos token.Pos, c Candidate, fix ...Edit) {
	c.pos, c.Position = pos, b.Fset.Position(pos)
	if !b.Generated(pos) {
		c.edits = fix
	}
	if b.Numbers {
		c.Retype = 0 // that would make it a string
	}
	if !b.silenced(pos) && !b.InTest(pos) {
		b.graph.Candidates = append(b.graph.Candidates, c)
	}
}

// InTest reports whether pos is in a test.
func (b *Builder) InTest(pos token.Pos) bool {
	return strings.HasSuffix(b.Fset.File(pos).Name(), "_test.go")
}

// Generated reports whether pos is in a generated file.
func (b *Builder) Generated(pos token.Pos) bool { return b.file(pos).generated }

// File returns the file that pos is in.
func (b *Builder) File(pos token.Pos) *ast.File { return b.file(pos).syntax }

func (b *Builder) file(pos token.Pos) *sourceFile { return b.files[b.Fset.File(pos)] }

func (b *Builder) own(pkg *types.Package) bool {
	return pkg == b.Types || pkg != nil && b.Analyzed(pkg.Path())
}

// name identifies an object. It leaves out the column, which export data lacks.
func (b *Builder) name(obj types.Object) string {
	at := b.Fset.Position(obj.Pos())
	return fmt.Sprintf("%s/%s:%d %s", obj.Pkg().Path(), filepath.Base(at.Filename), at.Line, obj.Name())
}

// typeOf is like Info.TypeOf, but gives the first type of a "v, ok" expression.
func (b *Builder) typeOf(e ast.Expr) types.Type {
	t := b.Info.TypeOf(e)
	_, isCall := ast.Unparen(e).(*ast.CallExpr)
	if tuple, ok := t.(*types.Tuple); ok && !isCall {
		return tuple.At(0).Type()
	}
	if t == nil {
		return types.Typ[types.Invalid]
	}
	return t
}
