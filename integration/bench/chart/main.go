// Chart reads the suite's results and draws, as SVG, how many times faster than
// bwmarrin/snowflake Firn was.
package main

import (
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"regexp"
	"slices"

	"golang.org/x/perf/benchfmt"
)

var bars = []struct{ benchmark, label string }{
	{"Fill/size=1000", "Fill, per ID (wide layout)"},
	{"Burst", "A burst of a million (default layout)"},
	{"Next/goroutines=1", "Next (wide layout)"},
	{"Next/goroutines=2", "Next, two goroutines (wide layout)"},
	{"UnmarshalJSON/ids=snowflake", "UnmarshalJSON"},
	{"Parse/ids=snowflake", "Parse"},
	{"Base58/ids=snowflake", "Base58"},
	{"ParseBase58/ids=snowflake", "ParseBase58"},
	{"QuietNext", "Next, called rarely (default layout)"},
}

func main() {
	if err := draw(os.Stdout, os.Stdin); err != nil {
		log.Fatal(err)
	}
}

var gomaxprocs = regexp.MustCompile(`-\d+$`)

// readTimes returns each benchmark's times, by its name without GOMAXPROCS.
func readTimes(r io.Reader) (map[string][]float64, error) {
	times := map[string][]float64{}
	results := benchfmt.NewReader(r, "standard input")
	for results.Scan() {
		result, ok := results.Result().(*benchfmt.Result)
		if !ok {
			continue
		}
		name := gomaxprocs.ReplaceAllString(result.Name.String(), "")
		if seconds, ok := result.Value("sec/op"); ok {
			times[name] = append(times[name], seconds)
		}
	}
	return times, results.Err()
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

func draw(w io.Writer, r io.Reader) error {
	times, err := readTimes(r)
	if err != nil {
		return err
	}
	const top, row, even, decade = 44, 28, 400, 140 // pixels; the scale is logarithmic
	bottom := top + row*len(bars)
	svg := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="780" height="%d" font-family="sans-serif" font-size="13">
<rect width="100%%" height="100%%" fill="white"/>
<text x="16" y="24" font-weight="bold">Firn's speed as a multiple of bwmarrin/snowflake's</text>
`, bottom+32)
	for power, label := range []string{"1×", "10×", "100×"} {
		svg = fmt.Appendf(svg, `<path d="M%d %dV%d" stroke="#ccc"/><text x="%[1]d" y="%[4]d" text-anchor="middle" fill="#666">%s</text>`+"\n",
			even+power*decade, top-4, bottom, bottom+18, label)
	}
	for i, bar := range bars {
		firn, peer := times[bar.benchmark+"/impl=firn"], times[bar.benchmark+"/impl=bwmarrin"]
		if len(firn) == 0 || len(peer) == 0 {
			return fmt.Errorf("the results lack Benchmark%s", bar.benchmark)
		}
		ratio := median(peer) / median(firn)
		y, end, colour := top+row*i, even+decade*math.Log10(ratio), "#2a6f97"
		if ratio < 1 {
			colour = "#b5533c"
		}
		svg = fmt.Appendf(svg, `<text x="16" y="%d">%s</text><path d="M%d %dH%.0f" stroke="%s" stroke-width="18"/><text x="%.0f" y="%[1]d">%.1[8]f×</text>`+"\n",
			y+14, bar.label, even, y+10, end, colour, max(end, even)+6, ratio)
	}
	_, err = w.Write(append(svg, "</svg>\n"...))
	return err
}
