package main

// This file finds what a handler reads from its request: the body, the query and the headers.

import (
	"cmp"
	"go/ast"
	"go/types"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

const (
	// handlerDepth is how far the calls of a handler are followed.
	handlerDepth = 3
	mostMembers  = 12
)

var (
	namesBodyDecoder = regexp.MustCompile(`(?i)bind|decode|unmarshal|^(read|parse)`)
	readsQuery       = regexp.MustCompile(`^(\(net/url\.Values\)\.(Get|Has)|.*\.(Default|Get)?Query(Param|Array)?|.*\.(Post)?FormValue)$`)
	readsHeader      = regexp.MustCompile(`^(\(net/http\.Header\)\.(Get|Values)|.*\.GetHeader)$`)
)

var impliedHeaders = map[string]string{
	"(*net/http.Request).BasicAuth": "Authorization",
	"(*net/http.Request).UserAgent": "User-Agent",
	"(*net/http.Request).Referer":   "Referer",
	"(*net/http.Request).Cookie":    "Cookie",
	"(*net/http.Request).Cookies":   "Cookie",
}

type needs struct {
	// handler is the innermost function of the subject that the route names.
	handler                 *types.Func
	body                    any
	query, headers, methods []string
}

func (b *builder) needsOf(handlers []ast.Expr) (n needs) {
	seen := map[*types.Func]bool{}
	var visit func(code ast.Node, depth int)
	visit = func(code ast.Node, depth int) {
		ast.Inspect(code, func(node ast.Node) bool {
			n.note(b, node)
			// A helper that many handlers share says little about the methods of one.
			if method := b.methodIn(node); method != "" && depth >= handlerDepth-1 {
				n.methods = append(n.methods, method)
			}
			name, _ := node.(*ast.Ident)
			if function, isFunction := b.info.Uses[name].(*types.Func); isFunction && b.effects.bodies[function.Origin()] != nil {
				if depth == handlerDepth {
					n.handler = function.Origin()
				}
				if depth > 0 && !seen[function] {
					seen[function] = true
					visit(b.effects.bodies[function.Origin()].Body, depth-1)
				}
			}
			return true
		})
	}
	for _, handler := range handlers {
		if _, isClosure := handler.(*ast.FuncLit); isClosure {
			visit(handler, handlerDepth-1)
		} else {
			visit(handler, handlerDepth)
		}
	}
	return n
}

func (n *needs) note(b *builder, node ast.Node) {
	add := func(list *[]string, text string) {
		if text != "" && !strings.ContainsAny(text, " :\r\n") && !slices.Contains(*list, text) {
			*list = append(*list, text)
		}
	}
	switch node := node.(type) {
	case *ast.CallExpr:
		callee := b.callee(node)
		switch {
		case callee == nil:
		case len(node.Args) > 0 && readsQuery.MatchString(callee.FullName()):
			add(&n.query, b.textOf(node.Args[0]))
		case len(node.Args) > 0 && readsHeader.MatchString(callee.FullName()):
			add(&n.headers, b.textOf(node.Args[0]))
		case impliedHeaders[callee.FullName()] != "":
			add(&n.headers, impliedHeaders[callee.FullName()])
		case namesBodyDecoder.MatchString(callee.Name()) && (n.body == nil || n.body == "Raw"):
			for _, argument := range node.Args {
				if ty := b.info.TypeOf(argument); ty != nil && isPointer(ty) && b.isNear(ty) && !isAny(ty.Underlying().(*types.Pointer).Elem()) {
					n.body = cmp.Or(documentOf(ty.Underlying().(*types.Pointer).Elem(), deepestDocument), n.body)
				}
			}
		}
	case *ast.SelectorExpr:
		if field, isField := b.info.Uses[node.Sel].(*types.Var); isField && field.Name() == "Body" && pathOf(field) == "net/http" {
			n.body = cmp.Or(n.body, "Raw")
		}
	case *ast.RangeStmt:
		if ty := b.info.TypeOf(node.X); ty != nil && ty.String() == "net/url.Values" {
			add(&n.query, "name")
		}
	}
}

func (b *builder) methodIn(node ast.Node) string {
	if expression, isExpression := node.(ast.Expr); isExpression && slices.Contains(httpMethods, b.textOf(expression)) {
		return b.textOf(expression)
	}
	return ""
}

// addMethodsOfMiddleware gives one route the HEAD and OPTIONS that the subject compares with, and no route has.
func (b *builder) addMethodsOfMiddleware() {
	plain := slices.IndexFunc(b.Routes.Routes, func(route *Route) bool { return route.Method == "GET" })
	b.inspect(func(node ast.Node) bool {
		comparison, isComparison := node.(*ast.BinaryExpr)
		if !isComparison || plain < 0 {
			return true
		}
		route := *b.Routes.Routes[plain]
		route.Method = b.methodIn(comparison.Y)
		if slices.Contains([]string{"HEAD", "OPTIONS"}, route.Method) &&
			!slices.ContainsFunc(b.Routes.Routes, func(known *Route) bool { return known.Method == route.Method }) {
			b.Routes.Routes = append(b.Routes.Routes, &route)
		}
		return true
	})
}

// likelyMethods are those for a route that takes any.
func (n needs) likelyMethods() []string {
	methods := append([]string{"GET"}, n.methods...)
	if n.body != nil {
		methods = append(methods, "POST")
	}
	slices.Sort(methods)
	return slices.Compact(methods)
}

// shareHeaders gives all routes the headers that no handler reads, since middleware then does.
func (b *builder) shareHeaders() {
	var all needs
	b.inspect(func(node ast.Node) bool {
		all.note(b, node)
		return true
	})
	if slices.ContainsFunc(b.listing.Imports, func(it string) bool { return b.isSibling(it) && slices.Contains(b.listings[it].Imports, "net/http") }) {
		all.headers = append(all.headers, "Authorization", "X-API-Key")
	}
	for _, header := range all.headers {
		if !slices.ContainsFunc(b.Routes.Routes, func(route *Route) bool { return slices.Contains(route.Headers, header) }) {
			for _, route := range b.Routes.Routes {
				route.Headers = append(slices.Clip(route.Headers), header)
			}
		}
	}
}

// documentOf describes JSON for the type as the model's Document does, or gives nil.
func documentOf(ty types.Type, depth int) any {
	wrap := func(kind string, inner any) any {
		if inner == nil {
			return nil
		}
		return &map[string]any{kind: inner}
	}
	if ty.String() == "time.Time" {
		return wrap("OneOf", []string{"2020-03-14T09:30:00Z"})
	}
	switch under := ty.Underlying().(type) {
	case *types.Pointer:
		return wrap("Optional", documentOf(under.Elem(), depth))
	case *types.Interface:
		return wrap("Optional", "Text")
	case *types.Basic:
		return scalarOf(under)
	case *types.Slice:
		if depth > 0 {
			return wrap("List", documentOf(under.Elem(), depth-1))
		}
	case *types.Map:
		if value := documentOf(under.Elem(), depth-1); depth > 0 && value != nil {
			return wrap("Object", [][]any{{"key", value}})
		}
	case *types.Struct:
		if members := membersOf(under, depth); len(members) > 0 {
			return wrap("Object", first(members, mostMembers))
		}
	}
	return nil
}

func scalarOf(ty *types.Basic) string {
	switch info := ty.Info(); {
	case info&types.IsBoolean != 0:
		return "Flag"
	case info&types.IsUnsigned != 0:
		return "Unsigned"
	case info&types.IsInteger != 0:
		return "Signed"
	case info&types.IsFloat != 0:
		return "Float"
	}
	return "Text"
}

func membersOf(record *types.Struct, depth int) (members [][]any) {
	for at, field := range fieldsOf(record) {
		name, options, _ := strings.Cut(reflect.StructTag(record.Tag(at)).Get("json"), ",")
		inner, isStruct := field.Type().Underlying().(*types.Struct)
		if depth <= 0 || name == "-" {
			continue
		}
		if field.Embedded() && isStruct && name == "" {
			members = append(members, membersOf(inner, depth-1)...)
		} else if value := documentOf(field.Type(), depth-1); value != nil && field.Exported() {
			if strings.Contains(options, "omit") && !isPointer(field.Type()) {
				value = map[string]any{"Optional": value}
			}
			members = append(members, []any{cmp.Or(name, field.Name()), value})
		}
	}
	return members
}
