package nacos_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/assigner/nacosstore"
	"github.com/firnid/firn/integration/internal/kvtest"
	"github.com/firnid/firn/integration/internal/nacostest"
)

// front puts a gateway before a server. Once it is broken, it gives each request to
// the handler that it was broken with.
func front(t *testing.T, server http.Handler) (address string, breakWith func(http.HandlerFunc)) {
	var handler atomic.Pointer[http.HandlerFunc]
	breakWith = func(h http.HandlerFunc) { handler.Store(&h) }
	breakWith(server.ServeHTTP)
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*handler.Load())(w, r) }))
	t.Cleanup(gateway.Close)
	return gateway.URL, breakWith
}

func wantNoSecret(t *testing.T, text string) {
	t.Helper()
	if strings.Contains(text, "s3cret") || strings.Contains(text, "token-") {
		t.Errorf("a secret shows in %s", text)
	}
}

func TestAnExpiredTokenIsRenewedOnce(t *testing.T) {
	each(t, func(t *testing.T, config nacostest.Config) {
		server := nacostest.Start(t, config)
		store := open(t, server.URL, login)
		server.ExpireTokens()
		var running sync.WaitGroup
		running.Add(8)
		for worker := range 8 {
			go func() {
				defer running.Done()
				if err := store.Create(t.Context(), "a", assigner.Record{Worker: worker}); err != nil {
					t.Error(err)
				}
			}()
		}
		running.Wait()
		if logins, configs := server.Logins(), len(server.Configs()); logins != 2 || configs != 8 {
			t.Errorf("%d logins wrote %d configs; want 2 and 8", logins, configs)
		}
		wantNoSecret(t, fmt.Sprintf("%v %+v %#v", store, store, store))
	})
}

func TestARefusedAccountIsExplained(t *testing.T) {
	each(t, func(t *testing.T, config nacostest.Config) {
		config.ReadOnly = true
		server := nacostest.Start(t, config)
		for advice, opts := range map[string][]nacosstore.Option{
			"give an account with WithLogin":         nil,
			"check the user and the password":        {nacosstore.WithLogin(user, "s3cret")},
			"the password has white space around it": {nacosstore.WithLogin(user, password+"\r\n")},
			`let user "firn" read and write`:         {nacosstore.WithLogin(" firn\n", password)},
		} {
			_, err := nacosstore.New(t.Context(), server.URL, opts...)
			kvtest.WantError(t, err, advice)
			wantNoSecret(t, fmt.Sprint(err))
		}
	})
}

func TestAnErrorPageThatEchoesTheRequestLeaksNothing(t *testing.T) {
	address, breakWith := front(t, nacostest.Start(t, nacostest.Config{User: user, Password: password}))
	store := open(t, address, login)
	for _, status := range []int{http.StatusForbidden, http.StatusBadGateway} {
		breakWith(func(w http.ResponseWriter, r *http.Request) {
			form, _ := io.ReadAll(r.Body)
			http.Error(w, fmt.Sprint(r.Header.Get("Authorization"), string(form), r.URL), status)
		})
		_, err := store.Layout(t.Context(), "a")
		kvtest.WantError(t, err, fmt.Sprint("status ", status))
		wantNoSecret(t, fmt.Sprint(err))
	}
}

// Taken for "no record" or "written", any of these could grant a worker twice.
func TestAReplyThatIsNotNacossIsAnError(t *testing.T) {
	each(t, func(t *testing.T, config nacostest.Config) {
		server := nacostest.Start(t, config)
		for _, reply := range []struct {
			status int
			body   string
		}{
			{200, "<html>Welcome</html>"},
			{200, "{}"},
			{200, "false"},
			{200, `{"code":30000,"data":true}`},
			{200, strings.Repeat(" ", 9<<20)},
			{307, ""},
			{404, "not found"},
			{500, ""},
		} {
			address, breakWith := front(t, server)
			store := open(t, address, login)
			breakWith(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Location", server.URL+"/nacos/v1/cs/configs")
				w.WriteHeader(reply.status)
				fmt.Fprint(w, reply.body)
			})
			_, _, getErr := store.Get(t.Context(), "a", 7)
			_, listErr := store.List(t.Context(), "a")
			if pinErr := store.Pin(t.Context(), "a", "{}"); getErr == nil || listErr == nil || pinErr == nil {
				t.Errorf("on %d %.30q, Get returned %v, List %v and Pin %v", reply.status, reply.body, getErr, listErr, pinErr)
			}
		}
	})
}

