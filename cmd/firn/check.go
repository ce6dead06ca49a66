package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/cmd/firn/internal/audit"
	"github.com/firnid/firn/cmd/firn/internal/store"
)

type checker struct {
	*settings
	cfg      audit.Config
	database string
	script   choice
}

func checkCommand(s *settings) *cobra.Command {
	c := checker{settings: s}
	cmd := &cobra.Command{
		Use:   "check [TABLE...]",
		Short: "Audit a database before it takes Firn's IDs",
		Long: `Audit a database before it takes Firn's IDs, and print the SQL or the option that fixes
each finding. It only reads. Name the tables that Firn will fill, or none to audit all.

The SQL comes as two scripts, which change how keys are made only in the tables that you
name. The first keeps old writers working, and runs before any writer uses Firn. The
second runs once every writer sets the key itself.

The exit status is 0 with no findings, 2 with some, and 1 after an error.`,
		Example: `  firn check --store postgres://app@db.internal/shop
  firn check users orders --sql before > before.sql
  firn check --except audit_log,countries
  firn check --store redis://leases.internal --database mysql://app@db.internal/shop`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, tables []string) error {
			if c.cfg.Recent <= 0 || c.cfg.MaxSkew <= 0 {
				return errors.New("--recent and --max-skew must be positive")
			}
			c.cfg.Tables, c.cfg.Except = tableNames(tables), tableNames(c.cfg.Except)
			report, err := c.audit(cmd.Context())
			if err != nil {
				return err
			}
			return c.print(report)
		},
	}
	cmd.Flags().StringVar(&c.database, "database", "", "the `URL` of the database to audit (default the store)")
	cmd.Flags().StringArrayVar(&c.cfg.Except, "except", nil, "the `NAMES` of tables that Firn does not fill, or of columns that hold no ID, separated by commas")
	cmd.Flags().BoolVar(&c.cfg.Rolling, "rolling", false, "have the first script raise AUTO_INCREMENT, for a deploy through a temporary counter")
	cmd.Flags().BoolVar(&c.cfg.DropSequences, "drop-sequences", false, "have the second script take sequences and identities off the keys too")
	cmd.Flags().DurationVar(&c.cfg.Recent, "recent", 24*time.Hour, "how far back to look for other generators' IDs")
	cmd.Flags().DurationVar(&c.cfg.MaxSkew, "max-skew", 5*time.Second, "how far the store's clock may be from this host's")
	c.script.addFlag(cmd, "sql", "print only this script", "before", "after")
	s.addPoolFlags(cmd)
	return cmd
}

// tableNames splits arguments that hold lists.
func tableNames(args []string) (names []string) {
	for name := range strings.FieldsFuncSeq(strings.Join(args, ","), func(r rune) bool { return r == ',' || r == '\n' || r == '\r' }) {
		if name = strings.TrimSpace(name); name != "" {
			names = append(names, name)
		}
	}
	return names
}

func (c *checker) audit(ctx context.Context) (report audit.Report, err error) {
	leases, err := open(ctx, cmp.Or(c.storeURL(), c.database), store.Read)
	if err != nil {
		return report, err
	}
	defer leases.Close()
	database := leases
	if c.database != "" {
		if database, err = open(ctx, c.database, store.Read); err != nil {
			return report, err
		}
		defer database.Close()
	}
	if database.DB == nil {
		return report, errors.New("there are no tables to audit; name a SQL database with --database")
	}

	cfg := c.cfg
	cfg.DB, cfg.Dialect, cfg.Datacenter = database.DB, database.Dialect, c.datacenter
	cfg.Roster = func(ctx context.Context) (assigner.Roster, error) { return leases.Roster(ctx, c.namespaceOptions()...) }
	if cfg.Layout, err = c.findLayout(ctx, leases); err != nil {
		return report, err
	}
	if cfg.FirstWorker, cfg.LastWorker, err = c.pool(cfg.Layout); err != nil {
		return report, err
	}
	if c.workers == "" { // A generator would take the saved range.
		roster, err := cfg.Roster(ctx)
		if err != nil {
			return report, err
		}
		if roster.Layout.Equal(cfg.Layout) {
			cfg.FirstWorker, cfg.LastWorker = roster.FirstWorker, roster.LastWorker
		}
	}
	return audit.Run(ctx, cfg)
}

func (c *checker) print(report audit.Report) (err error) {
	switch {
	case c.script.value != "":
		return c.printOnlyScript(report)
	case c.json:
		err = printJSON(report)
	default:
		err = printReport(report)
	}
	if err == nil && len(report.Findings) > 0 {
		return errFindings
	}
	return err
}

func (c *checker) printOnlyScript(report audit.Report) error {
	if len(c.cfg.Tables) == 0 && len(report.StillFilled) > 0 {
		return errors.New(wrap("name the tables that Firn fills, as in \"firn check users orders --sql " + c.script.value +
			"\"; the database now fills " + strings.Join(report.StillFilled, ", ")))
	}
	script, notes := report.Before, report.Warnings
	if c.script.value == "after" {
		script, notes = report.After, stillFilled(report)
	}
	for _, f := range report.Findings {
		if !f.HasSQL() {
			notes = append(notes, "No script fixes this: "+f.Problem+" "+f.Advice)
		}
	}
	for _, note := range notes { // The script goes to a file, and these to its reader.
		warn("%s", wrap(note))
	}
	if c.json {
		return printJSON(script)
	}
	return printSQL(script)
}

func stillFilled(report audit.Report) []string {
	if len(report.StillFilled) == 0 {
		return nil
	}
	return []string{"Still filled by the database after the second script: " + strings.Join(report.StillFilled, ", ") + "."}
}

func printReport(report audit.Report) error {
	fmt.Printf("Keys audited: %d. Findings: %d.\n", report.Keys, len(report.Findings))
	for _, warning := range report.Warnings {
		fmt.Printf("\n%s\n", wrap("Warning: "+warning))
	}
	for i, f := range report.Findings {
		fmt.Printf("\n[%s] %s", f.Kind, wrap(f.Problem))
		// Many tables have the same finding, and their advice is given once.
		if i+1 < len(report.Findings) && report.Findings[i+1].Advice == f.Advice {
			continue
		}
		fmt.Printf("\n  %s\n", wrap(f.Advice))
		if f.Option != "" {
			fmt.Printf("    In Go:  %s\n", f.Option)
		}
		if f.Flags != "" {
			fmt.Printf("    Flags:  %s\n", f.Flags)
		}
	}
	for _, note := range stillFilled(report) {
		fmt.Printf("\n%s\n", wrap(note))
	}
	if err := printScript("First script (--sql before). Run it in one session, before any writer uses Firn.", report.Before); err != nil {
		return err
	}
	return printScript("Second script (--sql after). Run it only once every writer sets the key itself.", report.After)
}

func printScript(title string, statements []string) error {
	if len(statements) == 0 {
		return nil
	}
	fmt.Printf("\n-- %s\n", title)
	return printSQL(statements)
}

// wrap breaks text into lines for a terminal, and indents all but the first.
func wrap(text string) string {
	const width = 80
	var lines []string
	for word := range strings.SplitSeq(text, " ") {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(word) < width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return strings.Join(lines, "\n  ")
}
