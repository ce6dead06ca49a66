package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"strconv"
)

// An Edit replaces the text from Pos up to End.
type Edit struct {
	Pos, End token.Pos
	Text     string

	file     *ast.File
	imports  string    // the package that Text needs
	encloses token.Pos // the end of the expression that Text opens a conversion of
}

// A rewrite gives the edits that follow from the nodes whose type changes.
type rewrite func(changes func(Node) bool, has func(Node, Mark) bool) []Edit

// Edit returns an edit that replaces a range of the package's source.
func (b *Builder) Edit(pos, end token.Pos, text string) Edit {
	return Edit{Pos: pos, End: end, Text: text, file: b.File(pos)}
}

// Replace returns an edit that writes a name from another package in place of
// n, and imports that package if need be.
func (b *Builder) Replace(n ast.Node, pkgPath, name string) Edit {
	return b.Qualified(n.Pos(), n.End(), pkgPath, name)
}

// Qualified is like Replace, for a range of the source.
func (b *Builder) Qualified(pos, end token.Pos, pkgPath, name string) Edit {
	edit := b.Edit(pos, end, path.Base(pkgPath)+"."+name)
	edit.imports = pkgPath
	for _, spec := range edit.file.Imports {
		if imported, _ := strconv.Unquote(spec.Path.Value); imported != pkgPath {
			continue
		}
		switch local := b.Info.PkgNameOf(spec).Name(); local {
		case "_":
		case ".":
			return b.Edit(pos, end, name)
		default:
			return b.Edit(pos, end, local+"."+name)
		}
	}
	return edit
}

// Retype records the edits that change a node's type to sqltype.ID.
// Within [Builder.If], they also depend on its fact.
func (b *Builder) Retype(n Node, edits ...Edit) {
	when := b.condition
	b.rewrite(edits[0].Pos, func(changes func(Node) bool, has func(Node, Mark) bool) []Edit {
		if changes(n) && (when == Fact{} || has(when.Node, when.Mark)) {
			return edits
		}
		return nil
	}, n)
}

// Unpin lets the result of another module's function change its type, for a
// check that knows how to replace the call.
func (b *Builder) Unpin(n Node) { b.graph.Marks[n] &^= Pinned }

// rewrite records r, unless it must not edit the line at pos. Then the nodes
// that it depends on cannot change.
func (b *Builder) rewrite(pos token.Pos, r rewrite, nodes ...Node) {
	if !b.Generated(pos) {
		b.graph.rewrites = append(b.graph.rewrites, r)
		return
	}
	for _, n := range nodes {
		b.Mark(n, Pinned)
	}
}

// convertIfNeeded converts e if only one side of its assignment changes.
func (b *Builder) convertIfNeeded(e ast.Expr, from, to *Value) {
	old, basic := types.Unalias(to.Type).(*types.Basic)
	if !basic {
		return // a named type never changes
	}
	b.rewrite(e.Pos(), func(changes func(Node) bool, has func(Node, Mark) bool) []Edit {
		// Only JSON, and code that will assert the old type, cares what an interface holds.
		indifferent := has(to.Node, Boxed) && !has(to.Node, Encoded|Stored|Asserted)
		if changes(from.Node) == changes(to.Node) || indifferent {
			return nil
		}
		open := b.Edit(e.Pos(), e.Pos(), old.Name()+"(")
		if changes(to.Node) {
			open = b.Qualified(e.Pos(), e.Pos(), SQLTypePath, "ID(")
		}
		open.encloses = e.End()
		return []Edit{open, b.Edit(e.End(), e.End(), ")")}
	}, from.Node, to.Node)
}

// retypeConversion changes the type in a conversion, or removes a conversion
// that the change makes needless.
func (b *Builder) retypeConversion(e *ast.CallExpr, from, to *Value) {
	arg := e.Args[0]
	_, binary := arg.(*ast.BinaryExpr)
	_, unary := arg.(*ast.UnaryExpr)
	_, star := arg.(*ast.StarExpr)
	needsParens := binary || (unary || star) && b.has(to.Node, Typed)
	b.rewrite(e.Pos(), func(changes func(Node) bool, _ func(Node, Mark) bool) []Edit {
		fromChanges := from.Is(Number) && changes(from.Node)
		if !changes(to.Node) && !fromChanges {
			return nil
		}
		fromID := fromChanges || IsSQLType(b.typeOf(arg), "ID")
		toID := changes(to.Node) || IsSQLType(to.Type, "ID")
		switch {
		case fromID && toID && !needsParens:
			return []Edit{b.Edit(e.Pos(), arg.Pos(), ""), b.Edit(arg.End(), e.End(), "")}
		case changes(to.Node):
			return []Edit{b.Replace(e.Fun, SQLTypePath, "ID")}
		}
		return nil
	}, to.Node)
}

// splitIfNeeded gives parameters that share a type, as in (id, page int), one
// each if only some of them change. The type as written is the last one's.
func (b *Builder) splitIfNeeded(names []*ast.Ident, old string, values []*Value) {
	for i, name := range names[:len(names)-1] {
		this, next := values[i].Node, values[i+1].Node
		b.rewrite(name.Pos(), func(changes func(Node) bool, _ func(Node, Mark) bool) []Edit {
			if changes(this) == changes(next) {
				return nil
			}
			edit := b.Edit(name.End(), name.End(), old)
			if changes(this) {
				edit = b.Qualified(name.End(), name.End(), SQLTypePath, "ID")
			}
			edit.Text = " " + edit.Text
			return []Edit{edit}
		}, this, next)
	}
}
