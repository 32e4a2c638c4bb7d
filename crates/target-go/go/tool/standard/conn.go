//testwright:mentions net\.(Conn\b|Dial)|http\.Hijacker

package standard

import (
	"bytes"
	"io"
	"net"
	"testing"
	"time"
)

//testwright:sink
//testwright:stands-for net.Conn
func makeConn(input []byte) *fakeConn { return newFakeConn(input) }

func getWritten(conn *fakeConn) []byte { return conn.written }

func getClosed(conn *fakeConn) bool { return conn.closed }

//testwright:sink
func makePeer(t testing.TB, answer string) *tcpPeer { return newTCPPeer(t, answer) }

func getReceived(peer *tcpPeer) string { return peer.received() }

// fakeConn is a connection whose other end sends the input, and then no more.
type fakeConn struct {
	input   io.Reader
	written []byte
	closed  bool
}

func (c *fakeConn) Read(data []byte) (int, error) { return c.input.Read(data) }

func (c *fakeConn) Write(data []byte) (int, error) {
	c.written = append(c.written, data...)
	return len(data), nil
}

func (c *fakeConn) Close() error {
	c.closed = true
	return nil
}

func (*fakeConn) LocalAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 1} }

func (*fakeConn) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 2} }

func (*fakeConn) SetDeadline(time.Time) error { return nil }

func (*fakeConn) SetReadDeadline(time.Time) error { return nil }

func (*fakeConn) SetWriteDeadline(time.Time) error { return nil }

func newFakeConn(input []byte) *fakeConn { return &fakeConn{input: bytes.NewReader(input)} }

// tcpPeer listens on loopback, and sends one answer to each client.
type tcpPeer struct {
	address string
	inputs  chan string
}

// received gives what a client has sent, once that has hung up.
func (p *tcpPeer) received() string {
	select {
	case input := <-p.inputs:
		return input
	case <-time.After(10 * time.Second):
		return "no client has hung up"
	}
}

func (p *tcpPeer) serve(conn *net.TCPConn, answer string) {
	defer conn.Close()
	io.WriteString(conn, answer)
	conn.CloseWrite()
	input, _ := io.ReadAll(conn)
	p.inputs <- string(input)
}

func newTCPPeer(t testing.TB, answer string) *tcpPeer {
	t.Helper()
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	peer := &tcpPeer{listener.Addr().String(), make(chan string, 16)}
	go func() {
		for conn, err := listener.AcceptTCP(); err == nil; conn, err = listener.AcceptTCP() {
			go peer.serve(conn, answer)
		}
	}()
	return peer
}
