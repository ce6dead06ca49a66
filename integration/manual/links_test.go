package manual

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	codeBlock   = regexp.MustCompile("(?s)```.*?```")
	link        = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\pL\d _-]`)
)

// deadLinks returns the links in a page that lead to no file, or to no heading in it.
func deadLinks(path string, pages map[string]string) (dead []string) {
	for _, match := range link.FindAllStringSubmatch(codeBlock.ReplaceAllString(pages[path], ""), -1) {
		target, anchor := path, match[2]
		if match[1] != "" {
			target = filepath.Join(filepath.Dir(path), match[1])
		}
		_, err := os.Stat(target)
		if _, isPage := pages[target]; err != nil && !isPage || anchor != "" && !hasAnchor(pages[target], anchor) {
			dead = append(dead, strings.Trim(match[0], "]()"))
		}
	}
	return dead
}

// hasAnchor names headings as GitHub does.
func hasAnchor(page, anchor string) bool {
	for _, match := range heading.FindAllStringSubmatch(codeBlock.ReplaceAllString(page, ""), -1) {
		if strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-") == anchor {
			return true
		}
	}
	return false
}

func TestLinksLeadToFilesAndHeadings(t *testing.T) {
	pages := read(t, ".md")
	for path := range pages {
		if dead := deadLinks(path, pages); dead != nil {
			t.Errorf("%s: dead links: %q", path, dead)
		}
	}
}

func TestADeadLinkFails(t *testing.T) {
	pages := map[string]string{
		"a.md": "# Top\n[1](#top) [2](b.md#the-id-type) [3](b.md#gone) [4](#gone) [5](gone.md) [6](b.md#a-comment)",
		"b.md": "## The `ID` type\n```sh\n# a comment\n```",
	}
	if got := fmt.Sprint(deadLinks("a.md", pages)); got != "[b.md#gone #gone gone.md b.md#a-comment]" {
		t.Error(got)
	}
}
