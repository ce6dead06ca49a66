// Package sessions stands in for a session store.
package sessions

type Session struct{ Values map[any]any }

func (*Session) Set(key, value any) {}
