package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/cmd/firn/internal/store"
	"github.com/firnid/firn/snowflake"
)

type workerList struct {
	Namespace string      `json:"namespace"`
	Layout    *layoutInfo `json:"layout"` // null if the namespace was never opened
	Held      int         `json:"held"`
	Free      int         `json:"free"`
	Workers   []workerRow `json:"workers"`
}

type layoutInfo struct {
	Bits  string `json:"bits"`
	Tick  string `json:"tick"`
	Epoch string `json:"epoch"`
	End   string `json:"end"`

	WorkerLast bool `json:"worker_last,omitzero"`
}

type workerRow struct {
	Datacenter int                  `json:"datacenter"`
	Worker     int                  `json:"worker"`
	State      assigner.WorkerState `json:"state"`
	Host       string               `json:"host"`
	PID        int                  `json:"pid"`
	Since      string               `json:"since"`
	Renewed    string               `json:"renewed"`
	Until      string               `json:"until"`
}

func workersCommand(s *settings) *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "workers",
		Short: "List who holds each worker, and how many are free",
		Example: `  firn workers
  firn workers --all --namespace billing --json`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			st, err := open(cmd.Context(), s.storeURL(), store.Read)
			if err != nil {
				return err
			}
			defer st.Close()
			roster, err := st.Roster(cmd.Context(), s.namespaceOptions()...)
			if err != nil {
				return err
			}
			list := listWorkers(s.namespace, roster, all)
			if s.json {
				return printJSON(list)
			}
			return list.print()
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "list released workers too")
	s.addNamespaceFlags(cmd)
	return cmd
}

func listWorkers(namespace string, roster assigner.Roster, all bool) workerList {
	list, l := workerList{Namespace: namespace, Workers: []workerRow{}}, roster.Layout
	if l == (snowflake.Layout{}) {
		return list
	}
	bits := fmt.Sprintf("%d/%d/%d/%d", l.TimeBits, l.DatacenterBits, l.WorkerBits, l.SequenceBits)
	list.Layout = &layoutInfo{bits, l.Tick.String(), l.Epoch.Format(time.RFC3339Nano), formatTime(l.End()), l.WorkerLast}
	list.Free = (roster.LastWorker - roster.FirstWorker + 1) << l.DatacenterBits
	for _, w := range roster.Workers {
		if w.State == assigner.Held || w.State == assigner.Permanent {
			list.Held++
			if w.Worker >= roster.FirstWorker && w.Worker <= roster.LastWorker {
				list.Free--
			}
		}
		if all || w.State != assigner.Released {
			list.Workers = append(list.Workers,
				workerRow{w.Datacenter, w.Worker, w.State, w.Host, w.PID, formatTime(w.Claimed), formatTime(w.Renewed), formatTime(w.Until)})
		}
	}
	return list
}

func (list workerList) print() error {
	if list.Layout == nil {
		_, err := fmt.Printf("No worker has been leased in namespace %q.\n", list.Namespace)
		return err
	}
	l, order := list.Layout, ""
	if l.WorkerLast {
		order = " with the worker last"
	}
	_, err := fmt.Printf("Namespace %q: %d held, %d free.\nLayout: %s bits%s, %s ticks from %s until %s.\n",
		list.Namespace, list.Held, list.Free, l.Bits, order, l.Tick, l.Epoch, l.End)
	if err != nil || len(list.Workers) == 0 {
		return err
	}
	rows := [][]any{{"DATACENTER", "WORKER", "STATE", "HOST", "PID", "SINCE", "RENEWED", "UNTIL"}}
	for _, w := range list.Workers {
		rows = append(rows, []any{w.Datacenter, w.Worker, w.State, w.Host, w.PID, w.Since, w.Renewed, w.Until})
	}
	fmt.Println()
	return printTable(rows)
}
