// Package manual checks the manual against the code.
package manual

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// read returns the repository's files that have the extension, by path.
func read(t *testing.T, ext string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := filepath.WalkDir("../..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ext {
			return err
		}
		text, err := os.ReadFile(path)
		files[path] = string(text)
		return err
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("found %d %s files: %v", len(files), ext, err)
	}
	return files
}

var (
	snippet = regexp.MustCompile("(?s)```go\n(.*?)```")
	comment = regexp.MustCompile(`(?m)(^|\s)//.*$`)
	link    = regexp.MustCompile(`\]\(([^):#]+)[)#]`)
)

// bare drops comments and layout.
func bare(code string) string {
	return strings.Join(strings.Fields(comment.ReplaceAllString(code, "")), " ")
}

// Each paragraph of a snippet must stand in a Go file, where it is compiled.
func TestSnippetsAreCompiled(t *testing.T) {
	var code strings.Builder
	for _, source := range read(t, ".go") {
		code.WriteString(bare(source))
	}
	for path, page := range read(t, ".md") {
		for _, match := range snippet.FindAllStringSubmatch(page, -1) {
			for paragraph := range strings.SplitSeq(match[1], "\n\n") {
				if !strings.Contains(code.String(), bare(paragraph)) {
					t.Errorf("%s: no Go file has\n%s", path, paragraph)
				}
			}
		}
	}
}

func TestLinksLeadToFiles(t *testing.T) {
	for path, page := range read(t, ".md") {
		for _, match := range link.FindAllStringSubmatch(snippet.ReplaceAllString(page, ""), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), match[1])); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}
