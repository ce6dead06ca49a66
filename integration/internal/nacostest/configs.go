package nacostest

import (
	"crypto/md5"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Nacos's codes for errors.
const (
	codeDatabase = 10002
	codeInvalid  = 20002
	codeNotFound = 20004
	codeConflict = 20005
	codeServer   = 30000
)

// Put writes a config straight to the database, or deletes it if content is "".
func (s *Server) Put(key Key, content string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.configs[key] = content; content == "" {
		delete(s.configs, key)
	}
}

// Configs returns a copy of the database.
func (s *Server) Configs() map[Key]string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.configs)
}

func (x exchange) pattern() Key {
	if x.admin {
		return Key{x.FormValue("namespaceId"), x.FormValue("groupName"), x.FormValue("dataId")}
	}
	return Key{x.FormValue("tenant"), x.FormValue("group"), x.FormValue("dataId")}
}

var validKey = regexp.MustCompile(`^[\w-]{0,64} [\w.:-]{1,128} [\w.:-]{1,255}$`)

// key returns the config that a request names, or else refuses the request.
func (x exchange) key() (Key, bool) {
	k := x.pattern()
	valid := validKey.MatchString(k.Tenant + " " + k.Group + " " + k.DataID)
	if !valid {
		x.fail(http.StatusBadRequest, codeInvalid, "invalid dataId, group or tenant")
	}
	return k, valid
}

func checksum(content string) string { return fmt.Sprintf("%x", md5.Sum([]byte(content))) }

// pause lets other requests in between two of the server's statements.
func (s *Server) pause(hook func(Key), key Key) {
	s.mu.Unlock()
	defer s.mu.Lock()
	if hook != nil {
		hook(key)
	}
	time.Sleep(200 * time.Microsecond)
}

func (s *Server) publish(x exchange) {
	key, valid := x.key()
	if !valid {
		return
	}
	content, condition := x.FormValue("content"), x.Request.Header.Get("casMd5")
	if strings.TrimSpace(content) == "" {
		x.fail(http.StatusBadRequest, codeInvalid, "content is blank")
		return
	}
	if x.Version == V223 {
		condition = ""
	} else if x.Version == V231 && condition != "" {
		condition = checksum(content)
	}

	s.pause(x.BeforeWrite, key)
	switch old, exists := s.configs[key]; {
	case !exists:
		s.insert(x, key, content)
	case condition != "" && condition != checksum(old):
		x.fail(http.StatusInternalServerError, codeConflict, "Cas publish fail, server md5 may have changed.")
	default:
		s.configs[key] = content
		x.succeed(true)
	}
}

func (s *Server) insert(x exchange, key Key, content string) {
	s.pause(x.BeforeInsert, key)
	if _, lost := s.configs[key]; !lost {
		s.configs[key] = content
	} else if !x.Derby {
		x.fail(http.StatusInternalServerError, codeDatabase, "Duplicate entry for key 'uk_configinfo_datagrouptenant'")
		return
	}
	x.succeed(true)
}

func (s *Server) delete(x exchange) {
	if key, valid := x.key(); valid {
		delete(s.configs, key)
		x.succeed(true)
	}
}

// oldGet is three endpoints on one path, told apart by their parameters.
func (s *Server) oldGet(x exchange) {
	whole, search := x.FormValue("show") == "all", x.FormValue("search") == "blur"
	switch {
	case !whole && !search:
		s.readCache(x)
	case x.Version == V3:
		x.errorPage(http.StatusGone, "this API is deprecated")
	case whole:
		s.read(x)
	default:
		s.search(x)
	}
}

// readCache is as stale as a cache can be: it never changes its first answer.
func (s *Server) readCache(x exchange) {
	key, valid := x.key()
	if !valid {
		return
	}
	if _, cached := s.cache[key]; !cached {
		s.cache[key] = s.configs[key]
	}
	if s.cache[key] == "" {
		http.Error(x.ResponseWriter, "config data not exist", http.StatusNotFound)
		return
	}
	fmt.Fprint(x.ResponseWriter, s.cache[key])
}

func (s *Server) read(x exchange) {
	key, valid := x.key()
	switch content, exists := s.configs[key]; {
	case !valid:
	case exists:
		x.succeed(object{"dataId": key.DataID, "content": content, "md5": checksum(content)})
	case x.admin:
		x.fail(http.StatusNotFound, codeNotFound, "Config not exist, please publish Config first.")
	default: // A Java null is an empty body.
	}
}

func (s *Server) search(x exchange) {
	if x.admin && s.config.Busy > 0 {
		s.config.Busy--
		x.fail(http.StatusServiceUnavailable, codeServer, "server limit match.")
		return
	}
	number, _ := strconv.Atoi(x.FormValue("pageNo"))
	size, _ := strconv.Atoi(x.FormValue("pageSize"))
	if number < 1 || size < 1 {
		x.fail(http.StatusBadRequest, codeInvalid, "pageNo and pageSize must be positive")
		return
	}

	// The pattern goes to SQL's LIKE, with "*" for "%".
	p := x.pattern()
	like := regexp.MustCompile("^" + strings.NewReplacer(`\*`, ".*", "_", ".").Replace(regexp.QuoteMeta(p.Tenant+" "+p.Group+" "+p.DataID)) + "$")
	var keys []Key
	for k := range s.configs {
		if like.MatchString(k.Tenant + " " + k.Group + " " + k.DataID) {
			keys = append(keys, k)
		}
	}
	slices.SortFunc(keys, func(a, b Key) int { return strings.Compare(a.DataID, b.DataID) })
	items := []object{}
	for _, k := range keys[min((number-1)*size, len(keys)):min(number*size, len(keys))] {
		item := object{"dataId": k.DataID}
		if !x.admin {
			item["content"] = s.configs[k]
		}
		items = append(items, item)
	}
	x.succeed(object{"totalCount": len(keys), "pageNumber": number, "pagesAvailable": (len(keys) + size - 1) / size, "pageItems": items})
}
