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
	type need struct {
		file *ast.File
		path string
	}
	all, added := slices.Clone(edits), map[need]bool{}
	for _, edit := range edits {
		if n := (need{edit.file, edit.imports}); n.path != "" && !added[n] {
			added[n] = true
			all = append(all, addImport(n.file, n.path))
		}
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

func addImport(file *ast.File, path string) Edit {
	insert := func(pos token.Pos, text string) Edit { return Edit{Pos: pos, End: pos, Text: text, file: file} }
	quoted := strconv.Quote(path)
	for _, decl := range slices.Backward(file.Decls) {
		imports, ok := decl.(*ast.GenDecl)
		if !ok || imports.Tok != token.IMPORT || len(imports.Specs) == 0 {
			continue
		}
		last := imports.Specs[len(imports.Specs)-1].(*ast.ImportSpec)
		switch {
		case !imports.Rparen.IsValid():
			return insert(imports.Pos(), "import "+quoted+"\n")
		case strings.Contains(last.Path.Value, "."):
			return insert(last.Pos(), quoted+"\n\t")
		}
		return insert(imports.Rparen, "\n\t"+quoted+"\n") // apart from the standard library
	}
	return insert(file.Name.End(), "\n\nimport "+quoted+"\n")
}
