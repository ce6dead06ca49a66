package sqltype

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"log/slog"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/swaggo/swag"
	"go.yaml.in/yaml/v3"

	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/sqltype"
)

func TestXMLAndYAMLRoundTrip(t *testing.T) {
	for _, f := range []format{{xml.Marshal, xml.Unmarshal}, {yaml.Marshal, yaml.Unmarshal}} {
		for _, want := range records() {
			checkConverts(t, f, want, want)
		}
	}
}

func TestXMLAndYAMLAreReadAsPeopleWriteThem(t *testing.T) {
	want := record{ID: sample, Short: 58, Parent: new(sqltype.ID(10))}
	var fromXML, fromYAML record
	check(t, xml.Unmarshal([]byte(`<r id="`+sampleText+`"><short>`+"\r\n  11111111121\r\n"+`</short><parent>010</parent><coupon/></r>`), &fromXML))
	check(t, yaml.Unmarshal([]byte("id: "+sampleText+"\r\nshort: 11111111121\r\nparent: 010\r\ncoupon:\r\n"), &fromYAML))
	equal(t, fromXML, want)
	equal(t, fromYAML, want)
	if err := yaml.Unmarshal([]byte("id: 2.139e+18"), &fromYAML); !errors.Is(err, sqltype.ErrInvalid) {
		t.Errorf("a YAML float gives %v", err)
	}
}

func TestLogsKeepEveryDigit(t *testing.T) {
	var out bytes.Buffer
	for _, h := range []slog.Handler{slog.NewJSONHandler(&out, nil), slog.NewTextHandler(&out, nil)} {
		slog.New(h).Info("paid", "id", sqltype.ID(sample), "short", sqltype.Base58ID(sample), "ids", []sqltype.ID{sample})
	}
	for _, want := range []string{
		`"id":"` + sampleText + `","short":"` + sampleBase58 + `","ids":["` + sampleText + `"]`,
		`id=` + sampleText + ` short=` + sampleBase58 + ` ids=[` + sampleText + `]`,
	} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %s in\n%s", want, &out)
		}
	}
}

func TestNodeReturnsIDsIntact(t *testing.T) {
	node, err := exec.LookPath("node")
	if err != nil {
		testdb.Missing(t, "node")
	}
	type document struct {
		List       []sqltype.ID
		TaggedList []sqltype.ID `json:",string"` //nolint:staticcheck // encoding/json ignores the option here, which exposes an []int64
		Tagged     sqltype.ID   `json:",string"`
		Keys       map[sqltype.ID]sqltype.ID
		Records    []record
		Control    int64
	}
	want := document{extremes, extremes, sample, map[sqltype.ID]sqltype.ID{sample: sample}, records(), sample}
	text, err := json.Marshal(want)
	check(t, err)
	cmd := exec.CommandContext(t.Context(), node, "-p", "JSON.stringify(JSON.parse(fs.readFileSync(0)))")
	cmd.Stdin, cmd.Stderr = bytes.NewReader(text), os.Stderr
	text, err = cmd.Output()
	check(t, err)

	var got document
	check(t, json.Unmarshal(text, &got))
	want.Control = 2139262887754630700 // what becomes of a plain int64
	equal(t, got, want)
}

type quiet struct{}

func (quiet) Printf(string, ...any) {}

func TestSwagDocumentsIDsAsStrings(t *testing.T) {
	// The lines of a .swaggo file, as the manual gives them.
	overrides := map[string]string{}
	for _, line := range regexp.MustCompile(`(?m)^replace (\S+) (\S+)`).FindAllStringSubmatch(read(t, manual), -1) {
		overrides[line[1]] = line[2]
	}
	parser := swag.New(swag.SetOverrides(overrides), swag.SetDebugger(quiet{}))
	check(t, parser.ParseAPI("testdata/api", "api.go", 1))
	text, err := json.Marshal(parser.GetSwagger())
	check(t, err)
	type schema struct {
		Type  string
		Items struct{ Type string }
	}
	var spec struct {
		Definitions map[string]struct{ Properties map[string]schema }
	}
	check(t, json.Unmarshal(text, &spec))
	one, many := schema{Type: "string"}, schema{Type: "array"}
	many.Items.Type = "string"
	equal(t, spec.Definitions["api.Order"].Properties, map[string]schema{"id": one, "parent": one, "coupon": one, "short": one, "typed": one, "owner": one, "tags": many})
}

func TestTheManualQuotesTheGeneratorsInputs(t *testing.T) {
	inputs := read(t, "testdata/openapi.yaml") + read(t, "testdata/order.proto") + read(t, "testdata/sqlc/sqlc.yaml")
	oneLine := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	blocks := regexp.MustCompile("(?s)```(?:yaml|proto)\n(.*?)```").FindAllStringSubmatch(read(t, manual), -1)
	equal(t, len(blocks), 3)
	for _, block := range blocks {
		if !strings.Contains(oneLine(inputs), oneLine(block[1])) {
			t.Errorf("no generator reads this:\n%s", block[1])
		}
	}
}
