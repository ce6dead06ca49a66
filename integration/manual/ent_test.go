package manual

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestAnEntClientWithUpsertsOrIntegerKeysFailsUntilItHasTheExtension(t *testing.T) {
	a := newApp(t)
	a.start("github.com/mattn/go-sqlite3", "golang.org/x/tools")
	a.must(os.CopyFS(a.dir+"/ent", os.DirFS("testdata/entapp/ent")))
	a.run(readme(t, "sh")[1] + strings.Replace(readme(t, "sh")[2], "ent generate", "ent generate --feature sql/upsert", 1))
	program, err := os.ReadFile("testdata/entapp/main.go")
	a.must(err)
	a.write("main.go", string(program))
	out := a.run("go mod tidy; go run .")
	if strings.Count(out, "pass entc.Extensions(extension.New())") != 3 || !strings.HasSuffix(out, "0 rows, and Note(id=1)\n") {
		t.Errorf("without the extension:\n%s", out)
	}

	steps := regexp.MustCompile("(?s)```go\n(//go:build ignore.*?)```.*?```sh\n(.*?)```").FindStringSubmatch(read(t, ".md")["../../docs/ent.md"])
	a.write("entc.go", steps[1])
	if out := a.run(steps[2] + "go run ."); out != "<nil>\n<nil>\n<nil>\n3 rows, and Note(id=1)\n" {
		t.Errorf("with the extension:\n%s", out)
	}
}
