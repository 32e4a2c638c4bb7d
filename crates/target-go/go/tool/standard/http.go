//testwright:needs net/http

package standard

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"sort"
	"strings"
	"testing"
)

func makeGetRequest(route string) *http.Request {
	return httptest.NewRequest(http.MethodGet, route, nil)
}

func makeRequest(method, route, body string) *http.Request {
	return httptest.NewRequest(method, route, strings.NewReader(body))
}

//testwright:rare
func makeJSONRequest(json string) *http.Request { return postRequest("application/json", json) }

//testwright:rare
func makeFormRequest(query string) *http.Request {
	return postRequest("application/x-www-form-urlencoded", query)
}

//testwright:rare
func makeUploadRequest(key, content string) *http.Request { return uploadRequest(key, content) }

func changeHeader(request *http.Request, headerName, value string) {
	request.Header.Set(headerName, value)
}

//testwright:rare
func changeAnyHeader(request *http.Request, key, value string) { request.Header.Set(key, value) }

func changeQuery(request *http.Request, query string) { request.URL.RawQuery = query }

func changePath(request *http.Request, route string) { request.URL.Path = route }

func changeCookie(request *http.Request, name, value string) {
	request.AddCookie(&http.Cookie{Name: name, Value: value})
}

func changeBasicAuth(request *http.Request, user, password string) {
	request.SetBasicAuth(user, password)
}

func makeConnectionState() *tls.ConnectionState { return &tls.ConnectionState{} }

func getURL(request *http.Request) string { return request.URL.String() }

//testwright:sink
//testwright:implementor
func makeRecorder() *httptest.ResponseRecorder { return httptest.NewRecorder() }

func getBody(recorder *httptest.ResponseRecorder) string { return recorder.Body.String() }

func getCode(recorder *httptest.ResponseRecorder) int { return recorder.Code }

func getHeader(recorder *httptest.ResponseRecorder) http.Header { return recorder.Header() }

func hintHasBody(recorder *httptest.ResponseRecorder) bool { return recorder.Body.Len() > 0 }

func makeHandler(body string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, body) })
}

func makeNotFoundHandler() http.Handler { return http.NotFoundHandler() }

func makeResponse(status int, body string) *http.Response {
	return &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}
}

func makeClient(status int, body string) *http.Client {
	return &http.Client{Transport: cannedTransport{status, body}}
}

func makeTransport(status int, body string) http.RoundTripper { return cannedTransport{status, body} }

func makeFileSystem(t testing.TB, content string) http.FileSystem {
	return http.Dir(filepath.Dir(tempFile(t, content)))
}

// cannedTransport answers every request alike, without a network.
type cannedTransport struct {
	status int
	body   string
}

func (c cannedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	body := io.NopCloser(strings.NewReader(c.body))
	return &http.Response{StatusCode: c.status, Header: http.Header{}, Body: body, Request: request}, nil
}

// postRequest gives a POST request with a body of this type.
func postRequest(contentType, body string) *http.Request {
	request := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body))
	request.Header.Set("Content-Type", contentType)
	return request
}

// uploadRequest gives a multipart request that has the content both as a value and as a file.
func uploadRequest(field, content string) *http.Request {
	part := "--part\r\nContent-Disposition: form-data; name=\"" + field + "\""
	rest := "\r\n\r\n" + content + "\r\n"
	body := part + rest + part + "; filename=\"file.txt\"" + rest + "--part--\r\n"
	return postRequest("multipart/form-data; boundary=part", body)
}

// reply is what a request got. Headers has those beyond the usual ones.
type reply struct {
	Status        int
	Body, Headers string
}

// send serves a request such as "GET /users" in process. Each header is "Name: value".
func send(router http.Handler, request, body string, headers ...string) reply {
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
	for name, values := range recorder.Header() {
		if !usualHeader.MatchString(name) {
			unusual = append(unusual, name+": "+strings.Join(values, ", "))
		}
	}
	sort.Strings(unusual)
	text, compact := recorder.Body.String(), new(bytes.Buffer)
	if json.Compact(compact, []byte(text)) == nil {
		text = compact.String()
	}
	return reply{recorder.Code, withoutTimesAndIDs(text), withoutTimesAndIDs(strings.Join(unusual, "\n"))}
}

var usualHeader = regexp.MustCompile(`^(Content-(Type|Length)|Date|Vary|X-Content-Type-Options|Access-Control-Allow-(Origin|Credentials))$`)

// withoutTimesAndIDs hides what differs from run to run.
func withoutTimesAndIDs(text string) string {
	return anyUUID.ReplaceAllString(anyTime.ReplaceAllString(strings.TrimSpace(text), "<time>"), "<uuid>")
}

var anyTime = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-][\d:]+)`)

var anyUUID = regexp.MustCompile(`[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}`)
