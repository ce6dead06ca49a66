package flow

import (
	"maps"
	"slices"
)

// A Table is a table whose key is a number, if If is true and Unless is false or zero.
type Table struct {
	Name       string
	Key        Node
	If, Unless Fact
	// Left is true if the table keeps its auto-increment.
	Left Fact
	// Manual says that the program sets the keys, so there is nothing to move.
	Manual bool
}

// A Preset says that the program inserts a row with a constant key. Firn keeps
// such a key, so other code may rely on it.
type Preset struct {
	Key   Node
	Value int64
}

// findTables finds the tables whose keys each ID can be.
//
// The classes of findIDs are too wide for that: one helper or one shared field
// joins the keys of many tables. So a node belongs to the nearest table, and to
// those of the values that are assigned to it.
func (r *Result) findTables() {
	r.Tables, r.tables, r.presets = map[string]bool{}, make([][]string, len(r.marks)), map[preset]bool{}
	var keys []Node
	for i, g := range r.graphs {
		for _, t := range g.Tables {
			if key := r.nodes[i][t.Key]; r.holdsIn(i, t.If) && (t.Unless == Fact{} || !r.holdsIn(i, t.Unless)) {
				if !t.Manual {
					r.Tables[t.Name] = r.Tables[t.Name] || !r.holdsIn(i, t.Left) && !r.has(key, Ignored)
				}
				r.addTables(key, []string{t.Name})
				keys = append(keys, key)
			}
		}
	}
	for i, g := range r.graphs {
		for _, p := range g.Presets {
			for _, table := range r.tables[r.nodes[i][p.Key]] {
				r.presets[preset{table, p.Value}] = true
			}
		}
	}
	near, assigned := r.tableSteps()
	level, reached := keys, slices.Clone(keys)
	for len(level) > 0 {
		next := map[Node]bool{}
		for _, from := range level {
			for _, to := range near[from] {
				if r.tables[to] == nil || next[to] {
					next[to] = true
					r.addTables(to, r.tables[from])
				}
			}
		}
		level = slices.Collect(maps.Keys(next))
		reached = append(reached, level...)
	}
	for i := 0; i < len(reached); i++ {
		for _, to := range assigned[reached[i]] {
			if r.addTables(to, r.tables[reached[i]]) {
				reached = append(reached, to)
			}
		}
	}
}

type preset struct {
	table string
	value int64
}

// tableSteps returns, by node, its neighbors and the nodes that it is assigned to.
// A step can end at a number that is no ID, such as a loop's counter, but none starts there.
// None ends at a table's own key.
func (r *Result) tableSteps() (near, assigned [][]Node) {
	near, assigned = make([][]Node, len(r.marks)), make([][]Node, len(r.marks))
	add := func(steps [][]Node, from, to Node) {
		if r.has(from, ID) && !r.has(to, AnyTable) && r.tables[to] == nil {
			steps[from] = append(steps[from], to)
		}
	}
	join := func(x, y Node) {
		add(near, x, y)
		add(near, y, x)
	}
	r.eachJoinedByCall(join)
	r.each(func(e edge) { join(e.From, e.To) }, Equal)
	r.each(func(e edge) { add(near, e.From, e.To) }, Implies, Calls)
	r.each(func(e edge) {
		if r.has(e.To, AlwaysID) {
			add(near, e.To, e.From)
		}
	}, Calls, Feeds)
	r.each(func(e edge) { add(assigned, e.From, e.To) }, Equal, Calls)
	return near, assigned
}

// addTables reports whether a node lacked any of the tables.
func (r *Result) addTables(n Node, tables []string) bool {
	before := len(r.tables[n])
	for _, table := range tables {
		if !slices.Contains(r.tables[n], table) {
			r.tables[n] = append(r.tables[n], table)
		}
	}
	return len(r.tables[n]) > before
}

// tablesOf returns the tables that a use of keys concerns, and whether it is a
// finding. It is one with no table if it has an ID of an unknown table.
func (r *Result) tablesOf(use *KeyUse, nodes []Node) (tables []string, ok bool) {
	for _, n := range use.Keys {
		if n = nodes[n]; r.has(n, ID) || use.Counts {
			tables = append(tables, r.tables[n]...)
			ok = ok || r.has(n, AlwaysID)
		}
	}
	if tables == nil {
		return nil, ok
	}
	tables = slices.DeleteFunc(tables, func(table string) bool { return !r.Tables[table] || r.presets[preset{table, use.Constant}] })
	slices.Sort(tables)
	return slices.Compact(tables), len(tables) > 0
}
