package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/segment"
)

func schemaCommand(s *settings) *cobra.Command {
	var goose bool
	var only choice
	cmd := &cobra.Command{
		Use:   "schema mysql|postgres|sqlite",
		Short: "Print the SQL that creates Firn's tables",
		Long: `Print the SQL that creates Firn's tables, for a migration tool or a DBA. It needs no store.

There is no down migration: without these tables, old IDs could be issued again.`,
		Example: `  firn schema postgres | psql app
  firn schema mysql --goose > migrations/00042_firn.sql`,
		Args:      cobra.ExactArgs(1),
		ValidArgs: []string{"mysql", "postgres", "sqlite"},
		RunE: func(_ *cobra.Command, args []string) error {
			workers, err := assigner.Schema(args[0], s.tableOptions()...)
			if err != nil {
				return err
			}
			segments, err := segment.Schema(args[0], s.segmentOptions()...)
			if err != nil {
				return err
			}
			statements := map[string][]string{"": slices.Concat(workers, segments), "workers": workers, "segments": segments}[only.value]
			if s.json {
				return printJSON(statements)
			}
			if goose {
				statements[0] = "-- +goose Up\n" + statements[0]
			}
			return printSQL(statements)
		},
	}
	cmd.Flags().BoolVar(&goose, "goose", false, "add goose's annotation")
	only.addFlag(cmd, "only", "print only these tables", "workers", "segments")
	s.addWorkerTableFlag(cmd)
	s.addSegmentTableFlag(cmd)
	return cmd
}
