package flow

import (
	"cmp"
	"go/ast"
	"go/token"
	"slices"
	"strconv"
	"strings"
)

// tidy adds the imports that edits need, and returns them in order, with no
// duplicate and at most one at any position. It leaves imports that become unused.
func tidy(edits []Edit) []Edit {
	needs := map[*ast.File][]string{}
	for _, edit := range edits {
		if quoted := strconv.Quote(edit.imports); edit.imports != "" && !slices.Contains(needs[edit.file], quoted) {
			needs[edit.file] = append(needs[edit.file], quoted)
		}
	}
	all := slices.Clone(edits)
	for file, paths := range needs {
		all = append(all, addImports(file, paths)...)
	}
	slices.SortFunc(all, func(x, y Edit) int {
		return cmp.Or(cmp.Compare(x.Pos, y.Pos), cmp.Compare(x.End, y.End), cmp.Compare(y.encloses, x.encloses), cmp.Compare(x.Text, y.Text))
	})
	var joined []Edit
	for i, edit := range all {
		last := len(joined) - 1
		switch {
		case i > 0 && edit == all[i-1] && edit.Pos != edit.End:
		case i > 0 && joined[last].End == edit.Pos:
			joined[last].End = edit.End
			joined[last].Text += edit.Text
		default:
			joined = append(joined, edit)
		}
	}
	return joined
}

// addImports puts paths with the file's first import from outside the standard
// library, and leaves the layout to gofmt.
func addImports(file *ast.File, paths []string) []Edit {
	insert := func(pos token.Pos, text string) Edit { return Edit{Pos: pos, End: pos, Text: text, file: file} }
	lines := strings.Join(paths, "\n")
	if len(file.Imports) == 0 {
		if len(paths) > 1 {
			lines = "(\n" + lines + "\n)"
		}
		return []Edit{insert(file.Name.End(), "\n\nimport "+lines+"\n")}
	}
	first := slices.IndexFunc(file.Imports, func(spec *ast.ImportSpec) bool { return strings.Contains(spec.Path.Value, ".") })
	spec := file.Imports[max(first, 0)]
	decl := file.Decls[slices.IndexFunc(file.Decls, func(decl ast.Decl) bool { return decl.End() >= spec.End() })].(*ast.GenDecl)
	switch {
	case !decl.Lparen.IsValid() && first < 0:
		return []Edit{insert(spec.Pos(), "(\n"), insert(spec.End(), "\n\n"+lines+"\n)")}
	case !decl.Lparen.IsValid():
		return []Edit{insert(spec.Pos(), "(\n"+lines+"\n"), insert(spec.End(), "\n)")}
	case first < 0:
		return []Edit{insert(decl.Rparen, "\n"+lines+"\n")}
	case spec.Doc != nil:
		return []Edit{insert(spec.Doc.Pos(), lines+"\n")}
	}
	return []Edit{insert(spec.Pos(), lines+"\n")}
}
