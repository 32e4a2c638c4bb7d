//testwright:needs net/http
//testwright:mentions err :?= (w|rw|res|resp|response|writer)\.Write\(

package standard

import (
	"io"
	"net/http"
	"net/http/httptest"
)

//testwright:rare
//testwright:sink
//testwright:stands-for net/http.ResponseWriter
func makeBrokenWriter() *brokenWriter { return newBrokenWriter() }

func getCodeSent(w *brokenWriter) int { return w.recorder.Code }

func getHeaderSent(w *brokenWriter) http.Header { return w.Header() }

// brokenWriter takes a status and headers, but its client has gone before the body.
type brokenWriter struct{ recorder *httptest.ResponseRecorder }

func (w *brokenWriter) Header() http.Header { return w.recorder.Header() }

func (w *brokenWriter) WriteHeader(status int) { w.recorder.WriteHeader(status) }

func (*brokenWriter) Write([]byte) (int, error) { return 0, io.ErrClosedPipe }

func newBrokenWriter() *brokenWriter { return &brokenWriter{httptest.NewRecorder()} }
