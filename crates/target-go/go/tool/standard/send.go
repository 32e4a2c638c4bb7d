//testwright:needs net/http

package standard

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"regexp"
	"sort"
	"strings"
	"testing"
)

// reply is what a request got. Headers has those beyond the usual ones.
type reply struct {
	Status        int
	Body, Headers string
}

func (r reply) wantStatus(t testing.TB, want int) {
	t.Helper()
	if r.Status != want {
		t.Fatalf("got status %d, want %d; body: %s", r.Status, want, r.Body)
	}
}

func (r reply) wantBody(t testing.TB, want string) {
	t.Helper()
	if r.Body != want {
		t.Errorf("got body %q, want %q", r.Body, want)
	}
}

func (r reply) wantHeaders(t testing.TB, want string) {
	t.Helper()
	if r.Headers != want {
		t.Errorf("got headers %q, want %q", r.Headers, want)
	}
}

// send serves a request such as "GET /users" in process. Each header is "Name: value".
// In a request, <uuid> stands for the id that the latest POST was answered with.
func send(router http.Handler, request, body string, headers ...string) reply {
	request, body = strings.ReplaceAll(request, "<uuid>", latestID), strings.ReplaceAll(body, "<uuid>", latestID)
	line := strings.SplitN(request, " ", 2)
	sent := httptest.NewRequest(line[0], line[1], strings.NewReader(body))
	if body != "" {
		sent.Header.Set("Content-Type", "application/json")
	}
	for _, header := range headers {
		parts := strings.SplitN(header, ": ", 2)
		sent.Header.Set(parts[0], parts[1])
	}
	recorder := httptest.NewRecorder()
	router.ServeHTTP(recorder, sent)

	var unusual []string
	for name, values := range recorder.Result().Header {
		if header := name + ": " + strings.Join(values, ", "); !usualHeader.MatchString(header) {
			unusual = append(unusual, header)
		}
	}
	sort.Strings(unusual)
	text, compact := recorder.Body.String(), new(bytes.Buffer)
	if json.Compact(compact, []byte(text)) == nil {
		text = compact.String()
	}
	if id := anyUUID.FindString(text); id != "" && sent.Method == http.MethodPost {
		latestID = id
	}
	return reply{recorder.Code, withoutVarying(text), withoutVarying(strings.Join(unusual, "\n"))}
}

var latestID = "00000000-0000-4000-8000-000000000000"

var usualHeader = regexp.MustCompile(`^(Content-Length|Date|Vary|X-Content-Type-Options|[\w-]*Request-Id|` +
	`Access-Control-Allow-(Origin|Credentials)):`)

// withoutVarying hides the times, ids and ports that differ from run to run.
func withoutVarying(text string) string {
	text = anyTime.ReplaceAllString(strings.TrimSpace(text), "<time>")
	return anyPort.ReplaceAllString(anyUUID.ReplaceAllString(text, "<uuid>"), "127.0.0.1:<port>")
}

var anyTime = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-][\d:]+)`)

var anyUUID = regexp.MustCompile(`[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}`)

var anyPort = regexp.MustCompile(`127\.0\.0\.1:\d{5}`)
