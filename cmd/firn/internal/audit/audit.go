// Package audit finds what stands between a database and Firn's IDs, and writes the
// SQL that fixes it. It only reads.
package audit

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/internal/sqldb"
	"github.com/firnid/firn/snowflake"
)

// Config says what to audit, and how Firn will run.
type Config struct {
	DB      *sql.DB
	Dialect sqldb.Dialect
	Tables  []string // those that Firn fills; with none, all are audited and the scripts only widen
	Except  []string // those that it does not, and columns that only look like references

	// Rolling has the first script raise AUTO_INCREMENT, for a deploy through a temporary counter.
	Rolling bool

	// DropSequences has the second script take sequences off the keys too.
	DropSequences bool

	Layout                  snowflake.Layout
	Datacenter              int
	FirstWorker, LastWorker int

	// Recent is how far back to look for other generators' IDs.
	Recent time.Duration

	// MaxSkew is how far the store's clock may be from the host's.
	MaxSkew time.Duration

	// Roster reads the lease store, which need not be DB.
	Roster func(context.Context) (assigner.Roster, error)
}

// Kind is a kind of finding. Scripts may depend on its values.
type Kind string

// The kinds of finding.
const (
	Narrow         Kind = "narrow"
	Unfinished     Kind = "unfinished-script"
	TextKey        Kind = "text-key"
	AutoIncrement  Kind = "auto-increment"
	KeyOrder       Kind = "key-order"
	Partition      Kind = "partition"
	Computed       Kind = "computed-key"
	Ahead          Kind = "ids-ahead"
	OtherGenerator Kind = "other-generator"
	ClockSkew      Kind = "clock-skew"
	LayoutEnd      Kind = "layout-end"
	LayoutMismatch Kind = "layout-mismatch"
)

// A Finding is one problem and its fix.
type Finding struct {
	Kind    Kind     `json:"kind"`
	Columns []string `json:"columns,omitzero"`
	Problem string   `json:"problem"`
	Advice  string   `json:"advice"`

	// Option is the fix in Go, and Flags the same for the firn command.
	Option string `json:"option,omitzero"`
	Flags  string `json:"flags,omitzero"`

	before, after []string
}

// HasSQL reports whether either script does something about f.
func (f Finding) HasSQL() bool { return len(f.before)+len(f.after) > 0 }

// A Report is the result of an audit.
type Report struct {
	Keys     int       `json:"keys"` // how many were audited
	Findings []Finding `json:"findings"`

	// Warnings are what longer keys can break outside the schema.
	Warnings []string `json:"warnings"`

	// StillFilled lists the keys that the database fills even after both scripts.
	StillFilled []string `json:"still_filled"`

	// Before keeps old writers working, and must run before the first Firn writer
	// starts. After breaks writers that leave a key to the database. Each is the
	// statements for one session, in order.
	Before []string `json:"before"`
	After  []string `json:"after"`
}

// A database is what differs between dialects.
type database interface {
	// catalog reads the integer and text columns, and the foreign keys.
	catalog(context.Context) (*catalog, error)

	// session prepares a session for a script.
	session() []string

	// widen makes a group's narrow columns 64 bits wide.
	widen(context.Context, group) (Finding, error)

	// isRaised reports whether a key's AUTO_INCREMENT is above the bridge.
	isRaised(_ context.Context, key *column) (bool, error)

	// stopFilling returns the statements that make it an error to leave a key out.
	stopFilling(_ context.Context, key *column) ([]string, error)
}

type audit struct {
	Config
	reader
	database
	*catalog
	keys, others []*column // the keys that are audited, and the rest
	refusing     []*column // those that will be given an ID, and refuse it even after the first script
	bridge       bool      // the keys leave room for one
	hasFunction  bool      // firn_next_id() is installed, and holds a worker of this store and layout
}

// Run audits a database.
func Run(ctx context.Context, cfg Config) (Report, error) {
	conn, err := cfg.DB.Conn(ctx)
	if err != nil {
		return Report{}, err
	}
	defer conn.Close()
	r := reader{conn}
	a := &audit{Config: cfg, reader: r}
	a.database = map[sqldb.Dialect]database{
		sqldb.MySQL: &mysql{reader: r}, sqldb.Postgres: postgres{r}, sqldb.SQLite: sqlite{r},
	}[cfg.Dialect]
	if a.catalog, err = a.database.catalog(ctx); err != nil {
		return Report{}, fmt.Errorf("read the schema: %w", err)
	}
	if err := a.findKeys(ctx); err != nil {
		return Report{}, err
	}
	if err := a.measure(ctx); err != nil {
		return Report{}, err
	}
	a.bridge = a.canBridge()

	report := Report{Keys: len(a.keys), Findings: []Finding{}}
	for _, check := range []func(context.Context) ([]Finding, error){a.narrow, a.unfinished, a.partitions, a.textKeys, a.filled, a.keyOrder, a.againstStore} {
		findings, err := check(ctx)
		if err != nil {
			return Report{}, err
		}
		report.Findings = append(report.Findings, findings...)
	}
	if report.Warnings, err = a.warnings(ctx); err != nil {
		return Report{}, err
	}
	report.StillFilled = a.stillFilled()
	report.Before = a.script(report.Findings, func(f Finding) []string { return f.before })
	report.After = a.script(report.Findings, func(f Finding) []string { return f.after })
	return report, nil
}

func (a *audit) script(findings []Finding, step func(Finding) []string) []string {
	statements := []string{}
	for _, f := range findings {
		statements = append(statements, step(f)...)
	}
	if len(statements) == 0 {
		return statements
	}
	return append(a.session(), statements...)
}

// reader runs queries on one connection. They are spelled for their dialect, because
// an identifier can have a ? in it.
type reader struct{ conn *sql.Conn }

// each scans every row into dst and calls f.
func (r reader) each(ctx context.Context, query string, args, dst []any, f func()) error {
	rows, err := r.conn.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(dst...); err != nil {
			return err
		}
		f()
	}
	return rows.Err()
}
