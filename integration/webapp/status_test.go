package webapp

import (
	"bufio"
	"io"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/proto"
)

const token = "0123456789+abcdef"

// startService serves two counters, one of which has the name, behind the token.
func startService(t *testing.T, name string) (url string) {
	program, store := build(t, "./cmd/firn"), "--store=sqlite:"+filepath.Join(t.TempDir(), "ids.db")
	check(t, exec.Command(program, store, "segments", "create", name).Run())
	check(t, exec.Command(program, store, "segments", "create", "invoices", "--daily", "6", "--zone", "UTC").Run())
	cmd := exec.Command(program, store, "serve", "--listen", "127.0.0.1:0")
	cmd.Env = append(cmd.Environ(), "FIRN_TOKEN="+token)
	stderr, err := cmd.StderrPipe()
	check(t, err)
	check(t, cmd.Start())
	t.Cleanup(func() {
		check(t, cmd.Process.Signal(syscall.SIGTERM))
		_, _ = io.Copy(io.Discard, stderr)
		check(t, cmd.Wait())
	})
	for log := bufio.NewScanner(stderr); log.Scan(); {
		if address := regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(log.Text()); address != "" {
			return "http://" + address
		}
	}
	t.Fatal("the service logged no address")
	return ""
}

func TestTheStatusPagesAskForTheTokenAndFitAPhone(t *testing.T) {
	browser, name := newBrowser(t), strings.Repeat("averylongname", 9)
	url := startService(t, name)
	v := &visit{Page: browser.Timeout(2 * time.Minute).WithPanic(func(failure any) { t.Fatal(failure) }).MustPage(), t: t}

	// Answer the browser's own prompt.
	check(t, proto.FetchEnable{HandleAuthRequests: true}.Call(v))
	go v.EachEvent(func(e *proto.FetchRequestPaused) {
		_ = proto.FetchContinueRequest{RequestID: e.RequestID}.Call(v)
	}, func(e *proto.FetchAuthRequired) {
		login := &proto.FetchAuthChallengeResponse{Response: proto.FetchAuthChallengeResponseResponseProvideCredentials, Password: token}
		_ = proto.FetchContinueWithAuth{RequestID: e.RequestID, AuthChallengeResponse: login}.Call(v)
	})()
	v.MustSetViewport(390, 700, 1, true).MustNavigate(url+"/cache").MustElementR("p", "^No counter has been used")
	v.screenshot("cache-empty")

	for _, counter := range []string{name, "invoices"} {
		v.MustEval(`url => fetch(url).then(reply => reply.text())`, "/v1/ids?token="+token+"&segment="+counter)
	}
	for _, page := range []string{"cache", "db"} {
		v.MustSetViewport(390, 700, 1, true).MustNavigate(url+"/"+page).MustElementR("td", name)
		equal(t, v.MustEval(`() => document.documentElement.scrollWidth`).String(), "390")
		v.screenshot(page + "-phone")
		v.MustSetViewport(820, 300, 1, false)
		v.screenshot(page)
	}
}
