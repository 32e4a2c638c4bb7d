//testwright:needs net/http

package standard

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

//testwright:sink
//testwright:stands-for net/http.RoundTripper
func makeUpstream(wholeDocument string) *upstream { return newUpstream(http.StatusOK, wholeDocument) }

//testwright:each status http.StatusInternalServerError (http\.Status(?:NoContent|BadRequest|Unauthorized|Forbidden|NotFound|Conflict|TooManyRequests|ServiceUnavailable))
func makeFailingUpstream(status int) *upstream { return newUpstream(status, `{"error":"failed"}`) }

//testwright:rare
//testwright:each status http.StatusOK http.StatusInternalServerError (http\.Status(?:Created|Accepted))
func makeAnyUpstream(status int, answer string) *upstream { return newUpstream(status, answer) }

func changeNextAnswer(server *upstream, wholeDocument string) {
	server.then(http.StatusOK, wholeDocument)
}

//testwright:each status http.StatusInternalServerError (http\.Status(?:Created|NoContent|NotFound))
func changeNextStatus(server *upstream, status int) { server.then(status, "{}") }

func getRequests(server *upstream) []string { return server.requests }

func makeClient(server *upstream) *http.Client { return &http.Client{Transport: server} }

// upstream stands in for a remote service. It gives its answers in turn, repeats the last, and
// lists the requests that it got. As a transport it needs no network.
type upstream struct {
	lock     sync.Mutex
	statuses []int
	bodies   []string
	requests []string
}

func (u *upstream) then(status int, body string) {
	u.statuses, u.bodies = append(u.statuses, status), append(u.bodies, body)
}

// url serves it on loopback until the test ends.
func (u *upstream) url(t testing.TB) string {
	server := httptest.NewServer(u)
	t.Cleanup(server.Close)
	return server.URL
}

func (u *upstream) address(t testing.TB) string { return strings.TrimPrefix(u.url(t), "http://") }

func (u *upstream) RoundTrip(request *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	u.ServeHTTP(recorder, request)
	response := recorder.Result()
	response.Request = request
	return response, nil
}

func (u *upstream) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var body []byte
	if request.Body != nil {
		body, _ = io.ReadAll(request.Body)
	}
	entry := strings.TrimSpace(fmt.Sprintf("%s %s %s", request.Method, request.URL.RequestURI(), body))
	for _, name := range []string{"Authorization", "X-Api-Key", "Idempotency-Key"} {
		if value := request.Header.Get(name); value != "" {
			entry += fmt.Sprintf(" (%s: %s)", name, value)
		}
	}
	u.lock.Lock()
	defer u.lock.Unlock()
	u.requests = append(u.requests, entry)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(u.statuses[0])
	io.WriteString(w, u.bodies[0])
	if len(u.statuses) > 1 {
		u.statuses, u.bodies = u.statuses[1:], u.bodies[1:]
	}
}

func newUpstream(status int, body string) *upstream {
	return &upstream{statuses: []int{status}, bodies: []string{body}}
}
