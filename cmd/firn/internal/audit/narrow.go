package audit

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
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
	for i, seed := range slices.Concat(certain, where(a.columns, a.namedLikeReference)) {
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
	return findings, nil
}

var referenceName = regexp.MustCompile(`^(.+?)(?:_id|_ID|Id|ID|_by|By)$`)

// namedLikeReference finds foreign keys in the many schemas that declare none. A name
// that suggests no table counts only if Firn may fill any.
func (a *audit) namedLikeReference(c *column) bool {
	match := referenceName.FindStringSubmatch(c.name)
	if !c.narrow || match == nil || c.isKey() || !a.isApplications(c.table) || a.declared(c) || slices.ContainsFunc(a.Except, c.isCalled) {
		return false
	}
	stem := strings.ToLower(match[1])
	tables := []string{stem, stem + "s", stem + "es", strings.TrimSuffix(stem, "y") + "ies"}
	suggested := func(other *column) bool {
		return stem == "parent" && other.table == c.table || slices.Contains(tables, strings.ToLower(other.table.name))
	}
	return slices.ContainsFunc(a.keys, suggested) || len(a.Tables) == 0 && !slices.ContainsFunc(a.excepted, suggested)
}

func (c *catalog) declared(col *column) bool {
	return slices.ContainsFunc(c.foreignKeys, func(k *foreignKey) bool { return k.child == col.table && slices.Contains(k.from, col.name) })
}

// links has, for each column, the other ends of its foreign keys.
type links map[*column][]link

type link struct {
	other *column
	key   *foreignKey
}

func (c *catalog) links() links {
	type place struct {
		table table
		name  string
	}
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
			if !slices.Contains(g.foreignKeys, link.key) {
				g.foreignKeys = append(g.foreignKeys, link.key)
			}
		}
	}
	return g
}
