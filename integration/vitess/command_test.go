package vitess

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/snowflake"
)

func testCommand(t *testing.T, c cluster) {
	binary := filepath.Join(t.TempDir(), "firn")
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-o", binary, "github.com/firnid/firn/cmd/firn").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	url := func(d testdb.Database) string { return "mysql://root@" + d.Addr() + "/" + d.Name() }
	firn := func(args ...string) string {
		out, _ := exec.CommandContext(t.Context(), binary, args...).CombinedOutput() // check exits with 1 if it finds anything.
		return string(out)
	}
	onMain, onShop := []string{"--store", url(c.Main)}, []string{"--store", url(c.Shop), "--worker-table", "main.firn_workers"}

	// Another generator's key lies behind more of Firn's than Vitess lets a query return.
	c.shard(t, byKey)
	other, err := assigner.OpenFixed(1023)
	must(t, err)
	defer other.Close()
	testdb.Exec(t, c.shop, fmt.Sprintf("INSERT INTO parents (id, name) VALUES (%d, 'other')", next(t, other)-snowflake.Twitter().MinID(time.Now())+snowflake.Twitter().MinID(time.Now().Add(-time.Hour))),
		"ALTER TABLE childs MODIFY id INT AUTO_INCREMENT")
	defer testdb.Exec(t, c.shop, "ALTER TABLE childs MODIFY id BIGINT")
	must(t, withFirn(t, c.shop, c.lease(t)).CreateInBatches(newParents(25_000), 5000).Error)

	for _, store := range [][]string{onMain, onShop} {
		if out := firn(append([]string{"workers"}, store...)...); !strings.Contains(out, fmt.Sprint(os.Getpid())) {
			t.Errorf("firn workers %s does not list this process:\n%s", store, out)
		}
	}
	if out := firn("workers", "--store", url(c.Shop)); !strings.Contains(out, "unsharded keyspace") {
		t.Errorf("firn workers on a sharded keyspace:\n%s", out)
	}
	for _, store := range [][]string{append(onMain, "--database", url(c.Shop)), onShop} {
		out := firn(append([]string{"check", "parents,childs", "--json"}, store...)...)
		var report struct {
			Findings []struct{ Kind string }
			Before   []string
		}
		if err := json.Unmarshal([]byte(out), &report); err != nil {
			t.Fatalf("firn check %s: %v\n%s", store, err, out)
		}
		var kinds []string
		for _, f := range report.Findings {
			kinds = append(kinds, f.Kind)
		}
		if want := []string{"narrow", "auto-increment", "other-generator"}; !slices.Equal(kinds, want) {
			t.Errorf("firn check %s found %q, want %q:\n%s", store, kinds, want, out)
		}
	}
	if out := firn(append([]string{"check", "--json"}, onMain...)...); !json.Valid([]byte(out)) {
		t.Errorf("firn check on the unsharded keyspace:\n%s", out)
	}
}
