package main

// This file holds the mutants of expressions: those of their place, and then those of their own.

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

// mistakes lists the operators that each is mistaken for.
var mistakes = map[string][]string{
	"+": {"-", "*"}, "-": {"+", "/"}, "*": {"+", "/"}, "/": {"%", "*"}, "%": {"/", "+"},
	"&": {"|", "^"}, "|": {"&", "^"}, "^": {"|", "&"}, "&^": {"&"}, "<<": {">>"}, ">>": {"<<"},
	"<": {"<=", "==", ">"}, ">": {">=", "==", "<"}, "<=": {"<", ">"}, ">=": {">", "<"},
}

// The harness knows an operator by one character.
var abbreviate = strings.NewReplacer("<=", "l", ">=", "g", "==", "=", "&^", "c", "<<", "<", ">>", ">").Replace

// The order of these functions' arguments makes no difference.
var isSymmetric = regexp.MustCompile(`(?i)(^|\.)(min|max|\w*equal\w*|swap)$`).MatchString

// isLeftAlone tells what must be constant, and what no test can observe. It has not joined the path yet.
func (p *planter) isLeftAlone(node ast.Node) bool {
	if declaration, isDeclaration := node.(*ast.GenDecl); isDeclaration {
		return declaration.Tok != token.VAR
	}
	expression, isExpression := node.(ast.Expr)
	if !isExpression {
		return false
	}
	switch parent := p.ancestor(0).(type) {
	case *ast.ArrayType:
		return true
	case *ast.CaseClause:
		return p.isConstant(expression)
	case *ast.KeyValueExpr:
		return parent.Key == node && p.isConstant(expression)
	case *ast.CallExpr:
		if p.text(parent.Fun) == "make" && p.info.TypeOf(parent) != nil {
			_, isMap := p.info.TypeOf(parent).Underlying().(*types.Map)
			return isMap || slices.Index(parent.Args, expression) == 2
		}
		return isGrowth(parent)
	}
	return p.info.Types[expression].IsType()
}

func isGrowth(call *ast.CallExpr) bool {
	selector, isSelector := call.Fun.(*ast.SelectorExpr)
	return isSelector && selector.Sel.Name == "Grow"
}

func (p *planter) expression(node ast.Expr) {
	p.place(node)
	if p.isConstant(node) {
		p.literal(node)
		return
	}
	switch node := node.(type) {
	case *ast.BinaryExpr:
		p.binary(node)
	case *ast.UnaryExpr:
		if at := (stretch{node.OpPos, 1}); node.Op == token.NOT && p.isPlainBool(node) {
			p.through("Negate", node, at, "delete `!`")
		} else if node.Op == token.SUB && p.is(node, types.IsInteger|types.IsFloat) && !p.takesTypeFromContext(node) {
			p.through("Minus", node, at, "delete `-`")
		}
	case *ast.CallExpr:
		p.bypass(node)
	}
}

// place plants the mutants that an expression has because of where it stands.
func (p *planter) place(node ast.Expr) {
	switch parent := p.ancestor(1).(type) {
	case *ast.IfStmt, *ast.ForStmt:
		p.condition(node)
	case *ast.CaseClause:
		if choice, isChoice := p.ancestor(3).(*ast.SwitchStmt); isChoice && choice.Tag == nil {
			p.condition(node)
		}
	case *ast.BinaryExpr:
		p.logicalOperand(parent, node)
	case *ast.CallExpr:
		p.swap(parent, slices.Index(parent.Args, node))
	case *ast.ReturnStmt:
		if ty := p.info.TypeOf(node); ty != nil && types.Identical(ty, errorType) && !p.info.Types[node].IsNil() {
			p.through("Zero", node, node, "return `nil` for the error")
		}
	case *ast.KeyValueExpr:
		name, _ := parent.Key.(*ast.Ident)
		field, isVariable := p.info.Uses[name].(*types.Var)
		if isVariable && field.IsField() && parent.Value == node && p.hasOwnType(node, field.Type()) {
			p.through("Zero", node, parent, "delete the field `"+name.Name+"`")
		}
	}
}

func (p *planter) condition(node ast.Expr) {
	var operator token.Token
	switch node := ast.Unparen(node).(type) {
	case *ast.BinaryExpr:
		operator = node.Op
	case *ast.UnaryExpr:
		operator = node.Op
	}
	hasSameMutant := slices.Contains([]token.Token{token.EQL, token.NEQ, token.LEQ, token.GEQ, token.NOT}, operator)
	if !hasSameMutant && p.isPlainBool(node) && !p.isConstant(node) {
		p.through("Negate", node, node, "negate the condition")
	}
}

