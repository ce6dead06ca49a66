package manual

import (
	"errors"
	"go/parser"
	"go/token"
	"regexp"
	"strings"
	"testing"
)

var (
	snippet = regexp.MustCompile("(?s)```go\n(.*?)```")
	comment = regexp.MustCompile(`(^|\s)//.*`)
)

// bare returns the lines of code without comments and spacing, each between two newlines.
func bare(code string) string {
	var lines []string
	for line := range strings.SplitSeq(code, "\n") {
		if words := strings.Fields(comment.ReplaceAllString(line, "")); len(words) > 0 {
			lines = append(lines, strings.Join(words, " "))
		}
	}
	return "\n" + strings.Join(lines, "\n") + "\n"
}

// checkSnippet wants whole declarations, statements or fields, which are consecutive lines of one source.
func checkSnippet(code string, sources []string) error {
	whole := false
	for _, file := range []string{code, "package p\n" + code, "package p\nfunc _() {\n" + code + "\n}", "package p\ntype _ struct {\n" + code + "\n}"} {
		_, err := parser.ParseFile(token.NewFileSet(), "", file, 0)
		whole = whole || err == nil
	}
	if code = bare(code); !whole || strings.HasPrefix(code, "\n}") {
		return errors.New("it is not whole declarations or statements")
	}
	for _, source := range sources {
		if strings.Contains(source, code) {
			return nil
		}
	}
	return errors.New("no Go file has these lines in a row")
}

func TestSnippetsComeWholeFromCompiledFiles(t *testing.T) {
	var sources []string
	for path, source := range read(t, ".go") {
		if !strings.Contains(path, "/testdata/") && !strings.HasSuffix(path, "snippets_test.go") {
			sources = append(sources, bare(source))
		}
	}
	for path, page := range read(t, ".md") {
		for _, match := range snippet.FindAllStringSubmatch(page, -1) {
			if err := checkSnippet(match[1], sources); err != nil {
				t.Errorf("%s: %v:\n%s", path, err, match[1])
			}
		}
	}
}

func TestADamagedSnippetFails(t *testing.T) {
	sources := []string{bare("ids, err := assigner.Open(ctx, db)\nif err != nil {\n\treturn err\n}\ndefer ids.Close()\n")}
	for code, ok := range map[string]bool{
		"if err != nil { // always\n  return err\n}\n\ndefer ids.Close()": true,
		"assigner.Op":                 false,
		"if err != nil {\nreturn err": false,
		"ids, err := assigner.Open(ctx, db)\n\ndefer ids.Close()": false,
	} {
		if err := checkSnippet(code, sources); (err == nil) != ok {
			t.Errorf("%q: %v", code, err)
		}
	}
}
