package audit

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// bookkeeping has the tables of migration tools and of other ID services, which go on
// filling their own keys.
var bookkeeping = []string{
	"goose_db_version", "schema_migrations", "atlas_schema_revisions", "flyway_schema_history", "gorp_migrations",
	"ent_types", "leaf_alloc", "tiny_id_info", "tiny_id_token",
}

// isApplications reports whether t is audited when no table is named.
func (a *audit) isApplications(t table) bool {
	return !slices.Contains(bookkeeping, t.name) && !strings.HasPrefix(t.name, "firn_") && (a.Dialect != my || t.schema == "")
}

// isAudited reports whether the tables that the user chose include that of c.
func (a *audit) isAudited(c *column) bool {
	return !a.isExcepted(c) && (a.isNamed(c) || len(a.Tables) == 0 && a.isApplications(c.table))
}

func (a *audit) isNamed(c *column) bool { return slices.ContainsFunc(a.Tables, c.table.isCalled) }

func (a *audit) isExcepted(c *column) bool {
	return slices.ContainsFunc(a.Except, c.table.isCalled) || slices.ContainsFunc(a.Except, c.isCalled)
}

// isKey reports whether Firn would fill the column. A model's ID is its key even where
// the table declares none, as partitioned tables often do not.
func (c *column) isKey() bool {
	return c.primary == 1 || c.primary > 1 && c.filler != nobody || (c.primary > 1 || c.keyless) && strings.EqualFold(c.name, "id")
}

var (
	idName = regexp.MustCompile(`(^|_)(?i:id)$|I[dD]$`)
	digits = regexp.MustCompile(`^\d+ *$`)
)

// findKeys finds the keys of the named tables, or of all. In a table that is not
// named, text counts only if it holds numeric IDs, and not UUIDs, names or codes.
func (a *audit) findKeys(ctx context.Context) (err error) {
	keys := where(a.columns, (*column).isKey)
	for _, name := range a.Tables {
		if !slices.ContainsFunc(keys, func(c *column) bool { return c.table.isCalled(name) }) {
			return fmt.Errorf("there is no table %q with an integer or text primary key", name)
		}
	}
	for _, name := range a.Except {
		if !slices.ContainsFunc(a.columns, func(c *column) bool { return c.table.isCalled(name) || c.isCalled(name) }) {
			return fmt.Errorf("--except: there is no table or column %q that could hold an ID", name)
		}
	}
	a.others = where(keys, func(c *column) bool { return !a.isAudited(c) })
	for _, c := range keys {
		audited := a.isAudited(c)
		if audited && c.text && !a.isNamed(c) {
			if audited = idName.MatchString(c.name); audited {
				if audited, err = a.holdsOnly(ctx, c, digits); err != nil {
					return err
				}
			}
		}
		if audited {
			a.keys = append(a.keys, c)
		}
	}
	return nil
}

// textKeys finds the keys that store an ID as text.
func (a *audit) textKeys(context.Context) (findings []Finding, _ error) {
	advice := "Change it to BIGINT, with the columns that refer to it, or keep it a string in every model and query."
	if a.Dialect == my {
		advice += " MySQL compares text with a number as floating point, so a query that passes one ID as a number also matches its neighbours."
	}
	longest := len(a.lastID().String())
	for _, key := range where(a.keys, func(c *column) bool { return c.text }) {
		f := Finding{Kind: TextKey, Columns: []string{key.String()}, Problem: fmt.Sprintf("%v is %s, not an integer.", key, key.kind), Advice: advice}
		if key.length > 0 && key.length < longest {
			f.Problem += fmt.Sprintf(" It is also too short for an ID, which has up to %d digits.", longest)
		}
		findings = append(findings, f)
	}
	return findings, nil
}