func TestAMissingDateIsAnError(t *testing.T) {
	address, breakWith := front(t, nacostest.Start(t, nacostest.Config{Version: nacostest.V232}))
	store := open(t, address)
	breakWith(func(w http.ResponseWriter, _ *http.Request) { w.Header()["Date"] = nil })
	_, err := store.Now(t.Context())
	kvtest.WantError(t, err, "Date header")
}

func TestAddressesAndIDsAsPeopleTypeThem(t *testing.T) {
	server := nacostest.Start(t, nacostest.Config{})
	want := nacostest.Key{Tenant: "ids_EU-1", Group: "FIRN", DataID: "workers.a.layout"}
	for _, address := range []string{
		server.Addr, server.URL + "/", server.URL + "/nacos", server.Addr + "/nacos/", " " + server.URL + "\r\n", "HTTP://" + server.Addr,
	} {
		server.Put(want, address)
		store := open(t, address, nacosstore.WithNamespaceID(" ids_EU-1\n"))
		if got, err := store.Layout(t.Context(), "a"); got != address || err != nil {
			t.Errorf("through %q, the layout is %q, %v", address, got, err)
		}
	}
	_, err := nacosstore.New(t.Context(), server.URL+"/console")
	kvtest.WantError(t, err, "check the path")
}

func TestAWrongPortGetsAHint(t *testing.T) {
	// A gRPC server answers with an HTTP/2 frame.
	grpc := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			fmt.Fprint(conn, "\x00\x00\x12\x04\x00\x00\x00\x00\x00 \x00\x03\n")
			conn.Close()
		}
	}))
	defer grpc.Close()
	for _, address := range []string{
		nacostest.Start(t, nacostest.Config{Console: true}).URL,
		nacostest.Start(t, nacostest.Config{Console: true, User: user, Password: password}).URL,
		grpc.URL,
	} {
		_, err := nacosstore.New(t.Context(), address, login)
		kvtest.WantError(t, err, "not the console's or gRPC's")
	}
}

func TestFIPSOnlyModeIsAnErrorAndNoPanic(t *testing.T) {
	const mode = "fips140=only"
	if os.Getenv("GODEBUG") == mode {
		_, err := nacosstore.New(t.Context(), nacostest.Start(t, nacostest.Config{}).URL)
		kvtest.WantError(t, err, "needs MD5", "FIPS")
		return
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "GODEBUG="+mode)
	if out, err := child.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestTLSWorksThroughTheCallersClient(t *testing.T) {
	server := httptest.NewTLSServer(nacostest.Start(t, nacostest.Config{}))
	defer server.Close()
	client := server.Client()
	if open(t, server.URL, nacosstore.WithHTTPClient(client)); client.CheckRedirect != nil {
		t.Error("the caller's client was changed")
	}
}

func TestBadArgumentsAreRefusedBeforeAnyRequest(t *testing.T) {
	// This client fails before it dials, so no case can reach anything.
	offline := nacosstore.WithHTTPClient(&http.Client{Transport: &http.Transport{Proxy: func(r *http.Request) (*url.URL, error) {
		t.Errorf("a request went to %s", r.URL)
		return nil, io.EOF
	}}})
	addr := nacostest.Start(t, nacostest.Config{}).Addr
	for address, want := range map[string]string{
		"":                               "is not like",
		":1":                             "is not like",
		"nacos://" + addr:                "is not like",
		"firn:s3cret":                    "is not like",
		"firn:s3cret@" + addr:            "WithLogin",
		"http://firn:1/s3cret@" + addr:   "WithLogin",
		addr + "/nacos?password=s3cret":  "WithLogin",
		addr + "," + addr:                "several servers",
		addr + "/nacos/#/configurations": "no query",
	} {
		_, err := nacosstore.New(t.Context(), address, offline)
		kvtest.WantError(t, err, want)
		wantNoSecret(t, fmt.Sprint(err))
	}
	for _, c := range []struct {
		opt  nacosstore.Option
		want string
	}{
		{nil, "is nil"},
		{nacosstore.WithHTTPClient(nil), "is nil"},
		{nacosstore.WithLogin("", password), "both"},
		{nacosstore.WithLogin(user, ""), "both"},
		{nacosstore.WithNamespaceID(""), "namespace ID"},
		{nacosstore.WithNamespaceID("public"), "namespace ID"},
		{nacosstore.WithNamespaceID("a*"), "namespace ID"},
		{nacosstore.WithNamespaceID(strings.Repeat("a", 65)), "namespace ID"},
	} {
		_, err := nacosstore.New(t.Context(), addr, offline, c.opt)
		kvtest.WantError(t, err, c.want)
	}
}
