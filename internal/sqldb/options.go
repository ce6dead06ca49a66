package sqldb

// Options is what a user can say about the table of leases or counters.
type Options struct {
	Table     Table   // empty for the default
	Dialect   Dialect // empty to ask the server
	MustExist bool
}

// SetTable checks and sets the table's name.
func (o *Options) SetTable(name string) (err error) {
	o.Table, err = parseTable(name)
	return err
}

// SetDialect checks and sets the dialect.
func (o *Options) SetDialect(name string) (err error) {
	o.Dialect, err = ParseDialect(name)
	return err
}
