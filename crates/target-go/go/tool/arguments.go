package main

// This file reads the arguments of a generated test's calls: variables, literals and helpers.

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"maps"
	"math"
	"slices"
)

// argument gives nil if the expression is no value of the type. With isExact it must have that very type.
func (r *reading) argument(expression ast.Expr, ty *Type, isPointer, isExact bool) Arg {
	expression = r.resolve(expression)
	if isExact && ty.Kind != kindInterface && r.isPointerValued(expression) != isPointer {
		return nil
	}
	bare := withoutIndirection(expression)
	if bound, isBound := r.variables[nameOf(bare)]; isBound {
		calls, variables := len(r.calls), maps.Clone(r.variables)
		if arg := r.variable(nameOf(bare), bound, ty, isExact); arg != nil {
			return arg
		}
		r.calls, r.variables = r.calls[:calls], variables
	} else if literal := r.literal(bare, ty, isExact); literal != nil && ty.Literal {
		return Arg{"Literal": literal}
	}
	if composite, isComposite := bare.(*ast.CompositeLit); isComposite && ty.Kind != kindInterface {
		if position := r.composite(composite, ty); position >= 0 {
			return r.made(position)
		}
	}
	for _, form := range []ast.Expr{withoutConversion(expression, ty), bare, &ast.UnaryExpr{Op: token.AND, X: bare}} {
		position := r.attempt(form, func(function *Function) bool {
			// A stub becomes an `any` by way of its interface.
			isConversion := function.Form == formConvert && form == withoutConversion(expression, ty) &&
				(!isExact || ty.Kind == kindInterface && r.Types[function.Params[0].Type].Kind != kindInterface)
			return function.Value == ty.id && (isConversion || function.Template != "$0" && function.Form != formComposite)
		})
		if position >= 0 {
			return r.made(position)
		}
	}
	for _, subtype := range r.Types {
		if supertype := subtype.supertype(ty.id); supertype != nil && !isExact {
			if arg := r.argument(expression, subtype, supertype.Pointer, true); arg != nil {
				return arg
			}
		}
	}
	return nil
}

func (r *reading) variable(name string, bound binding, ty *Type, isExact bool) Arg {
	if bound.pending != nil {
		arg := r.argument(bound.pending, ty, r.isPointerValued(bound.pending), isExact)
		// The variable keeps its own type, and each use converts it.
		if position, isMade := arg["Value"].(int); isMade && r.Functions[r.calls[position].Function].Form == formConvert {
			return nil
		}
		if position, isMade := arg["Value"].(int); isMade {
			r.variables[name] = binding{position: position, isAddress: r.isPointerValued(bound.pending)}
		}
		return arg
	}
	source := r.Functions[r.calls[bound.position].Function]
	switch {
	case bound.isError && ty.id == r.ErrorType:
		return Arg{"Error": bound.position}
	case !bound.isError && source.Value == ty.id:
		return r.made(bound.position)
	}
	part := slices.IndexFunc(r.Functions, func(function *Function) bool {
		return function.Form == formPart && function.Params[0].Type == source.Value && function.Part == bound.part && function.Value == ty.id
	})
	if part < 0 || bound.isError {
		return nil
	}
	r.calls = append(r.calls, Call{part, []Arg{r.made(bound.position)}})
	return r.made(len(r.calls) - 1)
}

// anyVariable gives nil if the test has none of the type so far.
func (r *reading) anyVariable(ty *Type) Arg {
	for _, name := range sortedKeys(r.variables) {
		if arg := r.argument(ast.NewIdent(name), ty, true, false); arg != nil {
			return arg
		}
	}
	return nil
}

// composite reads a struct's literal as the empty one and a setter for each field.
func (r *reading) composite(literal *ast.CompositeLit, ty *Type) int {
	empty := slices.IndexFunc(r.Functions, func(function *Function) bool {
		return function.Form == formComposite && function.Value == ty.id && len(function.Params) == 0
	})
	if empty < 0 || literal.Type != nil && types.ExprString(literal.Type) != ty.Name {
		return -1
	}
	position := r.call(empty, nil)
	owner := ast.NewIdent("_literal" + holeAt(position))
	r.variables[owner.Name] = binding{position: position}
	for _, element := range literal.Elts {
		field, isKeyed := element.(*ast.KeyValueExpr)
		if !isKeyed {
			return -1
		}
		target := &ast.SelectorExpr{X: owner, Sel: ast.NewIdent(nameOf(field.Key))}
		if r.effect(&ast.AssignStmt{Lhs: []ast.Expr{target}, Tok: token.ASSIGN, Rhs: []ast.Expr{field.Value}}) < 0 {
			return -1
		}
	}
	return position
}

func (r *reading) resolve(expression ast.Expr) ast.Expr {
	if cell, isSelector := expression.(*ast.SelectorExpr); isSelector && nameOf(cell.X) == "tt" && r.row[cell.Sel.Name] != nil {
		return r.row[cell.Sel.Name]
	}
	return ast.Unparen(expression)
}

