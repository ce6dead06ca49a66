package commandtest_test

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

// known has the time 2026-03-01T09:30:00.250Z, worker 37 and sequence 5 in the default layout.
const known = (1772357400250-1288834974657)<<22 | 37<<12 | 5

func inUTF16(text string) string {
	encoded := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		encoded = append(encoded, byte(unit), byte(unit>>8))
	}
	return string(encoded)
}

func TestDecodeShowsEachPart(t *testing.T) {
	t.Parallel()
	sh, id := shell{T: t}, sqltype.ID(known)
	equal(t, sh.ok("decode", id.String()), ""+
		"ID                   TIME                      DATACENTER  WORKER   SEQUENCE  BASE58\n"+
		id.String()+"  2026-03-01T09:30:00.250Z  0           37       5         "+id.Base58()+"\n")
	equal(t, sh.ok("decode", "--json", "--base58", "--zone", "Asia/Shanghai", "--layout", "41/5/5/12", id.Base58()),
		fmt.Sprintf(`{"id":"%d","time":"2026-03-01T17:30:00.250+08:00","datacenter":1,"worker":5,"sequence":5,"base58":"%s"}`+"\n", id, id.Base58()))
	sh.fails("not an ID of the layout", "decode", "--layout", "javascript-safe", id.String())
	sh.fails("--zone", "decode", "--zone", "Mars/Olympus", id.String())
}

func TestDecodeReadsPastedText(t *testing.T) {
	t.Parallel()
	sh := shell{T: t}
	want := sh.ok("decode", fmt.Sprint(known), fmt.Sprint(known+1))
	for _, form := range []string{
		"%d\n%d", "\ufeff%d\r\n%d\r\n", "%d\r%d\r", "\n  %d \n\n\t%d\u00a0\n\n", "\"%d\"\n'%d'\n", "“%d”，\u3000`%d`\u200b",
		"[\n  \"%d\",\n  \"%d\"\n]\n", "[%d,%d]", "(%d, %d);", "| %d |\n| %d |\n", "%d %d",
	} {
		equal(t, sh.reading(fmt.Sprintf(form, known, known+1)).ok("decode"), want)
	}
	equal(t, sh.reading(inUTF16(fmt.Sprintf("%d\r\n%d\r\n", known, known+1))).ok("decode"), want)
	equal(t, sh.ok("decode"), "")
}

func TestDecodeReportsBadLinesAndCarriesOn(t *testing.T) {
	t.Parallel()
	bad := [][2]string{
		{"2.13457E+18", "rounded"},
		{"2,13457E+18", "rounded"},
		{"2,139,262,887,754,630,731", "not a decimal integer"},
		{"2 139 262 887 754 630 731", "not a decimal integer"},
		{"9223372036854775808", "does not fit"},
		{"-5", "not an ID"},
		{sqltype.ID(known).Base58(), "--base58"},
		{"\x1b[31m\xff", `\x1b`},
		{strings.Repeat("1", 3<<20), "longer than 1 MiB"},
	}
	var input strings.Builder
	for _, c := range bad {
		fmt.Fprintf(&input, "%s\n%d\n", c[0], known)
	}
	r := shell{T: t}.reading(input.String()).run("decode", "--json")
	equal(t, r.status, 1)
	equal(t, strings.Count(r.stdout, "\n"), len(bad))
	equal(t, strings.Count(r.stdout, `"worker":37`), len(bad))
	messages := strings.Split(strings.TrimSpace(r.stderr), "\n")
	if len(messages) != len(bad) {
		t.Fatal(r.stderr)
	}
	for i, c := range bad {
		contains(t, messages[i], fmt.Sprintf("line %d: ", 2*i+1), c[1])
	}
}

func TestDecodeAnswersEachLineAsItArrives(t *testing.T) {
	t.Parallel()
	sh := onSQLite(t)
	cmd := sh.command("decode", "--json")
	cmd.Stdin = nil
	in, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	// The store and its layout come to be only after decode has started.
	sh.ok("--help")
	_, err = io.WriteString(in, sh.ok("new", "--layout", "javascript-safe", "--workers", "37"))
	must(t, err)
	line, err := bufio.NewReader(out).ReadString('\n')
	must(t, err)
	contains(t, line, `"worker":37`)
	in.Close()
	must(t, cmd.Wait())
}

func TestDecodeTurnsATimeSpanIntoIDs(t *testing.T) {
	t.Parallel()
	sh, layout, day := shell{T: t}, snowflake.Twitter(), time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	want := fmt.Sprintf("id >= %d AND id < %d\n", layout.MinID(day), layout.MinID(day.AddDate(0, 0, 1)))
	equal(t, sh.ok("decode", "--from", "2026-03-01", "--to", "2026-03-02T00:00:00Z"), want)
	equal(t, sh.ok("decode", "--from", "2026-03-01 08:00", "--to", "2026-03-02 01:00:00.000+01", "--zone", "Asia/Shanghai"), want)
	span := fromJSON[struct{ From, To string }](t, sh.ok("decode", "--json", "--to", fmt.Sprint(day.UnixMilli())))
	equal(t, span.From+" "+span.To, "0 "+layout.MinID(day).String())
	sh.fails("empty", "decode", "--from", "2026-03-01", "--to", "2026-03-01")
	sh.fails("not a time", "decode", "--from", "01/02/2026")
	sh.fails("either", "decode", "--from", "2026-03-01", "1")
}
