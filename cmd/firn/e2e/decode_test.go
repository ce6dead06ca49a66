package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/sony/sonyflake"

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

func TestDecodeAnswersEachLineOrValueAsItArrives(t *testing.T) {
	t.Parallel()
	checkAnswersAtOnce(t, "%s")
	checkAnswersAtOnce(t, `{"id":%s}`)
}

func checkAnswersAtOnce(t *testing.T, form string) {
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
	_, err = fmt.Fprintf(in, form, sh.ok("new", "--layout", "javascript-safe", "--workers", "37"))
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

func TestDecodeReadsAnExportOrNamesTheCause(t *testing.T) {
	t.Parallel()
	sh := shell{T: t}
	want := sh.ok("decode", fmt.Sprint(known), fmt.Sprint(known+1))
	equal(t, sh.reading(fmt.Sprintf("id,name\r%d,Ada\r%d,Grace\r", known, known+1)).ok("decode"), want)
	sh.reading("name\nAda\n").fails("no ID", "decode")
	sh.reading("id,name\n2.13457E+18,Ada\n").fails("rounded", "decode")
	sh.reading(fmt.Sprintf("id,name\n%d,\"Ada\n", known)).fails("quoted cell", "decode")
	contains(t, sh.reading(fmt.Sprintf("%d,3\n", known)).run("decode").stderr, "short numbers")
}

func TestDecodeNotesWhatIsUnlikelyToBeASnowflake(t *testing.T) {
	t.Parallel()
	sh := shell{T: t}
	for id, want := range map[string]string{
		"3":                   "auto-increment",
		"4000000000":          "auto-increment",
		"9000000000000000001": "future",
		"2027896597509046300": "rounded by JavaScript",
		"2027896597509050000": "rounded by JavaScript or a spreadsheet",
	} {
		contains(t, sh.ok("decode", id), want)
		contains(t, fromJSON[struct{ Note string }](t, sh.ok("decode", "--json", id)).Note, want)
	}
	// The first ID of a tick is exact as a float, but JavaScript would not print it so.
	equal(t, fromJSON[struct{ Note string }](t, sh.ok("decode", "--json", "2027896597509046272")).Note, "")
}

func TestDecodeKnowsOtherGeneratorsLayouts(t *testing.T) {
	t.Parallel()
	sh := shell{T: t}
	flake, err := sonyflake.New(sonyflake.Settings{MachineID: func() (uint16, error) { return 517, nil }})
	must(t, err)
	var id uint64
	for sonyflake.SequenceNumber(id) != 2 {
		id, err = flake.NextID()
		must(t, err)
	}
	at := time.Date(2014, 9, 1, 0, 0, 0, 0, time.UTC).Add(sonyflake.ElapsedTime(id)).Format("2006-01-02T15:04:05.000Z")
	for _, layout := range []string{"sonyflake", "39/16/8 --worker-last --tick 10ms --epoch 2014-09-01"} {
		contains(t, sh.ok(strings.Fields(fmt.Sprintf("decode --json %d --layout %s", id, layout))...), at+`","datacenter":0,"worker":517,"sequence":2,`)
	}
	for _, layout := range []string{"Discord", "42/5/5/12 --epoch 2015-01-01"} {
		contains(t, sh.ok(strings.Fields("decode --json 175928847299117063 --layout "+layout)...), `2016-04-30T11:18:25.796Z","datacenter":1,"worker":0,"sequence":7,`)
	}
}

func TestDecodeReadsEveryDateInTheZone(t *testing.T) {
	t.Parallel()
	out := shell{T: t}.ok("decode", "--json", "--layout", "uidgenerator", "--epoch", "2016-09-20", "--zone", "Asia/Shanghai", fmt.Sprint(86400<<35))
	contains(t, out, "2016-09-21T00:00:00.000+08:00")
}

func TestDecodeReadsPrefixedIDs(t *testing.T) {
	t.Parallel()
	sh, a, b := shell{T: t}, "ord_"+sqltype.ID(known).Base58(), "cs_test_"+sqltype.ID(known+1).Base58()
	want := sh.ok("decode", fmt.Sprint(known), fmt.Sprint(known+1))
	equal(t, sh.ok("decode", a, b), want)
	equal(t, sh.ok("decode", "--base58", a, b), want)
	for _, form := range []string{"%s\r\n%s\r\n", "id,order_description\n%s,rope\n%s,axe\n", `{"id":"%s","session":"%s"}`, "INFO paid order=%s session=%s"} {
		equal(t, sh.reading(fmt.Sprintf(form, a, b)).ok("decode"), want)
	}
	sh.fails("ord_", "decode", a[:len(a)-1])
}

func TestDecodeGivesOneResultForJSONHoweverItIsPrinted(t *testing.T) {
	t.Parallel()
	sh := shell{T: t}
	want := sh.ok("decode", fmt.Sprint(known), "7", fmt.Sprint(known+1), fmt.Sprint(known+2))
	row := fmt.Sprintf(`{"user_id":7,"name":"Ada, 12","at":1772357400250,"id":"%d","paid":true,"price":1.25E+01,"coupon_id":null,"children":[%d]}`, known, known+1)
	last := fmt.Sprintf(`{"id":%d,"session_id":"f81d4fae-7dec"}`, known+2)
	compact := `{"count":2,"rows":[` + row + "," + last + "]}"
	var indented bytes.Buffer
	must(t, json.Indent(&indented, []byte(compact), "", "\t"))
	var value any
	decoder := json.NewDecoder(strings.NewReader(compact))
	decoder.UseNumber()
	must(t, decoder.Decode(&value))
	sorted, err := json.MarshalIndent(value, "", "  ")
	must(t, err)
	for _, text := range []string{
		compact, indented.String(), string(sorted), row + "\n" + last + "\n", row + last,
		inUTF16("\r\n" + strings.ReplaceAll(indented.String(), "\n", "\r\n")),
		strings.NewReplacer(`"id"`, `"\u0069d"`, `:"2`, `: "\u0032`, ":7,", ":7.0,").Replace(compact),
		strings.Replace(compact, "Ada", strings.Repeat("Ada ", 1<<19), 1),
	} {
		equal(t, sh.reading(text).ok("decode"), want)
	}
	equal(t, sh.ok("decode", indented.String()), want)
	sh.reading(fmt.Sprintf(`{"id":"%dx"}`, known)).fails("JSON value 1: ", "decode")
	sh.reading(`{"name":"Ada"}`).fails("no ID", "decode")
	sh.reading(`["`+strings.Repeat("a", 33<<20)).fails("longer than 32 MiB", "decode")

	// What only starts like JSON is read as lines.
	equal(t, sh.reading(fmt.Sprintf("[INFO] paid %d\n", known)).ok("decode"), sh.ok("decode", fmt.Sprint(known)))
	contains(t, sh.reading(last+"\n\n"+last+"\n12x\n").run("decode").stderr, "line 4: ")
	contains(t, sh.reading(strings.Replace(indented.String(), "null", "NaN", 1)).run("decode").stderr, "not valid JSON", "'N'")
}

func TestDecodeNotesARoundedIDHoweverTheFloatIsWritten(t *testing.T) {
	t.Parallel()
	var lines, documents strings.Builder
	count := 0
	for id := int64(known + 200); id < known+4000; id += 257 {
		f := float64(id)
		seventeen := strings.Replace(fmt.Sprintf("%.16e", f)[:18], ".", "", 1) + "00"
		for _, text := range []string{
			strconv.FormatFloat(f, 'f', -1, 64), seventeen, fmt.Sprintf("%.0f", f), fmt.Sprintf("%f", f),
			fmt.Sprint(f), fmt.Sprintf("%.17g", f), fmt.Sprintf("%.14g", f), strings.Replace(fmt.Sprintf("%.18E", f), "+", "", 1),
		} {
			fmt.Fprintf(&lines, "%s\n", text)
			fmt.Fprintf(&documents, `{"parent": %s}`, text)
			count++
		}
	}
	sh := shell{T: t}
	out := sh.reading(lines.String()).ok("decode")
	equal(t, strings.Count(out, "perhaps rounded"), count)
	equal(t, strings.Count(out, "2026-03-01T09:30:00.250Z"), count)
	equal(t, sh.reading(documents.String()).ok("decode"), out)
	equal(t, sh.ok("decode", fmt.Sprintf("%d.00", known)), sh.ok("decode", fmt.Sprint(known))) // from a DECIMAL column
	contains(t, sh.ok("decode", "2,0280399597865411E+18"), "2028039959786541100", "perhaps rounded")
}

func TestDecodeLeavesOutASheetsTotalsAndPrices(t *testing.T) {
	t.Parallel()
	sh := shell{T: t}
	for _, form := range []string{
		"id,price\n%d,1.25E+01\nTotal,123456789\n", "name;id\nAda;%d\n合计\n", "%d\t1.25E+01\t1.5E-05\nGrand total:\t12.5\n", "id\n%d\nTOTAL\n", "name,id\nTotal,%d\n",
	} {
		r := sh.reading(fmt.Sprintf(form, known)).run("decode")
		equal(t, r.stdout+r.stderr, sh.ok("decode", fmt.Sprint(known)))
	}
}
