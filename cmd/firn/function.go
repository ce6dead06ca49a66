package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/cmd/firn/internal/store"
	"github.com/firnid/firn/internal/sqldb"
)

func functionCommand(s *settings) *cobra.Command {
	var asSQL, goose bool
	cmd := &cobra.Command{
		Use:   "function",
		Short: "Install firn_next_id() in PostgreSQL, for a column's DEFAULT",
		Long: `Install firn_next_id() in the store, which must be PostgreSQL. The function holds one
worker for good. Running this again only updates a function from an earlier Firn.

With --sql, print the statement for a migration tool instead. It goes after "firn schema postgres".`,
		Example: `  firn function
  psql app -c 'ALTER TABLE orders ALTER id SET DEFAULT firn_next_id()'

  firn function --sql --goose --layout twitter > migrations/00043_firn_next_id.sql`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if asSQL || goose {
				return printFunction(cmd, s, goose)
			}
			st, err := open(cmd.Context(), s.storeURL(), store.Write)
			if err != nil {
				return err
			}
			defer st.Close()
			if st.Dialect != sqldb.Postgres {
				return errors.New(`the store is not PostgreSQL; use "firn reserve" instead`)
			}
			opts, _, err := s.leaseOptions(cmd.Context(), st)
			if err != nil {
				return err
			}
			return assigner.InstallFunction(cmd.Context(), st.DB, opts...)
		},
	}
	cmd.Flags().BoolVar(&asSQL, "sql", false, "print the SQL, and install nothing")
	cmd.Flags().BoolVar(&goose, "goose", false, "print it with goose's annotations")
	s.addLeaseFlags(cmd)
	return cmd
}

func printFunction(cmd *cobra.Command, s *settings, goose bool) error {
	st, err := s.openForLayout(cmd.Context())
	if err != nil {
		return err
	}
	defer st.Close()
	opts, _, err := s.leaseOptions(cmd.Context(), st)
	if err != nil {
		return err
	}
	statement, err := assigner.FunctionSQL(opts...)
	switch {
	case err != nil:
		return err
	case s.json:
		return printJSON([]string{statement})
	case goose:
		_, err = fmt.Printf("-- +goose Up\n-- +goose StatementBegin\n%s;\n-- +goose StatementEnd\n", statement)
		return err
	}
	return printSQL([]string{statement})
}
