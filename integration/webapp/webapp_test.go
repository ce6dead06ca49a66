package webapp

import (
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"
)

var screenshots = flag.String("screenshots", "", "write pictures of the page to this folder; the manual has webapp.png")

// A visit is one tab on a webapp of its own.
type visit struct {
	*rod.Page
	t                      *testing.T
	program, database, url string
	stop                   func()
}

func TestWebapp(t *testing.T) {
	browser, program := newBrowser(t), build(t, "./examples/webapp")
	for name, test := range map[string]func(*testing.T, *visit){
		"orders are created, opened and deleted": testOrders,
		"a double click deletes one order":       testDoubleClick,
		"two taps delete one order":              testTwoTaps,
		"a lost answer adds one order":           testLostAnswer,
		"a failed list is not a failed change":   testFailedList,
		"a long paste is refused whole":          testLongPaste,
		"a stopped server is reported in view":   testStoppedServer,
		"a slow server gets one order":           testSlowServer,
		"a phone shows every part of a row":      testPhone,
		"focus moves to a neighbour":             testKeyboard,
		"a long list says what it leaves out":    testLongList,
	} {
		t.Run(name, func(t *testing.T) {
			page := browser.Timeout(2 * time.Minute).WithPanic(func(failure any) { t.Fatal(failure) }).MustPage()
			defer page.Close()
			v := &visit{Page: page.MustSetViewport(820, 490, 1, false), t: t, program: program, database: filepath.Join(t.TempDir(), "orders.db")}
			v.url, v.stop = startWebapp(t, program, v.database)
			test(t, v)
		})
	}
}

// openWith stores n orders, from "item 1" on, and opens the page.
func (v *visit) openWith(n int) {
	for i := range n {
		reply, err := http.Post(v.url+"/api/orders", "application/json", strings.NewReader(fmt.Sprintf(`{"item":"item %d"}`, i+1)))
		check(v.t, err)
		check(v.t, reply.Body.Close())
	}
	v.MustNavigate(v.url).MustWaitLoad()
}

// rows waits until the page lists n orders.
func (v *visit) rows(n int) rod.Elements {
	return v.MustWait(`n => document.querySelectorAll("#orders tr").length === n`, n).MustElements("#orders tr")
}

func (v *visit) add(item string) {
	v.MustElement("#item").MustInput(item)
	v.MustElement("#add").MustClick()
}

func (v *visit) typed() string { return v.MustElement("#item").MustProperty("value").String() }

func (v *visit) checkInView(e *rod.Element) {
	v.t.Helper()
	const inView = `() => {
		const r = this.getBoundingClientRect();
		return [[r.left + 5, r.top + 5], [r.right - 5, r.bottom - 5]].every(p => this.contains(document.elementFromPoint(...p)));
	}`
	if !e.MustEval(inView).Bool() {
		v.t.Errorf("%q is out of view", e.MustText())
	}
}

func (v *visit) screenshot(name string) {
	if *screenshots != "" {
		v.Mouse.MustMoveTo(0, 0)
		v.MustEval(`() => document.activeElement.blur()`)
		v.MustScreenshot(filepath.Join(*screenshots, name+".png"))
	}
}

func text(row *rod.Element, selector string) string { return row.MustElement(selector).MustText() }

func testOrders(t *testing.T, v *visit) {
	v.MustNavigate(v.url).MustElement("#empty").MustWaitVisible()
	const markup = `<b>"Tom" & 'Jerry'</b>; -- 雪`
	items := []string{"Ice axe", "Crampons", "Rope, 60 m", "Glacier glasses", markup}
	for i, item := range items {
		if item == markup {
			v.screenshot("webapp")
		}
		v.add(item)
		row := v.rows(i + 1).First()
		equal(t, text(row, ".open"), item)
		id, err := strconv.ParseInt(text(row, ".id"), 10, 64)
		check(t, err)
		equal(t, text(row, ".number"), strconv.FormatFloat(float64(id), 'f', -1, 64))
	}

	v.add("  ")
	v.MustElementR("#error", "1 to 200 characters")

	// Opening and deleting work only if the ID goes back to the server intact.
	newest := v.rows(len(items)).First()
	newest.MustElement(".open").MustClick()
	dialog := v.MustElement("dialog").MustWaitVisible()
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
	kept := text(v.rows(len(items)-1).First(), ".id")
	v.stop()

	restarted, _ := startWebapp(t, v.program, v.database)
	v.MustNavigate(restarted)
	first := v.rows(len(items) - 1).First()
	equal(t, text(first, ".id")+" "+text(first, ".open"), kept+" Glacier glasses")
}

func testDoubleClick(t *testing.T, v *visit) {
	v.openWith(3)
	v.rows(3).First().MustElement(".delete").MustClick()
	v.rows(2) // the next row is now under the pointer
	v.MustEval(`() => { const send = fetch; window.sent = 0; fetch = (...args) => (sent++, send(...args)) }`)
	check(t, v.Mouse.Click(proto.InputMouseButtonLeft, 2))
	equal(t, v.MustEval(`() => sent`).String(), "0")

	v.MustElement("#orders:not(.moved)")
	v.Mouse.MustClick(proto.InputMouseButtonLeft)
	equal(t, text(v.rows(1).First(), ".open"), "item 1")
}

