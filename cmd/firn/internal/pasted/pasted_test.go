package pasted_test

import (
	"bufio"
	"errors"
	"io"
	"runtime"
	"strings"
	"testing"

	"github.com/firnid/firn/cmd/firn/internal/pasted"
)

// split writes A and B for two long IDs.
func split(t *testing.T, s *pasted.Splitter, text string) string {
	t.Helper()
	const a, b = "2139287744141301211", "2139287744141301212"
	lines := pasted.Lines{Reader: bufio.NewReader(strings.NewReader(strings.NewReplacer("<A>", a, "<B>", b).Replace(text)))}
	var ids []string
	for {
		line, err := lines.Next()
		if errors.Is(err, io.EOF) {
			return strings.NewReplacer(a, "A", b, "B").Replace(strings.Join(ids, " / "))
		} else if err != nil {
			t.Fatal(err)
		}
		ids = append(ids, s.Split(line)...)
	}
}

func TestFindsTheIDsInExports(t *testing.T) {
	for name, text := range map[string]string{
		"CSV":             "id,name\n<A>,Ada\n<B>,Grace\n",
		"CR":              "id,name\r<A>,Ada\r<B>,Grace\r",
		"no heading":      "<A>,Ada,2026-03-01\r\n<B>,Grace,2026-03-02\r\n",
		"other heading":   "number;name\n<A>;Ada\n<B>;Grace\n",
		"second column":   "phone;Order ID;paid\n13812345678;<A>;1\n13812345679;<B>;0\n",
		"two ID columns":  "id,userId,session_id\n<A>,<B>,f81d4fae-7dec\n",
		"empty cell":      "name\tuser_id\n\t<A>\nGrace\t\nAlan\tNULL\nAda\t<B>\n",
		"quoted":          "\"note\",\"id\"\n\"one, \"\"two\"\"\n12345678901\",\"<A>\"\n\"\",\"<B>\"\n",
		"two long cells":  "a,b,id\n\"x\n\n\"\"y\n\",\"z\n<B>\n\",<A>\n,,<B>\n",
		"title":           "sep=;\nOrders for March 2026\n\nid;total\n<A>;12,50\n;\n<B>;3\n",
		"kept as text":    "id,name\n=\"<A>\",Ada\n'<B>,Grace\n",
		"mysql":           "+----+------+\n| id | note |\n+----+------+\n| <A> | 5\" disk |\n| <B> | \"x |\n+----+------+\n2 rows in set (0.00 sec)\n",
		"mysql, vertical": "*** 1. row ***\nid: <A>\n*** 2. row ***\nid: <B>\n",
		"psql":            " n |  id  \n---+------\n 1 | <A>\n 2 | <B>\n(2 rows)\n",
		"psql, one":       "  id  \n------\n <A>\n <B>\n(2 rows)\n",
		"sqlite, box":     "┌────┬───┐\n│ id │ n │\n├────┼───┤\n│ <A> │ 1 │\n│ <B> │ 2 │\n└────┴───┘\n",
		"JSON lines":      "{\"id\":\"<A>\",\"name\":\"Ada\"}\n{\"id\":<B>}\n",
	} {
		s := new(pasted.Splitter)
		if got := split(t, s, text); got != "A / B" || s.SkippedNumbers || s.Unfinished() {
			t.Errorf("%s: got %q, and %+v", name, got, s)
		}
	}
}

func TestACellOfManyLinesIsNotReadAgainForEachLine(t *testing.T) {
	const lines = 2000
	text := "id,note\n<A>,\"" + strings.Repeat("a line\n", lines) + "\"\n"
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	got := split(t, new(pasted.Splitter), text)
	runtime.ReadMemStats(&after)
	if perLine := (after.TotalAlloc - before.TotalAlloc) / lines; got != "A" || perLine > 4096 {
		t.Errorf("got %q, with %d bytes allocated for each line", got, perLine)
	}
}

func TestAHeadingIsNotTakenForABase58ID(t *testing.T) {
	// "Description" has 11 letters of the alphabet.
	if got := split(t, &pasted.Splitter{Base58: true}, "id,Description\n5y1xGSr3ipr,rope\n"); got != "5y1xGSr3ipr" {
		t.Errorf("got %q", got)
	}
}

func TestLeavesNoValueOutSilently(t *testing.T) {
	for text, want := range map[string]string{
		"id,name\n3,Ada\n":           "3",
		"3,Ada\n":                    "3,Ada",
		"2,139,262\n":                "2,139,262",
		"id,name\n2.13E+18,Ada\n":    "2.13E+18",
		"name;id\nAda;2,13E+18\n":    "2,13E+18",
		"name,id\nAda\n":             "Ada",
		"id,name\nunknown,Ada\n":     "unknown",
		"<A>\nunknown\n":             "A / unknown",
		"id,n\n<A>,1\nn,id\n2,<B>\n": "A / B",
	} {
		if got := split(t, new(pasted.Splitter), text); got != want {
			t.Errorf("%q: got %q; want %q", text, got, want)
		}
	}
	s := new(pasted.Splitter)
	if got := split(t, s, "[3, <A>]"); got != "A" || !s.SkippedNumbers {
		t.Errorf("a short number in a list: got %q, and %+v", got, s)
	}
	if got := split(t, s, "id,note\n<A>,\"open\n<B>,x\n"); got != "" || !s.Unfinished() {
		t.Errorf("an open quote: got %q, and %+v", got, s)
	}
}
