package flow

import (
	"go/ast"
	"go/token"
	"regexp"

	"golang.org/x/tools/go/ast/inspector"
)

var ignoreComment = regexp.MustCompile(`//\s*firnvet:ignore\b`)

// silencedLines returns the lines of a file that end with the ignore comment,
// or that follow a line which has nothing else.
func silencedLines(fset *token.FileSet, file inspector.Cursor) map[int]bool {
	line := func(pos token.Pos) int { return fset.PositionFor(pos, false).Line }
	lines, lone := map[int]bool{}, map[int]bool{}
	for _, group := range file.Node().(*ast.File).Comments {
		for _, comment := range group.List {
			if ignoreComment.MatchString(comment.Text) {
				lines[line(comment.Pos())], lone[line(comment.Pos())] = true, true
			}
		}
	}
	if len(lines) == 0 {
		return nil
	}
	for c := range file.Preorder() {
		switch n := c.Node().(type) {
		case *ast.CommentGroup, *ast.Comment:
		default:
			delete(lone, line(n.Pos()))
			delete(lone, line(n.End()))
		}
	}
	for n := range lone {
		lines[n+1] = true
	}
	return lines
}

func (b *Builder) silenced(pos token.Pos) bool {
	lines := b.file(pos).silenced
	return lines != nil && lines[b.Fset.PositionFor(pos, false).Line]
}
