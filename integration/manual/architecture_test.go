package manual

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestImportsPointDownTheTableOfPackages(t *testing.T) {
	const module = "github.com/firnid/firn/"
	_, table, _ := strings.Cut(read(t, ".md")["../../docs/architecture.md"], "## Packages")
	row := map[string]int{}
	cells := regexp.MustCompile("(?m)^\\| (`[^|]+)\\|").FindAllStringSubmatch(table, -1)
	for i, cell := range cells {
		for _, pkg := range strings.FieldsFunc(cell[1], func(r rune) bool { return strings.ContainsRune("`, ", r) }) {
			row[module+pkg] = i
		}
	}

	out, err := exec.CommandContext(t.Context(), "go", "-C", "../..", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		fields := strings.Fields(line)
		pkg, deps := fields[0], fields[1:]
		own, listed := row[pkg]
		if !listed {
			owner, _, isInternal := strings.Cut(pkg+"/", "internal/")
			switch {
			case !isInternal && pkg+"/" != module:
				t.Errorf("%s is not in the table", pkg)
			case owner == module && slices.ContainsFunc(deps, func(dep string) bool { return row[dep] > 0 }):
				t.Errorf("%s is shared, so it must import no public package", pkg)
			}
			continue
		}
		for _, dep := range deps {
			host, _, _ := strings.Cut(dep, "/")
			if other, listed := row[dep]; listed && other <= own {
				t.Errorf("%s imports %s, which is not below it", pkg, dep)
			} else if own >= len(cells)-4 && strings.Contains(host, ".") && !strings.HasPrefix(dep, module) {
				t.Errorf("%s imports %s, which is not in the standard library", pkg, dep)
			}
		}
	}
}
