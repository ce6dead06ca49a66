package flow

import "go/token"

// A certainty says when the numbers of a class are IDs.
type certainty uint8

const (
	never certainty = iota
	forSomeCalls
	always
)

// findIDs marks the nodes that hold IDs, and pins those that hold other numbers too.
//
// Within a function, and through fields, numbers that meet are of one class. A
// call is different: passing an ID to abs(n int) says nothing about abs's other
// callers. So only a class that is always an ID passes that on to its callers.
func (p *program) findIDs() {
	p.findClasses()
	class := p.class
	implied := make([][]Node, len(p.marks))
	callees := make([][]Node, len(p.marks))
	relate := func(list [][]Node, from, to Node) {
		if p.canBeID(from) && p.canBeID(to) {
			list[class.find(from)] = append(list[class.find(from)], class.find(to))
		}
	}
	p.each(func(e edge) { relate(implied, e.From, e.To) }, Implies)
	p.each(func(e edge) { relate(implied, e.To, e.From) }, Feeds, Calls)
	p.each(func(e edge) { relate(callees, e.From, e.To) }, Calls)

	classMarks, size := make([]Mark, len(p.marks)), make([]int, len(p.marks))
	for n, m := range p.marks {
		size[class.find(Node(n))]++
		if p.canBeID(Node(n)) {
			classMarks[class.find(Node(n))] |= m
		}
	}
	isID := make([]certainty, len(p.marks))
	var raise func(n Node, to certainty)
	raise = func(n Node, to certainty) {
		if classMarks[n]&Shared != 0 {
			to = always
		}
		if isID[n] >= to {
			return
		}
		isID[n] = to
		for _, callee := range callees[n] {
			raise(callee, forSomeCalls)
		}
		for i := 0; to == always && i < len(implied[n]); i++ {
			raise(implied[n][i], always)
		}
	}
	for n, m := range classMarks {
		if m&ID != 0 {
			raise(Node(n), always)
		}
	}

	// A helper keeps its types if any caller passes it something else.
	mixed := make([]bool, len(p.marks))
	var mix func(n Node)
	mix = func(n Node) {
		if !mixed[n] && isID[n] != always {
			mixed[n] = true
			for _, callee := range callees[n] {
				mix(callee)
			}
		}
	}
	p.each(func(e edge) {
		switch caller, callee := class.find(e.From), class.find(e.To); {
		case isID[caller] != never:
		case p.has(e.From, Constant) && size[caller] == 1:
			isID[caller] = min(isID[callee], forSomeCalls)
		default:
			mix(callee)
		}
	}, Calls)

	for n := range p.marks {
		root := class.find(Node(n))
		p.marks[n] &^= ID
		if isID[root] != never {
			p.marks[n] |= ID
		}
		if isID[root] == always {
			p.marks[n] |= AlwaysID
		}
		if mixed[root] {
			p.marks[n] |= Pinned
		}
	}
}

func (p *program) canBeID(n Node) bool {
	return !p.has(n, Ignored) && (p.has(n, Key) || !p.has(n, NotID)) || p.holds(Fact{n, Typed | ID})
}

// findClasses joins the nodes that hold the same numbers.
func (p *program) findClasses() {
	p.class = newSets(len(p.marks))
	p.each(func(e edge) {
		if p.canBeID(e.From) && p.canBeID(e.To) {
			p.class.union(e.From, e.To)
		}
	}, Equal)
	for changed := true; changed; {
		changed = false
		p.eachJoinedByCall(func(x, y Node) { changed = p.class.union(x, y) || changed })
	}
}

// eachJoinedByCall calls f with the nodes of one call that its function joins,
// such as an argument and the result.
func (p *program) eachJoinedByCall(f func(x, y Node)) {
	type use struct {
		graph *Graph
		call  token.Pos
		class Node
	}
	first := map[use]Node{}
	p.each(func(e edge) {
		u := use{e.graph, e.Pos, p.class.find(e.To)}
		if other, ok := first[u]; ok {
			f(e.From, other)
		} else {
			first[u] = e.From
		}
	}, Calls)
}
