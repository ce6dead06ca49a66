package audit

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A family is narrow columns that foreign keys tie together, so that they hold the
// same IDs and must be widened as one.
type family struct {
	columns     []*column
	foreignKeys []*foreignKey
}

// narrow finds the columns that will be given an ID and cannot hold one.
func (a *audit) narrow(ctx context.Context) (findings []Finding, err error) {
	seeds := slices.Clone(a.keys)
	for _, c := range a.columns {
		if a.namedLikeReference(c) {
			seeds = append(seeds, c)
		}
	}
	ties, seen := a.ties(), map[*column]bool{}
	for _, seed := range seeds {
		f := ties.family(seed, seen)
		if len(f.columns) == 0 {
			continue
		}
		finding, err := a.widen(ctx, f)
		if err != nil {
			return nil, err
		}
		var kinds []string
		for _, c := range f.columns {
			finding.Columns = append(finding.Columns, c.String())
			kinds = append(kinds, fmt.Sprintf("%v is %s", c, c.kind))
		}
		finding.Kind, finding.Problem = Narrow, "Too narrow for an ID: "+strings.Join(kinds, ", ")+"."
		if !slices.Contains(a.keys, seed) {
			finding.Problem += " Only its name suggests that it refers to a key."
		}
		findings = append(findings, finding)
	}
	return findings, nil
}

var referenceName = regexp.MustCompile(`^(.+?)(?:_id|_ID|Id|ID)$`)

// namedLikeReference finds foreign keys in the many schemas that declare none. When
// tables are named, only their own names count.
func (a *audit) namedLikeReference(c *column) bool {
	match := referenceName.FindStringSubmatch(c.name)
	if !c.narrow || match == nil || c.isKey() || !a.owns(c.table) || a.declared(c) {
		return false
	}
	stem := strings.ToLower(match[1])
	return len(a.Tables) == 0 || slices.ContainsFunc(a.keys, func(key *column) bool {
		names := []string{stem, stem + "s", stem + "es", strings.TrimSuffix(stem, "y") + "ies"}
		return stem == "parent" && key.table == c.table || slices.Contains(names, strings.ToLower(key.table.name))
	})
}

func (c *catalog) declared(col *column) bool {
	return slices.ContainsFunc(c.foreignKeys, func(k *foreignKey) bool { return k.child == col.table && slices.Contains(k.from, col.name) })
}

// ties has, for each column, the other ends of its foreign keys.
type ties map[*column][]tie

type tie struct {
	other *column
	key   *foreignKey
}

func (c *catalog) ties() ties {
	type place struct {
		table table
		name  string
	}
	columns := map[place]*column{}
	for _, col := range c.columns {
		columns[place{col.table, col.name}] = col
	}
	t := ties{}
	for _, key := range c.foreignKeys {
		for i := range key.from {
			from, to := columns[place{key.child, key.from[i]}], columns[place{key.parent, key.to[i]}]
			if from != nil && to != nil {
				t[from], t[to] = append(t[from], tie{to, key}), append(t[to], tie{from, key})
			}
		}
	}
	return t
}

// family returns the narrow columns that seed is tied to, however remotely, unless it
// has been seen.
func (t ties) family(seed *column, seen map[*column]bool) (f family) {
	for queue := []*column{seed}; len(queue) > 0; queue = queue[1:] {
		c := queue[0]
		if seen[c] {
			continue
		}
		seen[c] = true
		if c.narrow {
			f.columns = append(f.columns, c)
		}
		for _, tie := range t[c] {
			queue = append(queue, tie.other)
			if !slices.Contains(f.foreignKeys, tie.key) {
				f.foreignKeys = append(f.foreignKeys, tie.key)
			}
		}
	}
	return f
}
