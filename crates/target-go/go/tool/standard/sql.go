//testwright:needs database/sql
//testwright:mentions \bsql\.DB\b

package standard

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"time"
)

//testwright:sink
func makeDatabase(t testing.TB) *fakeDatabase { return newFakeDatabase(t) }

func makeDB(database *fakeDatabase) *sql.DB { return database.DB }

//testwright:each verb COMMIT BEGIN \b(SELECT|INSERT|UPDATE|DELETE|CREATE)\s
func changeFailure(database *fakeDatabase, verb string) { database.failOn(verb) }

func changeNoMatch(database *fakeDatabase) { database.affectNoRows() }

func getStatements(database *fakeDatabase) []string { return database.statements }

// fakeDatabase is a driver that lists its statements. It understands none: a query gets the next rows
// that were added and have one width, and any other statement affects one row.
type fakeDatabase struct {
	DB         *sql.DB
	lock       sync.Mutex
	rows       [][]driver.Value
	failing    string
	affected   int64
	statements []string
}

func (f *fakeDatabase) addRow(values ...driver.Value) *fakeDatabase {
	f.rows = append(f.rows, values)
	return f
}

func (f *fakeDatabase) failOn(verb string) { f.failing = verb }

func (f *fakeDatabase) affectNoRows() { f.affected = 0 }

func (f *fakeDatabase) run(query string, args []driver.Value) error {
	entry := strings.Join(strings.Fields(query), " ")
	for _, arg := range args {
		if _, isTime := arg.(time.Time); isTime {
			arg = "<time>"
		}
		entry += fmt.Sprintf(" [%v]", arg)
	}
	f.lock.Lock()
	defer f.lock.Unlock()
	f.statements = append(f.statements, entry)
	if f.failing != "" && strings.HasPrefix(strings.ToUpper(entry), f.failing) {
		return errors.New("database failed")
	}
	return nil
}

func newFakeDatabase(t testing.TB) *fakeDatabase {
	fake := &fakeDatabase{affected: 1}
	fake.DB = sql.OpenDB(fakeDriver{db: fake})
	t.Cleanup(func() { fake.DB.Close() })
	return fake
}

// fakeDriver is also the connection, the transaction, the statement and the result.
type fakeDriver struct {
	db    *fakeDatabase
	query string
}

func (d fakeDriver) Connect(context.Context) (driver.Conn, error) { return d, nil }

func (d fakeDriver) Open(string) (driver.Conn, error) { return d, nil }

func (d fakeDriver) Driver() driver.Driver { return d }

func (d fakeDriver) Prepare(query string) (driver.Stmt, error) { return fakeDriver{d.db, query}, nil }

func (d fakeDriver) Begin() (driver.Tx, error) { return d, d.db.run("BEGIN", nil) }

func (d fakeDriver) Commit() error { return d.db.run("COMMIT", nil) }

func (d fakeDriver) Rollback() error { return d.db.run("ROLLBACK", nil) }

func (d fakeDriver) Close() error { return nil }

func (d fakeDriver) NumInput() int { return -1 }

func (d fakeDriver) LastInsertId() (int64, error) { return 7, nil }

func (d fakeDriver) RowsAffected() (int64, error) { return d.db.affected, nil }

func (d fakeDriver) Exec(args []driver.Value) (driver.Result, error) {
	return d, d.db.run(d.query, args)
}

func (d fakeDriver) Query(args []driver.Value) (driver.Rows, error) {
	err, found := d.db.run(d.query, args), &fakeRows{}
	d.db.lock.Lock()
	defer d.db.lock.Unlock()
	for len(d.db.rows) > 0 && (found.rows == nil || len(d.db.rows[0]) == found.width) {
		found.rows, found.width = append(found.rows, d.db.rows[0]), len(d.db.rows[0])
		d.db.rows = d.db.rows[1:]
	}
	return found, err
}

type fakeRows struct {
	rows  [][]driver.Value
	width int
}

func (r *fakeRows) Columns() []string { return make([]string, r.width) }

func (r *fakeRows) Close() error { return nil }

func (r *fakeRows) Next(row []driver.Value) error {
	if len(r.rows) == 0 {
		return io.EOF
	}
	copy(row, r.rows[0])
	r.rows = r.rows[1:]
	return nil
}
