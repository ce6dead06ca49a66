// Package analyzer is firnvet as an [analysis.Analyzer], for go vet,
// golangci-lint and other drivers.
//
// A driver gives it one package at a time, after that package's imports. So it
// reports a declaration when it reaches the first package that shows it to hold
// an ID, and it suggests only the fixes that stay within one package. The
// firnvet command sees the whole module, and fixes the rest.
package analyzer

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"go/token"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/firnid/firn/cmd/firnvet/internal/check"
	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

// Analyzer reports the places where an ID can lose digits. It has the
// command's flags "keys", "except" and "numbers".
var Analyzer = &analysis.Analyzer{
	Name:      "firnvet",
	Doc:       "find the places where an ID can lose digits",
	URL:       "https://github.com/firnid/firn/blob/main/docs/firnvet.md",
	Run:       run,
	FactTypes: []analysis.Fact{new(summary)},
}

var options flow.Options

func init() { options.Register(&Analyzer.Flags) }

// A summary covers a package and all that it imports, since go vet passes on
// only the facts of direct imports. Each graph stays in the gob that its own
// package made, so it is decoded once however many imports repeat it.
type summary struct {
	Graphs   []encodedGraph // in order, because a fact must always encode to the same bytes
	Reported []token.Position
}

type encodedGraph struct {
	Path string
	Gob  []byte
}

func (*summary) AFact() {}

func (*summary) String() string { return "flows" }

func run(pass *analysis.Pass) (any, error) {
	if pass.Module == nil || pass.Module.Path == "" || pass.Module.Path == "std" || pass.Module.Version != "" || check.IsLibrary(pass.Pkg.Path()) {
		return nil, nil // a dependency
	}
	encoded, reported := map[string][]byte{}, map[token.Position]bool{}
	for _, pkg := range pass.Pkg.Imports() {
		if imported := new(summary); pass.ImportPackageFact(pkg, imported) {
			for _, g := range imported.Graphs {
				encoded[g.Path] = g.Gob
			}
			for _, at := range imported.Reported {
				reported[at] = true
			}
		}
	}
	graph := check.Graph(flow.Package{
		Fset: pass.Fset, Files: pass.Files, Types: pass.Pkg, Info: pass.TypesInfo, Sizes: pass.TypesSizes,
		Options:  options,
		Analyzed: func(path string) bool { return encoded[path] != nil },
		Alone:    true,
	})
	graphs, all := []*flow.Graph{graph}, new(summary)
	for _, path := range slices.Sorted(maps.Keys(encoded)) {
		imported := new(flow.Graph)
		if err := gob.NewDecoder(bytes.NewReader(encoded[path])).Decode(imported); err != nil {
			return nil, fmt.Errorf("read the summary of %s: %w", path, err)
		}
		graphs, all.Graphs = append(graphs, imported), append(all.Graphs, encodedGraph{path, encoded[path]})
	}
	result := flow.Solve(graphs)
	// A driver has no way to list code without failing, as the command does for order.
	findings := slices.DeleteFunc(result.Findings, func(f flow.Finding) bool { return reported[f.Position] || f.OrderOnly() })
	for _, f := range findings {
		reported[f.Position] = true
		pass.Report(diagnostic(pass, result, f))
	}
	var own bytes.Buffer
	if err := gob.NewEncoder(&own).Encode(graph.Summary(reported)); err != nil {
		return nil, fmt.Errorf("write the summary of %s: %w", graph.Path, err)
	}
	all.Graphs = append(all.Graphs, encodedGraph{graph.Path, own.Bytes()})
	all.Reported = slices.SortedFunc(maps.Keys(reported), func(x, y token.Position) int { return strings.Compare(x.String(), y.String()) })
	pass.ExportPackageFact(all)
	return nil, nil
}

func diagnostic(pass *analysis.Pass, result *flow.Result, f flow.Finding) analysis.Diagnostic {
	d := analysis.Diagnostic{Pos: f.Pos, Category: f.Category, Message: f.Message}
	if f.Package != pass.Pkg.Path() {
		// The driver has not parsed that file, so make a position that prints like one in it.
		file := pass.Fset.AddFile(f.Position.Filename, -1, 1)
		file.AddLineColumnInfo(0, f.Position.Filename, f.Position.Line, f.Position.Column)
		d.Pos = file.Pos(0)
	} else if f.Fixable {
		fix := analysis.SuggestedFix{Message: "Use sqltype's ID"}
		for _, edit := range result.Fix([]flow.Finding{f}) {
			fix.TextEdits = append(fix.TextEdits, analysis.TextEdit{Pos: edit.Pos, End: edit.End, NewText: []byte(edit.Text)})
		}
		d.SuggestedFixes = append(d.SuggestedFixes, fix)
	}
	return d
}