// logicalOperand drops one operand of a chain of `&&` or of `||`.
func (p *planter) logicalOperand(parent *ast.BinaryExpr, node ast.Expr) {
	inner, isBinary := node.(*ast.BinaryExpr)
	if parent.Op != token.LAND && parent.Op != token.LOR || isBinary && inner.Op == parent.Op || !p.isPlainBool(parent) || p.isConstant(node) {
		return
	}
	if mutant, isPlanted := p.add(node, node, fmt.Sprintf("delete this operand of `%s`", parent.Op)); isPlanted {
		opening := "(%s.Keeps(%d) && %[1]s.Kept(%[2]d, '|', "
		if parent.Op == token.LAND {
			opening = "(!%s.Keeps(%d) || %[1]s.Kept(%[2]d, '&', "
		}
		p.wrap(node, fmt.Sprintf(opening, hooks, mutant), "))")
	}
}

// swap exchanges the first two neighbouring arguments of one type. It is called for each argument in turn.
func (p *planter) swap(call *ast.CallExpr, position int) {
	if position < 0 || isSymmetric(p.text(call.Fun)) {
		return
	}
	for at := 0; at <= position && at+1 < len(call.Args); at++ {
		a, b := call.Args[at], call.Args[at+1]
		if !p.areExchangeable(a, b) || p.text(a) == p.text(b) || !p.isRepeatable(a) || !p.isRepeatable(b) {
			continue
		}
		if at == position {
			change := fmt.Sprintf("swap the arguments `%s` and `%s`", p.text(a), p.text(b))
			if mutant, isPlanted := p.add(stretch{a.Pos(), int(b.End() - a.Pos())}, a, change); isPlanted {
				p.swapped[b] = mutant
				p.either(mutant, a, b)
			}
		} else if mutant, isSecond := p.swapped[call.Args[position]]; isSecond {
			p.either(mutant, b, a)
		}
		return
	}
}

// bypass takes the receiver or first argument for the result of a call that keeps its type.
func (p *planter) bypass(call *ast.CallExpr) {
	inputs := first(call.Args, 1)
	if method, isSelector := call.Fun.(*ast.SelectorExpr); isSelector && p.info.Selections[method] != nil {
		inputs = append([]ast.Expr{method.X}, inputs...)
	}
	assigned := ""
	switch parent := p.ancestor(1).(type) {
	case *ast.ExprStmt, *ast.DeferStmt, *ast.GoStmt:
		return
	case *ast.AssignStmt:
		// Deleting that statement does the same.
		assigned = p.text(parent.Lhs[0])
	}
	for _, input := range inputs {
		if p.info.Types[call.Fun].IsType() || p.isConstant(input) || !p.areExchangeable(call, input) || !p.isRepeatable(input) || p.text(input) == assigned {
			continue
		}
		if mutant, isPlanted := p.add(call, stretch{call.Lparen, 1}, fmt.Sprintf("replace the call with `%s`", p.text(input))); isPlanted {
			p.either(mutant, call, input)
		}
		return
	}
}

func (p *planter) either(mutant int, written, other ast.Expr) {
	p.wrap(written, fmt.Sprintf(" %s.Either(%d, ", hooks, mutant), ", "+p.text(other)+")")
}

func (p *planter) literal(node ast.Expr) {
	written, value := p.text(node), p.info.Types[node].Value
	if (written == "true" || written == "false") && p.isPlainBool(node) {
		p.through("Negate", node, node, replacing(written, fmt.Sprint(written != "true")))
		return
	}
	digits := node
	if signed, isSigned := node.(*ast.UnaryExpr); isSigned {
		digits = signed.X
	}
	if literal, isLiteral := digits.(*ast.BasicLit); !isLiteral || literal.Kind == token.CHAR || !p.is(node, types.IsInteger|types.IsFloat) {
		return
	}
	// The switch needs the type that the constant got from its place, under a name that holds there.
	ty := types.Default(p.info.TypeOf(node))
	name := types.TypeString(ty, func(owner *types.Package) string {
		if owner == p.types {
			return ""
		}
		return owner.Name()
	})
	if meant, err := types.Eval(p.fileSet, p.types, node.Pos(), name); err != nil || !meant.IsType() || !types.Identical(meant.Type, ty) {
		return
	}
	next := constant.BinaryOp(value, token.ADD, constant.MakeInt64(1))
	if mutant, isPlanted := p.add(node, node, replacing(written, next.String())); isPlanted {
		p.wrap(node, fmt.Sprintf(" %s.Next(%d, %s(", hooks, mutant, name), "))")
	}
}

