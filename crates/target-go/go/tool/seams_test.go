package main

import (
	"slices"
	"testing"
)

const withSeams = `
import (
	"encoding/json"
	"flag"
	"io"
	"net/http"
	"time"
)

type Event struct{ Name string }

type Client struct{ BaseURL string }

var now = time.Now

func (c Client) Ping() { http.Get(c.BaseURL) }

func Read(input io.Reader) (event Event) { json.NewDecoder(input).Decode(&event); return }

func Port(getenv func(string) string) string { return getenv("PORT") }

func Year() int { return now().Year() }

func Define(flags *flag.FlagSet) { flags.Bool("quiet", false, "") }

func Upgrade(w http.ResponseWriter) { w.(http.Hijacker).Hijack() }
`

func TestEachSeamGetsItsStandIn(t *testing.T) {
	catalog := catalogOf(t, CatalogRequest{Target: inPackage(t, withSeams), Private: true})
	for _, template := range []string{
		"$0.BaseURL = $1.url(t)",
		"newUpstream(http.StatusOK, `{\"Name\":\"name\"}`)",
		"jsonLines(t, $0, $1)",
		`func(name string) string { return map[string]string{"PORT": $0}[name] }`,
		"now = $1",
		"newHijacker($0)",
	} {
		if !slices.ContainsFunc(catalog.Functions, func(it *Function) bool { return it.Template == template }) {
			t.Errorf("no function has the template %s", template)
		}
	}
	if !slices.ContainsFunc(catalog.Dictionary.Examples, func(it Literal) bool { return it["Text"] == "--quiet" }) {
		t.Errorf("got the examples %v, want the flag among them", catalog.Dictionary.Examples)
	}
}
