// Firn is the command that inspects a store, audits a database, and issues and serves
// IDs. Run "firn help".
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	_ "time/tzdata" // for --zone in an image that has no zone files

	"github.com/spf13/cobra"

	"github.com/firnid/firn/cmd/firn/internal/store"
)

// stderr takes every error and log line, so that none can show a password.
var stderr = store.NewRedactor(os.Stderr)

// An exitError ends the command with a status and no further message.
type exitError int

const (
	errReported    exitError = 1
	errFindings    exitError = 2
	errInterrupted exitError = 130
)

func (e exitError) Error() string { return fmt.Sprint("exit status ", int(e)) }

func main() {
	slog.SetDefault(slog.New(slog.NewTextHandler(stderr, nil)))
	err := refuseStrayPasswords(os.Args[1:])
	if err == nil {
		err = newRoot().Execute()
	}
	if status, ok := errors.AsType[exitError](err); ok {
		os.Exit(int(status))
	}
	if err != nil {
		warn("%v", err)
		os.Exit(1)
	}
}

func warn(format string, args ...any) { fmt.Fprintf(stderr, "firn: "+format+"\n", args...) }

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "firn",
		Short: "Inspect, audit and serve 64-bit IDs that never collide",
		Long: `Inspect, audit and serve 64-bit IDs that never collide.

A store is a URL, in --store or FIRN_STORE:
  sqlite:PATH
  mysql://USER:PASSWORD@HOST:PORT/DATABASE
  postgres://USER:PASSWORD@HOST:PORT/DATABASE
  redis://HOST:PORT
  zk://HOST:PORT/PATH
  nacos://HOST:PORT`,
		Example: `  export FIRN_STORE=sqlite:ids.db
  firn new -n 3 | firn decode
  firn workers`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetErr(stderr)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf(`%w; see "%s --help"`, err, cmd.CommandPath())
	})
	s := new(settings)
	s.addFlags(root)
	root.AddCommand(newCommand(s), decodeCommand(s), workersCommand(s), segmentsCommand(s), schemaCommand(s),
		functionCommand(s), reserveCommand(s), checkCommand(s), serveCommand(s))
	return root
}

func version() string {
	info, _ := debug.ReadBuildInfo()
	return info.Main.Version
}

// refuseStrayPasswords catches a URL in the wrong place, where a message about a bad
// argument would quote it.
func refuseStrayPasswords(args []string) error {
	urlFlags := []string{"--store", "--segment-store", "--database"}
	for i, arg := range args {
		flag, _, _ := strings.Cut(arg, "=")
		if store.HasPassword(arg) && !slices.Contains(urlFlags, flag) && (i == 0 || !slices.Contains(urlFlags, args[i-1])) {
			return fmt.Errorf("argument %d looks like a URL with a password; a store goes in --store or FIRN_STORE", i+1)
		}
	}
	return nil
}

// untilSignal returns a context that ends when the command is told to stop, so that
// it can release its lease. A second signal kills it. A closed pipe becomes an error
// from Write.
func untilSignal(cmd *cobra.Command) context.Context {
	signal.Ignore(syscall.SIGPIPE)
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), signals...)
	context.AfterFunc(ctx, stop)
	return ctx
}
