package flow

import "slices"

// A program is the union of several graphs.
type program struct {
	graphs []*Graph
	nodes  [][]Node // for each graph, the program's number for each of its nodes
	marks  []Mark
	edges  [Implies + 1][]edge // by kind
	class  sets                // see findIDs
}

// An edge is between the program's nodes. Its Pos is unique only within its graph.
type edge struct {
	Edge
	graph *Graph
}

func join(graphs []*Graph) *program {
	p := &program{graphs: graphs, marks: []Mark{0}}
	byName := map[string]Node{}
	for _, g := range graphs {
		nodes := make([]Node, len(g.Marks))
		for name, n := range g.Names {
			nodes[n] = byName[name]
		}
		for n := 1; n < len(nodes); n++ {
			if nodes[n] == 0 {
				nodes[n] = Node(len(p.marks))
				p.marks = append(p.marks, 0)
			}
			p.marks[nodes[n]] |= g.Marks[n]
		}
		for name, n := range g.Names {
			byName[name] = nodes[n]
		}
		for _, e := range g.Edges {
			e.From, e.To, e.If.Node = nodes[e.From], nodes[e.To], nodes[e.If.Node]
			p.edges[e.Kind] = append(p.edges[e.Kind], edge{e, g})
		}
		p.nodes = append(p.nodes, nodes)
	}
	p.edges[Calls] = slices.DeleteFunc(p.edges[Calls], func(e edge) bool { return p.has(e.To, Parses) })
	return p
}

func (p *program) has(n Node, m Mark) bool { return p.marks[n]&m != 0 }

func (p *program) holds(f Fact) bool { return p.marks[f.Node]&f.Mark == f.Mark }

// holdsIn is like holds, for a fact about a node of graph i.
func (p *program) holdsIn(i int, f Fact) bool { return p.holds(Fact{p.nodes[i][f.Node], f.Mark}) }

// each calls f for the edges of some kinds whose conditions hold.
func (p *program) each(f func(edge), kinds ...EdgeKind) {
	for _, kind := range kinds {
		for _, e := range p.edges[kind] {
			if p.holds(e.If) {
				f(e)
			}
		}
	}
}

// A step passes some marks on to a node.
type step struct {
	to    Node
	marks Mark
}

// spread passes marks along steps until nothing changes.
func spread(marks []Mark, steps [][]step) {
	var queue []Node
	for n := range steps {
		queue = append(queue[:0], Node(n))
		for len(queue) > 0 {
			from := queue[len(queue)-1]
			queue = queue[:len(queue)-1]
			for _, s := range steps[from] {
				if added := marks[from] & s.marks &^ marks[s.to]; added != 0 {
					marks[s.to] |= added
					queue = append(queue, s.to)
				}
			}
		}
	}
}

// spreadUses finds out where each value goes.
func (p *program) spreadUses() {
	steps := make([][]step, len(p.marks))
	p.each(func(e edge) {
		steps[e.To] = append(steps[e.To], step{e.From, Encoded | Decoded | Bound | Model | Row | Stored | Asserted})
	}, Feeds)
	p.each(func(e edge) { steps[e.To] = append(steps[e.To], step{e.From, Encoded | Decoded | Bound}) }, FieldOf)
	p.each(func(e edge) { steps[e.To] = append(steps[e.To], step{e.From, Row}) }, AssociationOf)
	spread(p.marks, steps)
}

// spreadOrigins finds out where each string comes from.
func (p *program) spreadOrigins() {
	steps := make([][]step, len(p.marks))
	p.each(func(e edge) { steps[e.From] = append(steps[e.From], step{e.To, Request | IDText | StructKeys}) }, Feeds)
	spread(p.marks, steps)
}

// sets is a union-find structure.
type sets []Node

func newSets(size int) sets {
	s := make(sets, size)
	for n := range s {
		s[n] = Node(n)
	}
	return s
}

func (s sets) find(n Node) Node {
	for s[n] != n {
		s[n] = s[s[n]]
		n = s[n]
	}
	return n
}

// union joins two sets, and reports whether they were apart.
func (s sets) union(x, y Node) bool {
	x, y = s.find(x), s.find(y)
	s[x] = y
	return x != y
}
