// Package browser drives examples/webapp in headless Chromium.
package browser

import (
	"bufio"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/launcher"

	"github.com/firnid/firn/integration/internal/testdb"
)

var screenshot = flag.String("screenshot", "", "write the manual's picture of the page to this file")

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// newPage starts the Chromium on PATH, with a new profile and no network but loopback.
func newPage(t *testing.T) *rod.Page {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil {
		testdb.Missing(t, "chromium")
	}
	chromium := launcher.New().Bin(path).Leakless(false).NoSandbox(os.Geteuid() == 0).
		Set("disable-gpu").Set("disable-quic").Set("no-first-run").Set("disable-sync").
		Set("disable-background-networking").Set("disable-component-update").
		Set("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
	url, err := chromium.Launch()
	check(t, err)
	t.Cleanup(func() {
		chromium.Kill()
		chromium.Cleanup()
	})
	browser := rod.New().ControlURL(url).NoDefaultDevice().Timeout(5 * time.Minute).
		WithPanic(func(failure any) { t.Fatal(failure) })
	return browser.MustConnect().MustPage()
}

// start runs the webapp. stop ends it as a service manager would, and wants a clean exit.
func start(t *testing.T, program, database string) (url string, stop func()) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, "-port", "0", "-db", database)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	url, _ = bufio.NewReader(stdout).ReadString('\n')
	if !strings.HasPrefix(url, "http://127.0.0.1:") {
		_ = cmd.Process.Kill()
		t.Fatalf("the webapp printed %q: %v\n%s", url, cmd.Wait(), &stderr)
	}
	return strings.TrimSpace(url), func() {
		check(t, cmd.Process.Signal(syscall.SIGTERM))
		if err := cmd.Wait(); err != nil {
			t.Fatalf("shutting down: %v\n%s", err, &stderr)
		}
	}
}

// rows waits until the page lists n orders.
func rows(page *rod.Page, n int) rod.Elements {
	return page.MustWait(`n => document.querySelectorAll("#orders tr").length === n`, n).MustElements("#orders tr")
}

func add(page *rod.Page, item string) {
	page.MustElement("#item").MustInput(item)
	page.MustElement("#create button").MustClick()
}

func text(row *rod.Element, selector string) string { return row.MustElement(selector).MustText() }

func TestOrdersAreCreatedOpenedAndDeleted(t *testing.T) {
	page, dir := newPage(t), t.TempDir()
	program, database := filepath.Join(dir, "webapp"), filepath.Join(dir, "orders.db")
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-C", "../..", "-o", program, "./examples/webapp").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	url, stop := start(t, program, database)
	page.MustSetViewport(820, 420, 1, false).MustNavigate(url).MustElement("#empty").MustWaitVisible()

	const markup = `<b>"Tom" & 'Jerry'</b>; -- 雪`
	items := []string{"Ice axe", "Crampons", "Rope, 60 m", "Glacier glasses", markup}
	for i, item := range items {
		if item == markup && *screenshot != "" {
			page.MustEval(`() => document.activeElement.blur()`)
			page.Mouse.MustMoveTo(0, 0)
			page.MustScreenshot(*screenshot)
		}
		add(page, item)
		row := rows(page, i+1).First()
		equal(t, text(row, ".open"), item)
		id, err := strconv.ParseInt(text(row, ".id"), 10, 64)
		check(t, err)
		equal(t, text(row, ".number"), strconv.FormatFloat(float64(id), 'f', -1, 64))
	}

	add(page, "  ")
	page.MustElementR("#error", "1 to 200 characters")

	// Opening and deleting work only if the ID goes back to the server intact.
	newest := rows(page, len(items)).First()
	newest.MustElement(".open").MustClick()
	dialog := page.MustElement("dialog").MustWaitVisible()
	equal(t, text(dialog, "#title"), markup)
	if got := text(dialog, "#json"); !strings.Contains(got, `"id": "`+text(newest, ".id")+`"`) {
		t.Errorf("opened %s", got)
	}
	outcome := "no such order"
	if text(newest, ".id") == text(newest, ".number") {
		outcome = "this order, by luck"
	}
	equal(t, text(dialog, "#lookup"), "Asking for "+text(newest, ".number")+", its ID as a number, gives: "+outcome+".")
	dialog.MustElement("button").MustClick()
	newest.MustElement(".delete").MustClick()
	kept := text(rows(page, len(items)-1).First(), ".id")
	stop()

	url, stop = start(t, program, database)
	first := rows(page.MustNavigate(url), len(items)-1).First()
	equal(t, text(first, ".id")+" "+text(first, ".open"), kept+" Glacier glasses")
	stop()
}
