package main

// This file finds the HTTP routes that the subject registers, and lets tests send requests to them.

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/types"
	"slices"
	"strings"
)

// Routes mirrors the type of that name in the model.
type Routes struct {
	Routes []*Route `json:"routes,omitempty"`
}

// A Route has its path as the router spells it.
type Route struct {
	Method   string   `json:"method"`
	Path     string   `json:"path"`
	Handler  *int     `json:"handler"`
	Builders []int    `json:"builders,omitempty"`
	Body     any      `json:"body"`
	Query    []string `json:"query,omitempty"`
	Headers  []string `json:"headers,omitempty"`
}

// The routers of net/http, chi, gin, echo, gorilla and httprouter are told by the names of their methods.
var (
	httpMethods = []string{"GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"}
	// These take their method from a text before the path, from the pattern, or from a later call of Methods.
	registrars = []string{"Handle", "HandleFunc", "Handler", "HandlerFunc", "Method", "MethodFunc", "Add", "Any"}
	// These give a router, or call a function with one, that puts a path in front of its routes.
	prefixers = []string{"Group", "Route", "PathPrefix"}
	mounters  = []string{"Mount", "StripPrefix"}
)

// builderDepth is how far the function that gives a router may be from the one that fills it.
const builderDepth = 3

type routeFinder struct {
	*builder
	items   map[*types.Func]int
	parents map[ast.Node]ast.Node
}

func (b *builder) addRoutes(items map[*types.Func]int) {
	sender := b.standard.types.Scope().Lookup("send")
	if sender == nil {
		return
	}
	f := routeFinder{b, items, map[ast.Node]ast.Node{}}
	var path []ast.Node
	var calls []*ast.CallExpr
	b.inspect(func(node ast.Node) bool {
		if node == nil {
			path = path[:len(path)-1]
			return true
		}
		if len(path) > 0 {
			f.parents[node] = path[len(path)-1]
		}
		if call, isCall := node.(*ast.CallExpr); isCall {
			calls = append(calls, call)
		}
		path = append(path, node)
		return true
	})
	signature := signatureOf(sender.(*types.Func))
	for _, call := range calls {
		routes := f.routesOf(call)
		if len(routes) == 0 {
			continue
		}
		builders := f.buildersOf(f.functionAround(call), signature)
		for _, route := range routes {
			route.Builders = builders
		}
		b.Routes.Routes = append(b.Routes.Routes, routes...)
	}
	b.shareHeaders()
	b.addMethodsOfMiddleware()
}

func (f routeFinder) routesOf(call *ast.CallExpr) (routes []*Route) {
	selector, isMethod := call.Fun.(*ast.SelectorExpr)
	at := slices.IndexFunc(call.Args, func(it ast.Expr) bool {
		return isPattern(f.textOf(it)) && !slices.Contains(httpMethods, f.textOf(it)) && f.info.Types[it].Value != nil
	})
	if !isMethod || f.info.Selections[selector] == nil || at < 0 || !slices.ContainsFunc(call.Args[at+1:], f.isHandler) {
		return nil
	}
	name, path := selector.Sel.Name, f.textOf(call.Args[at])
	methods := []string{strings.ToUpper(name)}
	if slices.Contains(registrars, name) {
		methods = f.methodsAround(call, call.Args[:at])
	} else if !slices.Contains(httpMethods, methods[0]) {
		return nil
	}
	if method, rest, hasMethod := strings.Cut(path, " "); hasMethod {
		methods, path = []string{method}, strings.TrimSpace(rest)
	}
	if slices.ContainsFunc(call.Args[at+1:], f.isRouter) {
		return nil
	}
	needs := f.needsOf(call.Args[at+1:])
	if len(methods) == 0 {
		methods = needs.likelyMethods()
	}
	path = cmp.Or(f.prefixOf(selector.X, builderDepth)+f.mountOf(f.functionAround(call))+path, "/")
	for _, method := range methods {
		route := &Route{Method: method, Path: path, Query: needs.query, Headers: needs.headers}
		if position, isItem := f.items[needs.handler]; isItem {
			route.Handler = &position
		}
		if strings.HasPrefix(method, "P") {
			route.Body = needs.body
		}
		routes = append(routes, route)
	}
	return routes
}

func isPattern(text string) bool {
	method, path, _ := strings.Cut(text, " ")
	return text == "" || text[0] == '/' && path == "" || slices.Contains(httpMethods, method) && strings.HasPrefix(strings.TrimSpace(path), "/")
}

// textOf gives the value of a constant text, and nothing for any other expression.
func (c checked) textOf(expression ast.Expr) string {
	if value := c.info.Types[expression].Value; value != nil && value.Kind() == constant.String {
		return constant.StringVal(value)
	}
	return ""
}

func (f routeFinder) isHandler(expression ast.Expr) bool {
	ty := f.info.TypeOf(expression)
	if ty == nil {
		return false
	}
	_, isFunction := ty.Underlying().(*types.Signature)
	return isFunction || hasMethod(ty, "ServeHTTP")
}

// isRouter tells a router that is handed to another, and whose own routes are found by themselves.
func (f routeFinder) isRouter(expression ast.Expr) bool {
	ty := f.info.TypeOf(expression)
	return ty != nil && hasMethod(ty, "ServeHTTP") && hasMethod(ty, "Handle")
}

