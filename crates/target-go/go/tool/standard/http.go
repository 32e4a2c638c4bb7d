//testwright:needs net/http

package standard

import (
	"crypto/tls"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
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

func makeFileSystem(t testing.TB, content string) http.FileSystem {
	return http.Dir(filepath.Dir(tempFile(t, content)))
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
