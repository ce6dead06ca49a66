package gormid

// A selection is what Select, Omit and the fields' permissions let a Create write.
type selection struct {
	named      map[string]bool
	restricted bool
}

func (c *call) selection() (s selection) {
	plain := len(c.stmt.Selects)+len(c.stmt.Omits) == 0 && (c.model.key == nil || c.model.key.Creatable)
	for _, col := range c.model.filled {
		plain = plain && col.Creatable
	}
	if !plain {
		s.named, s.restricted = c.stmt.SelectAndOmitColumns(true, false)
	}
	return s
}

// omits reports whether name was ruled out, rather than just left out of a Select.
func (s selection) omits(name string) bool {
	selected, named := s.named[name]
	return named && !selected
}

func (s selection) includes(name string) bool {
	selected, named := s.named[name]
	return selected || !named && !s.restricted
}
