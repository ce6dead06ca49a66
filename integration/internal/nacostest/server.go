// Package nacostest runs a stand-in for Nacos's config API on loopback. It behaves as
// the source of Nacos 2.2 to 3.0 reads, faults included.
package nacostest

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"
)

// Version is a release that differs from the others in how it behaves.
type Version int

// The releases.
const (
	V3   Version = iota // the admin API, with the old reads gone
	V232                // the first whose conditional write works over HTTP
	V231                // compares the stored MD5 with that of the new content
	V223                // ignores the MD5
)

// Config says how a Server behaves. The zero Config is 3.x on MySQL, open to all.
type Config struct {
	Version        Version
	Derby          bool          // the loser of two inserts is told that it won
	User, Password string        // the one account, if logins are required
	Console        bool          // it is the console port of 3.x, which has none of the API
	ReadOnly       bool          // the account may not write
	ClockShift     time.Duration // of the Date header
	Busy           int           // how many searches 3.x has no room for

	// BeforeWrite runs when a publish arrives, and BeforeInsert between its finding no
	// config and inserting one. Both may call the Server's methods.
	BeforeWrite, BeforeInsert func(Key)
}

// A Key names a config.
type Key struct{ Tenant, Group, DataID string }

// A Server is a stand-in for one Nacos.
type Server struct {
	Addr string // host:port
	URL  string // without the path /nacos

	mu      sync.Mutex
	config  Config
	configs map[Key]string
	cache   map[Key]string // what the ordinary read first saw, "" for nothing
	tokens  map[string]bool
	logins  int
}

// Start runs a server until the test ends.
func Start(tb testing.TB, config Config) *Server {
	s := &Server{config: config, configs: map[Key]string{}, cache: map[Key]string{}, tokens: map[string]bool{}}
	server := httptest.NewServer(s)
	tb.Cleanup(server.Close)
	s.Addr, s.URL = server.Listener.Addr().String(), server.URL
	return s
}

// Set changes how the server behaves, and keeps its configs and tokens.
func (s *Server) Set(config Config) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.config = config
}

// ExpireTokens ends every login.
func (s *Server) ExpireTokens() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.tokens)
}

// Logins counts the tokens that were issued.
func (s *Server) Logins() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.logins
}

// An exchange is one request and its reply.
type exchange struct {
	http.ResponseWriter
	*http.Request
	Config
	admin bool // on the API of 3.x
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	x := exchange{w, r, s.config, strings.HasPrefix(r.URL.Path, "/nacos/v3/")}
	w.Header().Set("Date", time.Now().Add(x.ClockShift).UTC().Format(http.TimeFormat))

	var handle func(exchange)
	switch r.Method + " " + r.URL.Path {
	case "POST /nacos/v1/auth/login", "POST /nacos/v3/auth/user/login":
		handle = s.login
	case "POST /nacos/v1/cs/configs", "POST /nacos/v3/admin/cs/config":
		handle = s.guard(s.publish)
	case "DELETE /nacos/v1/cs/configs", "DELETE /nacos/v3/admin/cs/config":
		handle = s.guard(s.delete)
	case "GET /nacos/v3/admin/cs/config":
		handle = s.guard(s.read)
	case "GET /nacos/v3/admin/cs/config/list":
		handle = s.guard(s.search)
	case "GET /nacos/v1/cs/configs":
		handle = s.guard(s.oldGet)
	}
	if x.Console && (x.User == "" || strings.HasSuffix(r.URL.Path, "/login")) {
		http.Error(w, "caused: No static resource "+r.URL.Path[1:]+".;", http.StatusInternalServerError)
		return
	}
	if handle == nil || x.admin && x.Version != V3 {
		x.errorPage(http.StatusNotFound, "No message available")
		return
	}
	handle(x)
}

func (s *Server) login(x exchange) {
	if x.User == "" || x.FormValue("username") != x.User || x.FormValue("password") != x.Password {
		status := http.StatusForbidden
		if x.Version == V3 {
			status = http.StatusInternalServerError
		}
		http.Error(x.ResponseWriter, "user not found!", status)
		return
	}
	token := "token-" + rand.Text()
	s.tokens[token] = true
	s.logins++
	x.send(http.StatusOK, object{"accessToken": token, "tokenTtl": 18000, "globalAdmin": false, "username": x.User})
}

func (s *Server) guard(handle func(exchange)) func(exchange) {
	return func(x exchange) {
		token, isBearer := strings.CutPrefix(x.Request.Header.Get("Authorization"), "Bearer ")
		switch {
		case x.User != "" && !isBearer:
			x.errorPage(http.StatusForbidden, "user not found!")
		case x.User != "" && !s.tokens[token]:
			x.errorPage(http.StatusForbidden, "token expired!")
		case x.ReadOnly && x.Method != http.MethodGet:
			x.errorPage(http.StatusForbidden, "authorization failed!")
		default:
			handle(x)
		}
	}
}

type object = map[string]any

func (x exchange) send(status int, body any) {
	x.ResponseWriter.Header().Set("Content-Type", "application/json")
	x.WriteHeader(status)
	_ = json.NewEncoder(x.ResponseWriter).Encode(body) // The client may have gone.
}

func (x exchange) succeed(result any) {
	if x.admin {
		result = object{"code": 0, "message": "success", "data": result}
	}
	x.send(http.StatusOK, result)
}

// fail answers as Nacos's own handlers do.
func (x exchange) fail(status, code int, message string) {
	if x.admin {
		x.send(status, object{"code": code, "message": http.StatusText(status), "data": message})
	} else {
		http.Error(x.ResponseWriter, "caused: "+message+";", status)
	}
}

// errorPage answers as the web framework does.
func (x exchange) errorPage(status int, message string) {
	x.send(status, object{"status": status, "error": http.StatusText(status), "message": message, "path": x.URL.Path})
}
