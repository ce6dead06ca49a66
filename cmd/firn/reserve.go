package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/firnid/firn/cmd/firn/internal/store"
)

func reserveCommand(s *settings) *cobra.Command {
	var count int64
	cmd := &cobra.Command{
		Use:   "reserve -n N",
		Short: "Take IDs for N rows, and print a SQL expression that gives them",
		Long: `Take IDs for N rows, and print a SQL expression that gives them, for INSERT ... SELECT.

The expression reads a column named n that numbers the rows from 1 to N. For any other n it is
NULL. Use each n once. It is valid in MySQL, MariaDB, PostgreSQL and SQLite.`,
		Example: `  id=$(firn reserve -n 50000)
  psql app -c "INSERT INTO orders (id, item)
    SELECT $id, item FROM (SELECT row_number() OVER () AS n, item FROM imported) AS numbered"`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := untilSignal(cmd)
			st, err := open(ctx, s.storeURL(), store.Write)
			if err != nil {
				return err
			}
			defer st.Close()
			opts, _, err := s.leaseOptions(ctx, st)
			if err != nil {
				return err
			}
			expression, err := st.Reserve(ctx, count, opts...)
			if err != nil {
				return err
			}
			if s.json {
				return printJSON(expression)
			}
			_, err = fmt.Println(expression)
			return err
		},
	}
	cmd.Flags().Int64VarP(&count, "count", "n", 0, "how many rows need an ID")
	cobra.CheckErr(cmd.MarkFlagRequired("count"))
	s.addLeaseFlags(cmd)
	return cmd
}
