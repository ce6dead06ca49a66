// Package flow follows IDs through a program, and works out the edits that give
// them the type sqltype.ID.
//
// A [Builder] turns one package into a [Graph]. Each number, string, interface
// and struct type in a declaration is a node: the variable "ids map[int][]uint"
// has two. Assignments, calls and comparisons are edges. [Solve] joins the graphs
// of many packages by the names of their nodes, so it does not matter which of
// two packages imports the other.
package flow

import "go/token"

// A Node is an index into a graph's nodes. The zero Node is none.
type Node int32

// A Mark is a set of things that are known about a node.
type Mark uint32

// The marks that a node has by itself.
const (
	// Typed is one of sqltype's types already.
	Typed Mark = 1 << iota
	// Pinned cannot change its type.
	Pinned
	// NotID counts something, so it is no ID unless it is a Key.
	NotID
	// Key is a model's primary key.
	Key
	// Ignored is declared on a line that a comment silences.
	Ignored
	// Shared means the same for every caller of a function: it is a field, a
	// package's variable, or named like an ID.
	Shared
	// Boxed is a number on its way into an interface.
	Boxed
	// Constant is assigned a constant, which suits an ID as well as a count.
	Constant
	// Parses is the result of a function that only parses a decimal number. A
	// call can become sqltype.Parse, so it is not tied to the function.
	Parses
	// Declared is a name that some package has, such as an interface's method.
	Declared
	// Base58 is an ID whose text is not decimal, so sqltype.ID cannot replace
	// the numbers around it.
	Base58
	// AnyTable stands for the keys of all tables, so it does not say whose an ID is.
	AnyTable
)

// The marks that [Solve] spreads.
const (
	// ID holds an ID.
	ID Mark = AnyTable << (iota + 1)
	// AlwaysID is an ID for every caller of its function.
	AlwaysID

	// Encoded is written as JSON. This mark and the next six spread from an
	// interface back to the values that it is given.
	Encoded
	// Decoded is read from JSON.
	Decoded
	// Bound is read from a URL or a form.
	Bound
	// Model is passed to GORM as a row.
	Model
	// Row is a Model that decides the table of a query.
	Row
	// Stored goes where today's type may be expected, such as to another module.
	Stored
	// Asserted is asserted to be an integer, which an ID would fail.
	Asserted

	// Request is a string that a client sent. This mark and the next two
	// spread forwards.
	Request
	// IDText is an ID's decimal text, or a column that may be an ID.
	IDText
	// StructKeys is a list of keys whose type is a struct.
	StructKeys
)

// A Fact says that a node has all of some marks. The zero Fact is true.
type Fact struct {
	Node Node
	Mark Mark
}

// An EdgeKind says how an edge relates its two nodes.
type EdgeKind uint8

const (
	// Equal nodes hold the same value: if one is an ID, so is the other.
	Equal EdgeKind = iota
	// SameType nodes have no place between them for a conversion.
	SameType
	// Calls leads from an argument or result of one call to the function's own.
	Calls
	// Feeds leads from a value to the interface or string that it is assigned to.
	Feeds
	// FieldOf leads from a field to the struct in whose JSON it appears.
	FieldOf
	// AssociationOf leads from a model to one that has it as an association.
	AssociationOf
	// Implies leads from an ID to something that must then be one too.
	Implies
)

// An Edge relates two nodes, provided that If is true.
type Edge struct {
	Kind     EdgeKind
	From, To Node
	If       Fact
	Pos      token.Pos // of the code that relates them
}

// A Candidate is a finding if all the facts in If turn out to be true, and none
// of those in Unless. Of the findings at one position, only the first is reported.
type Candidate struct {
	Position token.Position
	Category string
	Message  string
	If       []Fact
	Unless   []Fact
	// Retype is the node, if any, whose change to sqltype.ID removes the finding.
	Retype Node
	// Use, if not nil, makes it a finding only for a table that moves to Firn.
	Use *KeyUse

	pos   token.Pos
	edits []Edit // a fix that needs no other change
}

// A KeyUse is code that relies on how auto-increment numbers a table, if any of
// Keys is that table's key.
type KeyUse struct {
	Keys []Node
	// Constant, if not zero, is the key that the code expects a row to have.
	Constant int64
	// Counts says that Keys may be counters, which are no IDs but meet one.
	Counts bool
	// Order says that the code needs only a later row to have a larger key.
	Order bool
}

// A Graph describes one package. Its exported fields are all that the analysis
// of another package needs.
type Graph struct {
	Path       string
	Marks      []Mark          // by node
	Names      map[string]Node // the nodes that other packages can refer to
	Edges      []Edge
	Candidates []Candidate
	Tables     []Table
	Presets    []Preset

	rewrites []rewrite
}

// Summary returns g as another package sees it, where nothing can be edited,
// without the candidates at positions that have been reported.
func (g *Graph) Summary(reported map[token.Position]bool) *Graph {
	s := &Graph{Path: g.Path, Names: g.Names, Edges: g.Edges, Tables: g.Tables, Presets: g.Presets}
	for _, c := range g.Candidates {
		if !reported[c.Position] {
			s.Candidates = append(s.Candidates, c)
		}
	}
	for _, m := range g.Marks {
		s.Marks = append(s.Marks, m|Pinned)
	}
	return s
}
