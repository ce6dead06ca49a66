package main

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"slices"
	"strconv"

	"golang.org/x/tools/go/ast/astutil"

	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

// apply makes edits, which are in order, and returns how many files it wrote.
// It writes none until all are ready.
func apply(prog *program, edits []flow.Edit) (int, error) {
	byFile := map[*token.File][]flow.Edit{}
	for _, edit := range edits {
		file := prog.fset.File(edit.Pos)
		byFile[file] = append(byFile[file], edit)
	}
	fixed := map[string][]byte{}
	for file, edits := range byFile {
		src, err := edited(file, edits, prog.imports[file.Name()])
		if err != nil {
			return 0, fmt.Errorf("firnvet: no file was changed: %w", err)
		}
		fixed[file.Name()] = src
	}
	for name, src := range fixed {
		if err := os.WriteFile(name, src, 0o644); err != nil {
			return 0, fmt.Errorf("firnvet: only some files were changed: %w", err)
		}
	}
	return len(fixed), nil
}

func edited(file *token.File, edits []flow.Edit, imports importSet) ([]byte, error) {
	f, err := os.OpenFile(file.Name(), os.O_RDWR, 0) // so a read-only file fails now
	if err != nil {
		return nil, err
	}
	defer f.Close()
	old, err := io.ReadAll(f)
	if err != nil {
		return nil, err
	}
	if len(old) != file.Size() {
		return nil, fmt.Errorf("%s changed while firnvet ran", file.Name())
	}
	var src []byte
	done := 0
	for _, edit := range edits {
		src = append(append(src, old[done:file.Offset(edit.Pos)]...), edit.Text...)
		done = file.Offset(edit.End)
	}
	src, err = formatted(file.Name(), append(src, old[done:]...), imports)
	if bytes.Contains(old, []byte("\r\n")) {
		src = bytes.ReplaceAll(src, []byte("\n"), []byte("\r\n"))
	}
	return src, err
}

// formatted is gofmt, but also drops the imports that are no longer used.
func formatted(name string, src []byte, imports importSet) ([]byte, error) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, name, src, parser.ParseComments)
	if err != nil {
		return nil, err
	}
	used := map[string]bool{"": true, "_": true, ".": true} // "" is an import that a fix added
	for n := range ast.Preorder(file) {
		if sel, ok := n.(*ast.SelectorExpr); ok {
			used[types.ExprString(sel.X)] = true
		}
	}
	for _, spec := range slices.Clone(file.Imports) {
		if local := imports[spec.Path.Value]; !used[local] {
			path, _ := strconv.Unquote(spec.Path.Value)
			astutil.DeleteNamedImport(fset, file, local, path)
			astutil.DeleteImport(fset, file, path)
		}
	}
	var out bytes.Buffer
	err = format.Node(&out, fset, file)
	return out.Bytes(), err
}
