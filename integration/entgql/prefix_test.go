package entgql_test

import (
	"bufio"
	"fmt"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/firnid/firn/integration/internal/testdb"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// buildShop generates the shop outside the repository, since keys of several types change
// every Noder and cursor of a client.
func buildShop(t *testing.T) (program string) {
	dir := t.TempDir()
	root, err := filepath.Abs("../..")
	must(t, err)
	must(t, os.CopyFS(dir, os.DirFS("shop")))
	const script = `go mod init shop && go work init . "$1" "$1/integration" "$1/entid/extension" &&
		go run entc.go && go tool gqlgen generate && go build -o server server.go`
	cmd := exec.CommandContext(t.Context(), "sh", "-c", script, "sh", root)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "GOFLAGS=", "GOWORK=")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return filepath.Join(dir, "server")
}

func startShop(t *testing.T, program string, d testdb.Database) server {
	cmd := exec.Command(program, strings.Replace(d.Driver(), "pgx", "postgres", 1), d.Driver(), d.DSN)
	cmd.Stderr = os.Stderr
	stdin, err := cmd.StdinPipe()
	must(t, err)
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() {
		stdin.Close()
		must(t, cmd.Wait())
	})
	line, err := bufio.NewReader(stdout).ReadString('\n')
	must(t, err)
	address, err := url.Parse(strings.TrimSpace(line))
	must(t, err)
	return server{httputil.NewSingleHostReverseProxy(address)}
}

func TestEntgqlFindsANodeByItsPrefix(t *testing.T) {
	t.Parallel()
	program := buildShop(t)
	testdb.Each(t, func(t *testing.T, d testdb.Database) {
		s := startShop(t, program, d)
		s.expect(t, `{ node(id: "ord_5y1m1WcGsCX") { id ... on Order { userID user { id } } } }`, "{}",
			`{"node":{"id":"ord_5y1m1WcGsCX","userID":"usr_5y1m1WcGsCW","user":{"id":"usr_5y1m1WcGsCW"}}}`)
		s.expect(t, `{ nodes(ids: ["ord_5y1m1WcGsCZ", "usr_5y1m1WcGsCW"]) { __typename } }`, "{}",
			`{"nodes":[{"__typename":"Order"},{"__typename":"User"}]}`)
		s.expect(t, `{ orders(where: {userID: "usr_5y1m1WcGsCW", idGT: "ord_5y1m1WcGsCY"}) { edges { node { id } } } }`, "{}",
			`{"orders":{"edges":[{"node":{"id":"ord_5y1m1WcGsCZ"}}]}}`)
		for query, want := range map[string]string{
			`{ node(id: "ord_5y1m1WcGsCW") { id } }`:                        "Could not resolve", // the user's number
			`{ node(id: "2139262887754630732") { id } }`:                    "Could not resolve",
			`{ node(id: "ord_2139262887754630732") { id } }`:                `is not "ord_"`,
			`{ orders(where: {userID: "ord_5y1m1WcGsCW"}) { totalCount } }`: `is not "usr_"`,
		} {
			if _, err := s.post(t, query, "{}"); !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("%s: got %v, want %s", query, err, want)
			}
		}

		const page = `orders(first: 1, after: $after) { edges { cursor node { id } } }`
		for _, query := range []string{page, `node(id: "usr_5y1m1WcGsCW") { ... on User { ` + page + ` } }`} {
			variables := "{}"
			for _, want := range []string{"ord_5y1m1WcGsCX", "ord_5y1m1WcGsCY", "ord_5y1m1WcGsCZ", `"edges":[]`} {
				data, err := s.post(t, "query($after: Cursor) { "+query+" }", variables)
				if !strings.Contains(data, want) {
					t.Fatalf("%s after %s: got %s, %v; want %s", query, variables, data, err, want)
				}
				variables = `{"after"` + strings.TrimPrefix(regexp.MustCompile(`"cursor":"[^"]*"`).FindString(data), `"cursor"`) + "}"
			}
		}
	})
}
