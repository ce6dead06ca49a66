// Package bench times Firn beside its peers. Run it with "make bench".
//
// A benchmark's impl=… parts are alternatives for the same work, so that
// "benchstat -col /impl" puts them side by side.
package bench

import (
	"testing"

	"github.com/firnid/firn/integration/internal/testdb"
)

func TestMain(m *testing.M) { testdb.Main(m) }
