package nacosstore

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/firnid/firn/internal/await"
)

const group = "FIRN"

// An api is how one generation of Nacos spells its endpoints. Each of these reads the
// database; the ordinary ones answer from a cache that lags.
type api struct {
	config, list, login string // paths
	group, tenant       string // parameters
	enveloped           bool   // results come as {"code": 0, "data": RESULT}
}

var (
	nacos2 = &api{"v1/cs/configs", "v1/cs/configs", "v1/auth/login", "group", "tenant", false}
	nacos3 = &api{"v3/admin/cs/config", "v3/admin/cs/config/list", "v3/auth/user/login", "groupName", "namespaceId", true}
)

// about returns a request about the configs with a data ID.
func (c *client) about(method, id string, params url.Values) request {
	return request{method: method, subject: id, route: func(a *api) (string, url.Values) {
		all := url.Values{"dataId": {id}, a.group: {group}, a.tenant: {c.tenant}}
		maps.Copy(all, params)
		if all.Has("search") {
			return a.list, all
		}
		return a.config, all
	}}
}

// fetch asks for a config, and fails unless the reply is one or says there is none.
func (c *client) fetch(ctx context.Context, id string) (reply, error) {
	r, err := c.do(ctx, c.about(http.MethodGet, id, url.Values{"show": {"all"}}))
	if err == nil && r.status != http.StatusOK && !r.noConfig() {
		err = r.unexpected()
	}
	return r, err
}

func (c *client) read(ctx context.Context, id string) (content string, found bool, err error) {
	r, err := c.fetch(ctx, id)
	if err != nil || r.noConfig() {
		return "", false, err
	}
	config, ok := result[struct{ Content *string }](r)
	if !ok || config.Content == nil {
		return "", false, r.unexpected()
	}
	return *config.Content, true, nil
}

// publish writes a config if it is missing or its content has the MD5.
func (c *client) publish(ctx context.Context, id, content, md5 string) (bool, error) {
	req := c.about(http.MethodPost, id, url.Values{"content": {content}})
	req.md5 = md5
	r, err := c.do(ctx, req)
	if err != nil || r.status == http.StatusInternalServerError && bytes.Contains(r.body, []byte("Cas publish fail")) {
		return false, err
	}
	if published, ok := result[bool](r); !ok || !published {
		return false, r.unexpected()
	}
	return true, nil
}

// search returns the data IDs that match a pattern, some perhaps twice.
func (c *client) search(ctx context.Context, pattern string) (ids []string, _ error) {
	for number, refusals := 1, 0; ; {
		params := url.Values{"search": {"blur"}, "pageNo": {strconv.Itoa(number)}, "pageSize": {"500"}}
		r, err := c.do(ctx, c.about(http.MethodGet, pattern, params))
		if err != nil {
			return nil, err
		}
		// 3.x queues only four searches, and a fleet that starts together makes more.
		if r.status == http.StatusServiceUnavailable && refusals < 20 {
			refusals++
			_ = await.Sleep(ctx, rand.N(200*time.Millisecond)) // The next request fails if ctx has ended.
			continue
		}
		page, ok := result[struct {
			PagesAvailable *int
			PageItems      []struct{ DataID string }
		}](r)
		if !ok || page.PagesAvailable == nil {
			return nil, r.unexpected()
		}
		for _, item := range page.PageItems {
			ids = append(ids, item.DataID)
		}
		if number++; number > *page.PagesAvailable {
			return ids, nil
		}
	}
}

// result decodes a reply that reports success.
func result[T any](r reply) (_ T, ok bool) {
	var envelope struct {
		Code int
		Data T
	}
	var err error
	if r.api.enveloped {
		err = json.Unmarshal(r.body, &envelope)
	} else {
		err = json.Unmarshal(r.body, &envelope.Data)
	}
	return envelope.Data, r.status == http.StatusOK && err == nil && envelope.Code == 0
}

// noConfig reports whether Nacos itself says that the config does not exist.
func (r reply) noConfig() bool {
	if !r.api.enveloped {
		return r.status == http.StatusOK && (len(r.body) == 0 || string(r.body) == "null")
	}
	const resourceNotFound = 20004
	var envelope struct{ Code int }
	return r.status == http.StatusNotFound && json.Unmarshal(r.body, &envelope) == nil && envelope.Code == resourceNotFound
}
