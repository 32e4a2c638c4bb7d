//testwright:mentions http\.Hijacker

package standard

import (
	"bufio"
	"net"
	"net/http/httptest"
)

//testwright:sink
//testwright:stands-for net/http.ResponseWriter
func makeHijacker(input []byte) *hijacker { return newHijacker(input) }

func getStatus(w *hijacker) int { return w.Code }

func getSent(w *hijacker) []byte { return w.conn.written }

// hijacker is a recorder that hands over a connection, on which the client sends the input.
type hijacker struct {
	httptest.ResponseRecorder
	conn *fakeConn
}

func (h *hijacker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	return h.conn, bufio.NewReadWriter(bufio.NewReader(h.conn), bufio.NewWriter(h.conn)), nil
}

func newHijacker(input []byte) *hijacker {
	return &hijacker{*httptest.NewRecorder(), newFakeConn(input)}
}
