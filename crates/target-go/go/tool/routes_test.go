package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
)

// The routers here have the methods of gin, chi and gorilla.
const routers = `
import "net/http"

type Router struct{ http.Handler }
type Route struct{}

func (r *Router) Group(string) *Router { return r }
func (r *Router) Route(string, func(*Router)) {}
func (r *Router) Mount(string, http.Handler) {}
func (r *Router) GET(string, ...http.HandlerFunc) {}
func (r *Router) Post(string, http.HandlerFunc) {}
func (r *Router) HandleFunc(string, http.HandlerFunc) *Route { return nil }
func (r *Route) Methods(...string) {}

func bind(*http.Request, any) {}
func show(_ http.ResponseWriter, r *http.Request) { r.URL.Query().Get("page") }
func guard(_ http.ResponseWriter, r *http.Request) { r.Header.Get("X-Key") }
func add(_ http.ResponseWriter, r *http.Request) {
	var user struct {
		Name string ` + "`json:\"name\"`" + `
		Age  *uint
	}
	bind(r, &user)
}

func New() *Router {
	r := &Router{}
	v1 := r.Group("/v1")
	users(v1.Group("/users"))
	r.Route("/teams", func(r *Router) { r.Post("/", add) })
	r.Mount("/admin", admin())
	return r
}

func users(group *Router) { group.GET("/:id", guard, show) }

func admin() http.Handler {
	r := &Router{}
	r.HandleFunc("/keys", show).Methods("DELETE")
	return r
}
`

func TestRoutesAreFoundWithTheirPrefixesAndWhatTheyRead(t *testing.T) {
	var got []string
	for _, route := range catalogOf(t, CatalogRequest{Target: inPackage(t, routers)}).Routes.Routes {
		body, _ := json.Marshal(route.Body)
		got = append(got, fmt.Sprint(route.Method, " ", route.Path, " ", route.Query, route.Headers, " ", string(body)))
	}
	want := []string{
		`POST /teams/ [] [] {"Object":[["name","Text"],["Age",{"Optional":"Unsigned"}]]}`,
		`GET /v1/users/:id [page] [X-Key] null`,
		`DELETE /admin/keys [page] [] null`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
