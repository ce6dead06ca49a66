package analyzer_test

import (
	"path/filepath"
	"testing"

	"golang.org/x/tools/go/analysis/analysistest"

	"github.com/firnid/firn/cmd/firnvet/analyzer"
)

func checks(t *testing.T, flags ...string) string {
	t.Helper()
	for _, name := range flags {
		flag := analyzer.Analyzer.Flags.Lookup(name).Value
		_ = flag.Set("true")
		t.Cleanup(func() { _ = flag.Set("false") })
	}
	dir, err := filepath.Abs("../testdata/checks")
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestFindings(t *testing.T) {
	analysistest.Run(t, checks(t), analyzer.Analyzer, "./json", "./flows", "./narrow", "./foreignkey", "./condition", "./plugin", "./copies", "./tagged", "./jsonquery")
}

func TestFixesWithinAPackage(t *testing.T) {
	analysistest.RunWithSuggestedFixes(t, checks(t), analyzer.Analyzer, "./local", "./migrate")
}

func TestIntegerKeys(t *testing.T) {
	analysistest.Run(t, checks(t, "keys"), analyzer.Analyzer, "./keys", "./counting/ent")
}

func TestCodeThatReliesOnAutoIncrement(t *testing.T) {
	analysistest.Run(t, checks(t, "keys", "numbers"), analyzer.Analyzer, "./counting")
}

func TestKeysThatStayNumbers(t *testing.T) {
	analysistest.RunWithSuggestedFixes(t, checks(t, "keys", "numbers"), analyzer.Analyzer, "./numbers")
}