func (p *planter) binary(node *ast.BinaryExpr) {
	written := node.Op.String()
	at := stretch{node.OpPos, len(written)}
	switch node.Op {
	case token.EQL, token.NEQ:
		if p.isPlainBool(node) {
			p.through("Negate", node, at, replacing(written, map[string]string{"==": "!=", "!=": "=="}[written]))
		}
	case token.LAND, token.LOR:
		if !p.isPlainBool(node) {
			return
		}
		if mutant, isPlanted := p.add(node, at, replacing(written, map[string]string{"&&": "||", "||": "&&"}[written])); isPlanted {
			operand := fmt.Sprintf("%s.Operand(%d, '%c', ", hooks, mutant, written[0])
			p.wrap(node, fmt.Sprintf(" %s.Joined(%d, '%c', %s", hooks, mutant, written[0], operand), "))")
			p.replace(p.offset(at.Pos()), p.offset(at.End()), ") && "+operand)
		}
	case token.LSS, token.LEQ, token.GTR, token.GEQ:
		if p.isPlainBool(node) && p.is(node.X, types.IsOrdered) {
			p.operator(node, at, "Compare", written, mistakes[written], "")
		}
	default:
		if hook, others := p.arithmetic(node, written); hook != "" && !p.takesTypeFromContext(node) {
			p.operator(node, at, hook, written, others, "")
		}
	}
}

// assignment mutates the operator of `a += b` or `a++`.
func (p *planter) assignment(node ast.Stmt, target ast.Expr, position token.Pos, kind token.Token) {
	at, written := stretch{position, len(kind.String())}, kind.String()
	hook, others := p.arithmetic(target, written[:len(written)-1])
	if hook == "" || !p.info.Types[target].Addressable() {
		return
	}
	if kind == token.INC || kind == token.DEC {
		others = others[:1]
	}
	p.operator(node, at, "Assign"+hook, written[:len(written)-1], others, written[len(written)-1:])
}

// arithmetic gives the switch for an operator whose result is like this, if there is one.
func (p *planter) arithmetic(result ast.Expr, written string) (hook string, others []string) {
	switch others = mistakes[written]; {
	case others == nil:
	case p.is(result, types.IsFloat):
		return "Floats", slices.DeleteFunc(slices.Clone(others), func(other string) bool { return other == "%" })
	case !p.is(result, types.IsInteger):
	case written == "<<" || written == ">>":
		return "Shift", others
	default:
		return "Integers", others
	}
	return "", nil
}

// operator turns an operation into a call of its switch. The suffix is the last sign of an assignment.
func (p *planter) operator(node ast.Node, at stretch, hook, written string, others []string, suffix string) {
	operators, address, separator := abbreviate(written), "", ","
	isStep := suffix != "" && suffix != "="
	var changes []string
	for _, other := range others {
		spelt := other + suffix
		if isStep {
			spelt = other + other
		}
		operators, changes = operators+abbreviate(other), append(changes, replacing(written+suffix, spelt))
	}
	if suffix != "" {
		address = "&"
	}
	if isStep {
		separator = ", 1"
	}
	if mutant, isPlanted := p.add(node, at, changes...); isPlanted {
		p.replace(p.offset(at.Pos()), p.offset(at.End()), separator)
		p.wrap(node, fmt.Sprintf(" %s.%s(%d, %q, %s", hooks, hook, mutant, operators, address), ")")
	}
}

func replacing(written, other string) string {
	return fmt.Sprintf("replace `%s` with `%s`", written, other)
}

func (p *planter) isConstant(node ast.Expr) bool { return p.info.Types[node].Value != nil }

func (p *planter) is(node ast.Expr, kinds types.BasicInfo) bool {
	if ty := p.info.TypeOf(node); ty != nil {
		basic, isBasic := ty.Underlying().(*types.Basic)
		return isBasic && basic.Info()&kinds != 0
	}
	return false
}

func (p *planter) isPlainBool(node ast.Expr) bool {
	ty := p.info.TypeOf(node)
	return ty != nil && types.Identical(types.Default(ty), types.Typ[types.Bool])
}

// takesTypeFromContext tells what may be untyped, and so would get another type as the argument of a switch.
func (p *planter) takesTypeFromContext(node ast.Expr) bool {
	switch node := ast.Unparen(node).(type) {
	case *ast.UnaryExpr:
		return p.takesTypeFromContext(node.X)
	case *ast.BinaryExpr:
		if node.Op.Precedence() <= token.EQL.Precedence() {
			return !p.isPlainBool(node)
		}
		return p.takesTypeFromContext(node.X) && (node.Op == token.SHL || node.Op == token.SHR || p.takesTypeFromContext(node.Y))
	}
	return p.isConstant(node) || p.info.Types[node].IsNil()
}

// hasOwnType tells a single value that is of this type wherever it stands.
func (p *planter) hasOwnType(node ast.Expr, ty types.Type) bool {
	_, isTuple := ty.(*types.Tuple)
	return ty != nil && !isTuple && ty != types.Typ[types.Invalid] && p.info.Types[node].IsValue() &&
		types.Identical(p.info.TypeOf(node), ty) && !p.takesTypeFromContext(node)
}

func (p *planter) areExchangeable(a, b ast.Expr) bool {
	return p.hasOwnType(a, p.info.TypeOf(b)) && p.info.Types[b].IsValue() || p.hasOwnType(b, p.info.TypeOf(a)) && p.info.Types[a].IsValue()
}
