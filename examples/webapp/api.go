package main

import (
	"cmp"
	"crypto/rand"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/firnid/firn/sqltype"
)

type order struct {
	ID        sqltype.ID `json:"id"`
	Item      string     `json:"item"`
	CreatedAt time.Time  `json:"created_at"`

	// Request is the client's Idempotency-Key, so that a repeated request adds no second order.
	Request string `json:"-" gorm:"uniqueIndex"`
}

const (
	maxItem   = 200 // characters
	maxBody   = 16 << 10
	maxListed = 100
)

var errBadOrder = errors.New("bad order")

//go:embed index.html app.js style.css
var page embed.FS

func routes(db *gorm.DB) http.Handler {
	orders := api{db}
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(page))
	mux.Handle("GET /api/orders", respond(http.StatusOK, orders.list))
	mux.Handle("POST /api/orders", respond(http.StatusCreated, orders.create))
	mux.Handle("GET /api/orders/{id}", respond(http.StatusOK, orders.get))
	mux.Handle("DELETE /api/orders/{id}", respond(http.StatusOK, orders.delete))
	return protect(http.MaxBytesHandler(mux, maxBody))
}

type api struct{ db *gorm.DB }

type listing struct {
	Orders []order `json:"orders"` // the newest, first
	Total  int64   `json:"total"`
}

func (a api) list(r *http.Request) (l listing, err error) {
	if l.Total, err = gorm.G[order](a.db).Count(r.Context(), "*"); err != nil {
		return l, err
	}
	l.Orders, err = gorm.G[order](a.db).Order("id DESC").Limit(maxListed).Find(r.Context())
	return l, err
}

func (a api) create(r *http.Request) (order, error) {
	var input struct{ Item string } // a client does not choose the ID
	body, err := io.ReadAll(r.Body)
	if err == nil {
		err = json.Unmarshal(body, &input)
	}
	if err != nil {
		return order{}, fmt.Errorf("%w: %w", errBadOrder, err)
	}
	o := order{Item: strings.TrimSpace(input.Item), Request: cmp.Or(r.Header.Get("Idempotency-Key"), rand.Text())}
	if n := utf8.RuneCountInString(o.Item); n == 0 || n > maxItem {
		return order{}, fmt.Errorf("%w: the item needs 1 to %d characters, and has %d", errBadOrder, maxItem, n)
	}
	if err := gorm.G[order](a.db, clause.OnConflict{DoNothing: true}).Create(r.Context(), &o); err != nil {
		return order{}, err
	}
	return gorm.G[order](a.db).Where("request = ?", o.Request).Take(r.Context())
}

func (a api) get(r *http.Request) (order, error) {
	id, err := sqltype.Parse(r.PathValue("id"))
	if err != nil {
		return order{}, err
	}
	return gorm.G[order](a.db).Where("id = ?", id).Take(r.Context())
}

func (a api) delete(r *http.Request) (order, error) {
	o, err := a.get(r)
	if err == nil {
		_, err = gorm.G[order](a.db).Where("id = ?", o.ID).Delete(r.Context())
	}
	return o, err
}

// respond sends what handle returns as JSON.
func respond[T any](success int, handle func(*http.Request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch result, err := handle(r); {
		case err == nil:
			send(w, success, result)
		case errors.Is(err, sqltype.ErrInvalid), errors.Is(err, errBadOrder):
			send(w, http.StatusBadRequest, problem{err.Error()})
		case errors.Is(err, gorm.ErrRecordNotFound):
			send(w, http.StatusNotFound, problem{"no such order"})
		default:
			log.Print(err)
			send(w, http.StatusInternalServerError, problem{"internal error"})
		}
	}
}

type problem struct {
	Error string `json:"error"`
}

func send(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // it fails only if the client has gone
}

// protect keeps other sites out, since the API has no login: a page elsewhere
// can send requests to loopback, or point its own host name there.
func protect(next http.Handler) http.Handler {
	next = http.NewCrossOriginProtection().Handler(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if host := (&url.URL{Host: r.Host}).Hostname(); host != "127.0.0.1" && host != "localhost" {
			send(w, http.StatusForbidden, problem{"open this page as 127.0.0.1 or localhost"})
			return
		}
		w.Header().Set("Content-Security-Policy", "default-src 'self'; img-src data:; frame-ancestors 'none'")
		next.ServeHTTP(w, r)
	})
}
