package audit

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A group is narrow columns that foreign keys link, so that they hold the
// same IDs and must be widened as one.
type group struct {
	columns     []*column
	foreignKeys []*foreignKey
}

// narrow finds the columns that will be given an ID and cannot hold one.
func (a *audit) narrow(ctx context.Context) (findings []Finding, err error) {
	links, seen := a.links(), map[*column]bool{}
	certain := slices.Concat(a.keys, where(a.columns, links.halfWidened))
	for i, seed := range slices.Concat(certain, a.namedLikeReferences()) {
		g := links.group(seed, seen)
		if len(g.columns) == 0 {
			continue
		}
		finding, err := a.widen(ctx, g)
		if err != nil {
			return nil, err
		}
		var kinds []string
		for _, c := range g.columns {
			kinds = append(kinds, fmt.Sprintf("%v is %s", c, c.kind))
		}
		finding.Kind, finding.Columns = Narrow, names(g.columns)
		finding.Problem = "Too narrow for an ID: " + strings.Join(kinds, ", ") + "."
		if i >= len(certain) {
			finding.Problem += fmt.Sprintf(" Only its name suggests that it refers to a key; if it does not, pass --except %v.", seed)
		}
		findings = append(findings, finding)
	}
	// An old writer that got a long key could not store it in these.
	a.refusing = where(a.columns, func(c *column) bool { return seen[c] && (c.obstacle != "" || a.isBounded(c)) })
	return findings, nil
}

// partitions finds the columns whose table has no partition for an ID.
func (a *audit) partitions(context.Context) (findings []Finding, _ error) {
	for _, c := range where(a.refusing, a.isBounded) {
		findings = append(findings, Finding{
			Kind: Partition, Columns: []string{c.String()},
			Problem: fmt.Sprintf("The partitions by %v end at %.0f, so none can take an ID.", c, c.bound),
			Advice:  "Add a partition that ends at MAXVALUE, and check again. If the column will hold no ID, pass it to --except.",
		})
	}
	return findings, nil
}

func (a *audit) isBounded(c *column) bool {
	return c.bound > 0 && c.bound <= float64(a.Layout.MinID(time.Now()))
}

var referenceName = regexp.MustCompile(`^(.+?)(?:_id|_ID|Id|ID|_by|By)$`)

// namedLikeReferences finds foreign keys in the many schemas that declare none. A name
// that suggests no table, such as created_by, may mean any.
func (a *audit) namedLikeReferences() []*column {
	declared := map[place]bool{}
	for _, key := range a.foreignKeys {
		for _, name := range key.from {
			declared[place{key.child, name}] = true
		}
	}
	audited, other := suggests(a.keys), suggests(a.others)
	return where(a.columns, func(c *column) bool {
		match := referenceName.FindStringSubmatch(c.name)
		if c.text || match == nil || c.isKey() || !a.isApplications(c.table) || declared[place{c.table, c.name}] || slices.ContainsFunc(a.Except, c.isCalled) {
			return false
		}
		stem := strings.ToLower(match[1])
		return audited(c.table, stem) || !other(c.table, stem)
	})
}

// suggests returns a test of whether the stem of a column's name in t means the table of one of keys.
func suggests(keys []*column) func(t table, stem string) bool {
	tables, names := map[table]bool{}, map[string]bool{}
	for _, key := range keys {
		tables[key.table], names[strings.ToLower(key.table.name)] = true, true
	}
	return func(t table, stem string) bool {
		return stem == "parent" && tables[t] || names[stem] || names[stem+"s"] || names[stem+"es"] || names[strings.TrimSuffix(stem, "y")+"ies"]
	}
}

// links has, for each column, the other ends of its foreign keys.
type links map[*column][]link

type link struct {
	other *column
	key   *foreignKey
}

func (c *catalog) links() links {
	columns := map[place]*column{}
	for _, col := range c.columns {
		columns[place{col.table, col.name}] = col
	}
	l := links{}
	for _, key := range c.foreignKeys {
		for i := range key.from {
			from, to := columns[place{key.child, key.from[i]}], columns[place{key.parent, key.to[i]}]
			if from != nil && to != nil {
				l[from], l[to] = append(l[from], link{to, key}), append(l[to], link{from, key})
			}
		}
	}
	return l
}

// halfWidened reports whether a script stopped between the two ends of one of c's foreign keys.
func (l links) halfWidened(c *column) bool {
	return c.narrow && slices.ContainsFunc(l[c], func(link link) bool { return link.key.dropped && !link.other.narrow })
}

// group returns the narrow columns that seed is linked to, however remotely, unless it
// has been seen.
func (l links) group(seed *column, seen map[*column]bool) (g group) {
	added := map[*foreignKey]bool{}
	for queue := []*column{seed}; len(queue) > 0; queue = queue[1:] {
		c := queue[0]
		if seen[c] {
			continue
		}
		seen[c] = true
		if c.narrow {
			g.columns = append(g.columns, c)
		}
		for _, link := range l[c] {
			queue = append(queue, link.other)
			if !added[link.key] {
				added[link.key], g.foreignKeys = true, append(g.foreignKeys, link.key)
			}
		}
	}
	return g
}
