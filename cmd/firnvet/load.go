package main

import (
	"errors"
	"fmt"
	"go/token"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/firnid/firn/cmd/firnvet/internal/check"
	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

// A program is the code that is analyzed together.
type program struct {
	fset     *token.FileSet
	graphs   []*flow.Graph
	reported map[string]bool      // the packages whose findings were asked for
	imports  map[string]importSet // by file

	fillsIntegers bool
}

// An importSet maps the paths that a file imports to the names that it uses.
type importSet map[string]string

// load reads the application's packages from source, and all others from the
// compiler's export data. The standard driver would parse every dependency, and
// would show the analysis one package at a time.
func load(o options) (*program, error) {
	cfg := &packages.Config{Fset: token.NewFileSet(), BuildFlags: []string{"-tags=" + o.tags}}
	if o.tags == "" {
		cfg.BuildFlags = nil // leave it to GOFLAGS
	}
	prog := &program{fset: cfg.Fset, imports: map[string]importSet{}}
	patterns, err := prog.scope(*cfg, o)
	if err != nil {
		return nil, err
	}
	// Tests have no findings, but a fix must keep them compiling.
	cfg.Mode, cfg.Tests = packages.LoadSyntax|packages.NeedForTest, o.fix
	loaded, err := packages.Load(cfg, patterns...)
	if err != nil {
		return nil, err
	}
	if err := firstErrors(loaded); err != nil {
		return nil, err
	}
	byPath := map[string]*packages.Package{}
	for _, pkg := range loaded {
		if !strings.HasSuffix(pkg.ID, ".test") && (byPath[pkg.PkgPath] == nil || pkg.ForTest == pkg.PkgPath) {
			byPath[pkg.PkgPath] = pkg
		}
	}
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		pkg := byPath[path]
		prog.graphs = append(prog.graphs, check.Graph(flow.Package{
			Fset: pkg.Fset, Files: pkg.Syntax, Types: pkg.Types, Info: pkg.TypesInfo, Sizes: pkg.TypesSizes,
			Options:  o.Options,
			Analyzed: func(path string) bool { return byPath[path] != nil },
		}))
		prog.addImports(pkg)
		prog.fillsIntegers = prog.fillsIntegers || check.FillsIntegers(pkg.TypesInfo)
	}
	return prog, nil
}

// scope returns the packages to analyze: those named, and those of the
// application that they import. A fix can reach their importers too, so it needs
// their whole modules.
func (prog *program) scope(cfg packages.Config, o options) ([]string, error) {
	cfg.Mode = packages.NeedName | packages.NeedImports | packages.NeedDeps | packages.NeedModule
	named, err := packages.Load(&cfg, o.patterns...)
	if err != nil {
		return nil, err
	}
	if err := firstErrors(named); err != nil {
		return nil, err
	}
	prog.reported = map[string]bool{}
	patterns := map[string]bool{}
	for pkg := range packages.Postorder(named) {
		if pkg.Module == nil || !pkg.Module.Main || check.IsLibrary(pkg.PkgPath) {
			continue
		}
		prog.reported[pkg.PkgPath], patterns[pkg.PkgPath] = true, true
		if o.fix {
			patterns[pkg.Module.Dir+"/..."] = true
		}
	}
	if len(patterns) == 0 {
		return nil, fmt.Errorf("firnvet: %q matches no package of the main module", o.patterns)
	}
	return slices.Sorted(maps.Keys(patterns)), nil
}

// firstErrors returns the errors of the first package that has any: those of
// its importers would only follow from them.
func firstErrors(loaded []*packages.Package) error {
	for pkg := range packages.Postorder(loaded) {
		var errs []error
		for _, err := range pkg.Errors {
			if err.Kind == pkg.Errors[0].Kind { // the others repeat what the compiler said
				errs = append(errs, errors.New(strings.TrimPrefix(err.Error(), "-: ")))
			}
		}
		if errs != nil {
			return errors.Join(errs...)
		}
	}
	return nil
}

func (prog *program) addImports(pkg *packages.Package) {
	for _, file := range pkg.Syntax {
		names := importSet{}
		for _, spec := range file.Imports {
			name := pkg.TypesInfo.PkgNameOf(spec)
			names[spec.Path.Value] = name.Name()
		}
		prog.imports[pkg.Fset.File(file.FileStart).Name()] = names
	}
}