// The page times the second tap, since a busy machine could delay the test's.
func testTwoTaps(t *testing.T, v *visit) {
	v.openWith(3)
	v.rows(3)
	sent := v.MustEval(`async () => {
		const send = fetch, tap = () => document.querySelector("#orders .delete").dispatchEvent(new PointerEvent("click", {detail: 1}));
		let deletes = 0;
		fetch = (url, request) => (deletes += request.method === "DELETE", send(url, request));
		tap();
		await new Promise(done => new MutationObserver(done).observe(document.querySelector("#orders"), {childList: true}));
		await new Promise(done => setTimeout(done, 500));
		tap();
		return deletes;
	}`)
	equal(t, sent.String(), "1")
	v.rows(2)
}

// openLosing opens the page through a proxy that loses the answers to requests for which lose is true.
func (v *visit) openLosing(lose func(*http.Request) bool) {
	target, err := url.Parse(v.url)
	check(v.t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	lossy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if lose(r) {
			w = httptest.NewRecorder()
		}
		proxy.ServeHTTP(w, r)
	}))
	v.t.Cleanup(lossy.Close)
	v.MustNavigate(lossy.URL).MustWaitLoad()
}

func testLostAnswer(t *testing.T, v *visit) {
	var losses atomic.Int32
	v.openLosing(func(r *http.Request) bool { return r.Method != http.MethodGet && losses.Add(-1) >= 0 })
	losses.Store(1)
	v.add("rope")
	v.rows(1)
	equal(t, v.MustElement("#error").MustText()+v.typed(), "")

	losses.Store(2)
	v.add("tent")
	v.MustElementR("#error", "^Could not tell whether “tent” was added")
	v.screenshot("lost")
	v.MustElement("#add").MustClick()
	v.rows(2)
	v.add("tent") // on purpose, this time
	rope := v.rows(3).Last()
	losses.Store(1)
	rope.MustElement(".delete").MustClick()
	v.rows(2)
	equal(t, v.MustElement("#error").MustText(), "")
}

func testFailedList(t *testing.T, v *visit) {
	var broken atomic.Bool
	v.openWith(2)
	v.openLosing(func(r *http.Request) bool { return r.Method == http.MethodGet && broken.Load() })
	first := v.rows(2).First()
	broken.Store(true)
	first.MustElement(".delete").MustClick()
	v.MustElementR("#error", "^Could not reload the list, though the order was deleted")
	equal(t, text(v.rows(1).First(), ".open"), "item 1")
	v.add("rope")
	v.MustElementR("#error", "^Could not reload the list, though the order was added")
}

func testLongPaste(t *testing.T, v *visit) {
	v.MustSetViewport(390, 700, 1, false)
	v.openWith(0)
	long := strings.Repeat("abc", 100)
	v.add(long)
	v.checkInView(v.MustElementR("#error", "1 to 200 characters, and has 300"))
	equal(t, v.typed(), long)
	v.screenshot("paste")
}

func testStoppedServer(t *testing.T, v *visit) {
	v.openWith(30)
	last := v.rows(30).Last()
	v.stop()
	failed := func(task string) {
		v.checkInView(v.MustElementR("#error", "^Could not "+task+": the server did not answer"))
	}
	last.MustElement(".open").MustClick()
	failed("open the order")
	last.MustElement(".delete").MustClick()
	failed("tell whether the order was deleted")
	v.screenshot("stopped")
	v.add("rope")
	failed("tell whether “rope” was added")
	equal(t, v.typed(), "rope")
}

func testSlowServer(t *testing.T, v *visit) {
	target, err := url.Parse(v.url)
	check(t, err)
	proxy, released := httputil.NewSingleHostReverseProxy(target), make(chan struct{})
	slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			<-released
		}
		proxy.ServeHTTP(w, r)
	}))
	defer slow.Close()
	release := sync.OnceFunc(func() { close(released) })
	defer release()

	field := v.MustNavigate(slow.URL).MustWaitLoad().MustElement("#item")
	field.MustInput("rope").MustType(input.Enter, input.Enter)
	field.MustInput("tent").MustType(input.Enter)
	equal(t, v.MustElement("#add").MustText(), "Adding…")
	v.screenshot("waiting")
	release()
	equal(t, text(v.rows(1).First(), ".open"), "rope")
	equal(t, v.typed(), "tent")

	field.MustType(input.Enter)
	equal(t, text(v.rows(2).First(), ".open"), "tent")
}

func testPhone(_ *testing.T, v *visit) {
	v.MustSetViewport(390, 700, 1, false)
	v.openWith(2)
	v.add(strings.Repeat("Averylongword", 5))
	for _, part := range v.rows(3).First().MustElements(".open, .id, .number, .delete") {
		v.checkInView(part)
	}
	v.screenshot("phone")
	v.rows(3).Last().MustElement(".open").MustClick()
	v.checkInView(v.MustElement("dialog").MustWaitVisible())
	v.screenshot("phone-dialog")
}

func testKeyboard(t *testing.T, v *visit) {
	v.openWith(3)
	for i, c := range []struct {
		row     int
		focused string
	}{{1, "item 1"}, {1, "item 3"}, {0, "Item"}} {
		v.rows(3 - i)[c.row].MustElement(".delete").MustType(input.Enter)
		v.rows(2 - i)
		equal(t, v.MustEval(`() => document.activeElement.ariaLabel ?? document.activeElement.textContent`).String(), c.focused)
	}
}

func testLongList(t *testing.T, v *visit) {
	v.openWith(100)
	v.rows(100)
	equal(t, v.MustElement("#more").MustText(), "")
	v.add("rope")
	v.checkInView(v.MustElementR("#more", "^Showing the newest 100 of 101 orders"))
	v.screenshot("long")
}
