package service

import (
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

const (
	// maxRefusing is how many refused connections may wait for their client to read the 503.
	maxRefusing = 32

	tooManyConnections = "HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\nContent-Length: 0\r\nRetry-After: 1\r\n" +
		"Firn-Error: too many connections\r\n\r\n"
)

// A limitedListener refuses connections past a limit, so that clients cannot take the
// file descriptors that renewals need.
type limitedListener struct {
	net.Listener
	limit    int64
	open     atomic.Int64
	refusing chan struct{}
}

func limitConnections(l net.Listener, limit int) *limitedListener {
	// Half of the descriptors stay free for the store and for refusals.
	files := int64(maxOpenFiles() / 2)
	return &limitedListener{Listener: l, limit: min(int64(limit), files), refusing: make(chan struct{}, min(maxRefusing, files/4))}
}

func (l *limitedListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		if l.open.Load() < l.limit {
			l.open.Add(1)
			return conn, nil
		}
		l.refuse(conn)
	}
}

// refuse answers only once the request has begun, or Go's client takes the answer for a stray
// one. It then reads the rest, because closing on unread bytes resets the connection.
// When too many are waiting, it answers at once.
func (l *limitedListener) refuse(conn net.Conn) {
	const wait = 250 * time.Millisecond
	answer := func() {
		_ = conn.SetDeadline(time.Now().Add(wait))
		_, _ = io.WriteString(conn, tooManyConnections)
	}
	select {
	case l.refusing <- struct{}{}:
		go func() {
			_ = conn.SetDeadline(time.Now().Add(wait))
			_, _ = io.CopyN(io.Discard, conn, 1)
			answer()
			_, _ = io.CopyN(io.Discard, conn, maxHeader+maxForm)
			conn.Close()
			<-l.refusing
		}()
	default:
		answer()
		conn.Close()
	}
}

// track is the server's ConnState hook.
func (l *limitedListener) track(_ net.Conn, state http.ConnState) {
	if state == http.StateClosed {
		l.open.Add(-1)
	}
}

func (l *limitedListener) nearlyFull() bool { return l.open.Load() > l.limit-l.limit/4 }