func hasMethod(ty types.Type, name string) bool {
	found, _, _ := types.LookupFieldOrMethod(ty, false, nil, name)
	_, isMethod := found.(*types.Func)
	return isMethod
}

func (f routeFinder) methodsAround(call *ast.CallExpr, arguments []ast.Expr) (methods []string) {
	if selector, isChained := f.parents[call].(*ast.SelectorExpr); isChained && selector.Sel.Name == "Methods" {
		if outer, isCall := f.parents[selector].(*ast.CallExpr); isCall {
			arguments = outer.Args
		}
	}
	for _, argument := range arguments {
		if method := f.textOf(argument); slices.Contains(httpMethods, method) {
			methods = append(methods, method)
		}
	}
	return methods
}

// prefixOf follows a router back to the groups that it was taken from.
func (f routeFinder) prefixOf(router ast.Expr, depth int) (prefix string) {
	switch router := router.(type) {
	case *ast.CallExpr:
		if selector, isMethod := router.Fun.(*ast.SelectorExpr); isMethod {
			prefix = f.prefixOf(selector.X, depth)
			if slices.Contains(prefixers, selector.Sel.Name) && len(router.Args) > 0 {
				prefix += f.textOf(router.Args[0])
			}
		}
	case *ast.Ident:
		if source := f.sourceOf(f.info.Uses[router]); source != nil && depth > 0 {
			return f.prefixOf(source, depth-1)
		}
	}
	return prefix
}

// sourceOf gives what a variable starts as. For a parameter that is an argument, or the call that is
// given its closure.
func (f routeFinder) sourceOf(variable types.Object) (source ast.Expr) {
	f.inspect(func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.AssignStmt:
			if name, isName := node.Lhs[0].(*ast.Ident); isName && variable != nil && f.info.Defs[name] == variable {
				source = node.Rhs[0]
			}
		case *ast.CallExpr:
			for at, argument := range node.Args {
				if takes(f.info.TypeOf(argument), 0, variable) {
					source = node
				} else if callee := f.callee(node); callee != nil && takes(callee.Type(), at, variable) {
					source = argument
				}
			}
		}
		return source == nil
	})
	return source
}

func takes(function types.Type, position int, variable types.Object) bool {
	signature, isFunction := function.(*types.Signature)
	return isFunction && position < signature.Params().Len() && signature.Params().At(position) == variable
}

// mountOf gives the path at which another router has the one that this function gives.
func (f routeFinder) mountOf(function *types.Func) (prefix string) {
	f.inspect(func(node ast.Node) bool {
		call, isCall := node.(*ast.CallExpr)
		if isCall && f.callee(call) != nil && slices.Contains(mounters, f.callee(call).Name()) && len(call.Args) == 2 {
			if inner, isMade := call.Args[1].(*ast.CallExpr); isMade && function != nil && f.callee(inner) == function {
				prefix = f.prefixOf(call.Fun.(*ast.SelectorExpr).X, builderDepth) + f.textOf(call.Args[0])
			}
		}
		return prefix == ""
	})
	return prefix
}

func (f routeFinder) functionAround(node ast.Node) *types.Func {
	for ; node != nil; node = f.parents[node] {
		if declaration, isFunction := node.(*ast.FuncDecl); isFunction {
			function, _ := f.info.Defs[declaration.Name].(*types.Func)
			return function
		}
	}
	return nil
}

// buildersOf gives the items that lead to the function, and adds a sender for each router that they give or take.
func (f routeFinder) buildersOf(registering *types.Func, sender *types.Signature) (builders []int) {
	for _, declaration := range f.functions() {
		function, _ := f.info.Defs[declaration.Name].(*types.Func)
		item, isItem := f.items[function]
		if !isItem || function != registering && !slices.Contains(f.effects.reached(function, builderDepth-1), types.Object(registering)) {
			continue
		}
		builders = append(builders, item)
		signature := signatureOf(function)
		routers := typesOf(signature.Results())
		if len(routers) == 0 {
			routers = typesOf(signature.Params())
		} else if !hasMethod(routers[0], "ServeHTTP") && namedOf(routers[0]) != nil {
			for _, method := range f.callableMethods(namedOf(routers[0])) {
				routers = append(routers, typesOf(method.signature.Results())...)
			}
		}
		for _, router := range routers {
			if hasMethod(router, "ServeHTTP") && f.Items[item].Plain != nil {
				f.addSender(router, item, sender)
			}
		}
	}
	return builders
}

func (b *builder) addSender(router types.Type, item int, sender *types.Signature) {
	holes := []hole{{name: "router", ty: router, changes: true}}
	for at := 1; at < sender.Params().Len(); at++ {
		holes = append(holes, hole{name: sender.Params().At(at).Name(), ty: sender.Params().At(at).Type()})
	}
	// A request to a route says more than one to any other path.
	for _, function := range b.Functions {
		if function.Item != nil && *function.Item == item && strings.Contains(function.Template, ").ServeHTTP(") {
			function.Cost = costOfSomeRequests
		}
	}
	// A reply is only checked, never changed.
	b.typeOf(sender.Results().At(0).Type()).isOffered = true
	name := b.standard.helper(b, "send")
	function := Function{Template: name + "($0, $1, $2, $3...)", Form: formCall, Label: name, Item: &item, Sends: true}
	b.add(function, holes, sender.Results().At(0).Type())
}
