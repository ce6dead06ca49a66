// Command firnvet finds the places where an ID can lose digits.
//
//	firnvet [-keys] [-except tables] [-numbers] [-fix] [-tags list] [packages]
//	go vet -vettool=$(which firnvet) [-keys] [-numbers] [packages]
//
// It exits with status 3 if it has findings, and 1 if it cannot read the code.
// See docs/firnvet.md.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"go/token"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis/singlechecker"

	"github.com/firnid/firn/cmd/firnvet/analyzer"
	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

// The exit statuses, which are those of other analyzers.
const (
	exitFailed   = 1
	exitUsage    = 2
	exitFindings = 3
)

func main() {
	args := os.Args[1:]
	if slices.ContainsFunc(args, isFromGoVet) {
		singlechecker.Main(analyzer.Analyzer)
	}
	os.Exit(run(args, os.Stderr))
}

func isFromGoVet(arg string) bool {
	return arg == "-V=full" || arg == "-flags" || strings.HasSuffix(arg, ".cfg")
}

type options struct {
	flow.Options
	fix      bool
	tags     string
	patterns []string
}

func run(args []string, out io.Writer) int {
	var o options
	flags := flag.NewFlagSet("firnvet", flag.ContinueOnError)
	flags.SetOutput(out)
	o.Register(flags)
	flags.BoolVar(&o.fix, "fix", false, "apply the fixes, anywhere in the module, and print the findings that have none")
	flags.StringVar(&o.tags, "tags", "", "a comma-separated `list` of build tags")
	flags.Usage = func() {
		fmt.Fprint(out, "firnvet finds the places where an ID can lose digits.\n\nUsage: firnvet [flags] [packages]\n\n")
		flags.PrintDefaults()
	}
	if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
		return 0
	} else if err != nil {
		return exitUsage
	}
	o.patterns = flags.Args()
	if i := slices.IndexFunc(o.patterns, func(p string) bool { return strings.HasPrefix(p, "-") }); i >= 0 {
		fmt.Fprintf(out, "firnvet: put %s before the packages\n", o.patterns[i])
		return exitUsage
	}
	remaining, err := vet(o, out)
	switch {
	case err != nil:
		fmt.Fprintln(out, err)
		return exitFailed
	case remaining > 0:
		return exitFindings
	}
	return 0
}

// vet prints the findings that it does not fix, and returns their number.
func vet(o options, out io.Writer) (int, error) {
	prog, err := load(o)
	if err != nil {
		return 0, err
	}
	if prog.fillsIntegers && !o.Keys {
		fmt.Fprintln(out, "firnvet: Firn fills integer keys in this code; add -keys to check them")
	}
	result := flow.Solve(prog.graphs)
	if err := checkExcept(o.Options, result.Tables); err != nil {
		return 0, err
	}
	all := slices.DeleteFunc(result.Findings, func(f flow.Finding) bool { return !prog.reported[f.Package] })
	slices.SortStableFunc(all, compareFindings)
	findings := slices.DeleteFunc(slices.Clone(all), flow.Finding.OrderOnly)
	if total := len(findings); o.fix && slices.ContainsFunc(findings, isFixable) {
		files, err := apply(prog, result.Fix(findings))
		if err != nil {
			return 0, err
		}
		fixed := total - len(slices.DeleteFunc(findings, isFixable))
		fmt.Fprintf(out, "firnvet: fixed %d of %d findings, in %d files; run it again to see what is left\n", fixed, total, files)
		return total - fixed, nil
	}
	for _, f := range findings {
		fmt.Fprintf(out, "%s: %s\n", relative(f.Position), f.Message)
		if o.fix && f.Obstacle.IsValid() {
			fmt.Fprintf(out, "\t%s: no fix, because this code needs the present type\n", relative(prog.fset.Position(f.Obstacle)))
		}
	}
	if o.Keys {
		printOrder(out, all)
		printTables(out, result.Tables, all)
	}
	return len(findings), nil
}

// relative shortens the path of a file under the working directory.
func relative(at token.Position) token.Position {
	dir, _ := os.Getwd() // without it, Rel fails
	if path, err := filepath.Rel(dir, at.Filename); err == nil && filepath.IsLocal(path) {
		at.Filename = path
	}
	return at
}

func isFixable(f flow.Finding) bool { return f.Fixable }

func compareFindings(x, y flow.Finding) int {
	return cmp.Or(cmp.Compare(x.Position.Filename, y.Position.Filename), cmp.Compare(x.Position.Offset, y.Position.Offset))
}