func (r *reading) isPointerValued(expression ast.Expr) bool {
	switch expression := expression.(type) {
	case *ast.UnaryExpr:
		return expression.Op == token.AND
	case *ast.Ident:
		bound, isBound := r.variables[expression.Name]
		if isBound && bound.pending != nil {
			return r.isPointerValued(bound.pending)
		}
		if isBound {
			source := r.Functions[r.calls[bound.position].Function]
			isPointerPart := !bound.isError && r.Types[source.Results[bound.part]].Kind == kindPointer
			return !bound.isError && source.Pointer || isPointerPart || bound.isAddress
		}
	}
	for index, function := range r.Functions {
		if function.Pointer && function.Template != "$0" && unify(r.templates[index], expression, map[int][]ast.Expr{}) {
			return true
		}
	}
	return false
}

// literal gives nil if the expression is no literal of the type.
func (r *reading) literal(expression ast.Expr, ty *Type, isExact bool) Literal {
	expression = r.resolve(expression)
	if bare := withoutConversion(expression, ty); bare != expression {
		return r.literal(bare, ty, false)
	}
	for _, known := range ty.Constants {
		if known.Name == types.ExprString(expression) {
			return known.Value
		}
	}
	if composite, isComposite := expression.(*ast.CompositeLit); isComposite {
		if composite.Type != nil && types.ExprString(composite.Type) != ty.Name {
			return nil
		}
		return r.list(composite.Elts, ty)
	}
	if nameOf(expression) == "nil" && !isExact && ty.Kind != kindMap {
		return r.list(nil, ty)
	}
	return scalarLiteral(expression, ty, isExact)
}

func (r *reading) list(elements []ast.Expr, ty *Type) Literal {
	values, bytes := []Literal{}, []any{}
	if !ty.Literal || !slices.Contains([]string{kindList, kindBytes, kindMap}, ty.Kind) {
		return nil
	}
	for _, element := range elements {
		var value Literal
		if entry, isEntry := element.(*ast.KeyValueExpr); isEntry && ty.Kind == kindMap {
			key, elem := r.literal(entry.Key, r.Types[ty.Key], false), r.literal(entry.Value, r.Types[ty.Elem], false)
			if key != nil && elem != nil {
				value = Literal{"Variant": []any{0, []Literal{key, elem}}}
			}
		} else if ty.Kind != kindMap {
			value = r.literal(element, r.Types[ty.Elem], false)
		}
		if value == nil {
			return nil
		}
		values, bytes = append(values, value), append(bytes, value["Unsigned"])
	}
	if ty.Kind == kindBytes {
		return Literal{"Bytes": bytes}
	}
	return Literal{"List": values}
}

// The renderer spells these values by name.
var (
	namedIntegers = map[string]string{
		"math.MaxInt": "1<<63 - 1", "math.MinInt": "-1 << 63", "math.MaxUint": "1<<64 - 1",
		"math.MaxInt64": "1<<63 - 1", "math.MinInt64": "-1 << 63", "math.MaxUint64": "1<<64 - 1",
	}
	namedFloats = map[string]float64{
		"math.NaN()": math.NaN(), "math.Inf(1)": math.Inf(1), "math.Inf(-1)": math.Inf(-1),
		"math.Copysign(0, -1)": math.Copysign(0, -1),
	}
)

func scalarLiteral(expression ast.Expr, ty *Type, isExact bool) Literal {
	text := types.ExprString(expression)
	if number, isNamed := namedFloats[text]; isNamed && ty.Kind == kindFloat {
		return Literal{"Float": math.Float64bits(number)}
	}
	known, err := types.Eval(token.NewFileSet(), nil, token.NoPos, cmp.Or(namedIntegers[text], text))
	if err != nil || known.Value == nil || ty.source == nil || isExact && types.Default(known.Type).String() != ty.Name {
		return nil
	}
	switch kind := known.Value.Kind(); {
	case kind == constant.Bool && ty.Kind == kindBool:
		return Literal{"Bool": constant.BoolVal(known.Value)}
	case kind == constant.String && ty.Kind == kindText:
		return Literal{"Text": constant.StringVal(known.Value)}
	case kind == constant.String && ty.Kind == kindBytes:
		bytes := []int{}
		for _, value := range []byte(constant.StringVal(known.Value)) {
			bytes = append(bytes, int(value))
		}
		return Literal{"Bytes": bytes}
	case kind == constant.Int && slices.Contains([]string{kindInt, kindUint, kindChar, kindFloat}, ty.Kind),
		kind == constant.Float && ty.Kind == kindFloat:
		if literal := literalOf(known.Value, ty.source); ty.Kind != kindUint || literal["Unsigned"] != nil {
			return literal
		}
	}
	return nil
}

func withoutIndirection(expression ast.Expr) ast.Expr {
	switch inner := expression.(type) {
	case *ast.StarExpr:
		return inner.X
	case *ast.UnaryExpr:
		if inner.Op == token.AND {
			return inner.X
		}
	}
	return expression
}

// A conversion to a type with constants is a helper of its own, unless a table's column stands for it.
func withoutConversion(expression ast.Expr, ty *Type) ast.Expr {
	call, isCall := expression.(*ast.CallExpr)
	if !isCall || len(call.Args) != 1 || types.ExprString(ast.Unparen(call.Fun)) != ty.Name {
		return expression
	}
	if len(ty.Constants) > 0 && !ty.Literal && call.Lparen != cellMark {
		return expression
	}
	return call.Args[0]
}

func nameOf(expression ast.Expr) string {
	if name, isName := expression.(*ast.Ident); isName {
		return name.Name
	}
	return ""
}
