package flow

import (
	"cmp"
	"go/token"
	"slices"
	"strings"
)

// A Finding is a candidate that turned out to be true.
type Finding struct {
	Package  string
	Position token.Position
	Pos      token.Pos // valid only for a graph that this process built
	Category string
	Message  string
	// Fixable says that [Result.Fix] removes the finding.
	Fixable bool
	// Obstacle is the code that keeps a type from changing, if that is why there
	// is no fix. It is valid only if this process built every graph.
	Obstacle token.Pos
	// Use is not nil if the code relies on how Tables are numbered. Those are
	// empty if they are unknown.
	Use    *KeyUse
	Tables []string

	retype Node
	edits  []Edit
}

// A Result is what [Solve] found.
type Result struct {
	Findings []Finding
	// Tables says, by name, whether each table is to get its keys from Firn.
	Tables map[string]bool

	*program
	tables     [][]string // by node
	presets    map[preset]bool
	changeable []bool
	sameType   sets
	// The code that pins each node, and each set of sameType.
	obstacles, setObstacles map[Node]token.Pos
	group                   sets // the nodes that change together
}

// Solve returns the findings of a program, in the order of its graphs.
func Solve(graphs []*Graph) *Result {
	r := &Result{program: join(graphs)}
	// The edges of each step can depend on the marks of those before it.
	r.spreadUses()
	r.findIDs()
	r.spreadOrigins()
	r.findChangeable()
	r.findObstacles()
	r.findTables()
	type place struct {
		at  token.Position
		use string // one string of SQL can have several uses of keys
	}
	seen := map[place]bool{}
	for i, g := range graphs {
		for _, c := range g.Candidates {
			f, ok := r.finding(i, c)
			at := place{at: c.Position}
			if c.Use != nil {
				at.use = f.Message
			}
			if ok && !seen[at] {
				seen[at] = true
				r.Findings = append(r.Findings, f)
			}
		}
	}
	return r
}

// finding returns the finding, if any, that a candidate of graph i turned out to be.
func (r *Result) finding(i int, c Candidate) (f Finding, ok bool) {
	isTrue := func(f Fact) bool { return r.holdsIn(i, f) }
	isFalse := func(f Fact) bool { return !isTrue(f) }
	if slices.ContainsFunc(c.If, isFalse) || slices.ContainsFunc(c.Unless, isTrue) {
		return f, false
	}
	f = Finding{Package: r.graphs[i].Path, Position: c.Position, Pos: c.pos, Category: c.Category, Message: c.Message, Use: c.Use, edits: c.edits}
	f.retype = r.nodes[i][c.Retype]
	f.Fixable = r.changeable[f.retype] || f.edits != nil
	f.Obstacle = cmp.Or(r.obstacles[f.retype], r.setObstacles[r.sameType.find(f.retype)])
	if c.Use == nil {
		return f, true
	}
	f.Tables, ok = r.tablesOf(c.Use, r.nodes[i])
	f.Message = cmp.Or(strings.Join(f.Tables, ", "), UnknownTable) + ": " + f.Message
	return f, ok
}

// UnknownTable stands in a message for the name of a table that is unknown.
const UnknownTable = "(unknown table)"

// OrderOnly reports whether the code is right for as long as later rows get larger keys.
func (f Finding) OrderOnly() bool { return f.Use != nil && f.Use.Order }

// findChangeable finds the IDs that can become sqltype.ID in a program that
// still compiles and behaves as before.
func (r *Result) findChangeable() {
	r.sameType = newSets(len(r.marks))
	r.each(func(e edge) { r.sameType.union(e.From, e.To) }, SameType, Calls)
	r.group = newSets(len(r.marks))
	r.each(func(e edge) {
		// An ID that has its type already separates the code on either side of it.
		if r.marks[e.From]&r.marks[e.To]&ID != 0 && !r.has(e.From, Typed) && !r.has(e.To, Typed) {
			r.group.union(e.From, e.To)
		}
	}, Equal, SameType, Calls)

	base58 := make([]bool, len(r.marks))
	r.each(func(e edge) {
		if r.has(e.From, Base58) || r.has(e.To, Base58) {
			base58[r.group.find(e.From)], base58[r.group.find(e.To)] = true, true
		}
	}, Equal, Implies)
	stays := make([]bool, len(r.marks))
	for n, m := range r.marks {
		if m&(ID|Pinned|Asserted) != ID || m&(Boxed|Stored|Encoded) == Boxed|Stored || base58[r.group.find(Node(n))] {
			stays[r.sameType.find(Node(n))] = true
		}
	}
	r.changeable = make([]bool, len(r.marks))
	for n := range r.changeable {
		r.changeable[n] = !stays[r.sameType.find(Node(n))]
	}
}

// findObstacles finds the code where a node meets a pinned one.
func (r *Result) findObstacles() {
	r.each(func(e edge) { r.marks[e.From] |= r.marks[e.To] & Pinned }, Calls)
	r.obstacles, r.setObstacles = map[Node]token.Pos{}, map[Node]token.Pos{}
	r.each(func(e edge) {
		if r.has(e.From, Pinned) != r.has(e.To, Pinned) {
			r.obstacles[e.From], r.obstacles[e.To], r.setObstacles[r.sameType.find(e.From)] = e.Pos, e.Pos, e.Pos
		}
	}, SameType)
}

// Fix returns the edits that remove those of some findings that are fixable.
// They must be applied all together.
func (r *Result) Fix(findings []Finding) []Edit {
	var edits []Edit
	chosen := map[Node]bool{}
	for _, f := range findings {
		edits = append(edits, f.edits...)
		if r.changeable[f.retype] {
			chosen[r.group.find(f.retype)] = true
		}
	}
	for i, g := range r.graphs {
		nodes := r.nodes[i]
		changes := func(n Node) bool { return r.changeable[nodes[n]] && chosen[r.group.find(nodes[n])] }
		has := func(n Node, m Mark) bool { return r.has(nodes[n], m) }
		for _, rewrite := range g.rewrites {
			edits = append(edits, rewrite(changes, has)...)
		}
	}
	return tidy(edits)
}
