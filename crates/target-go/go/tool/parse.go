package main

// This file parses tests and templates into the plain trees that `crates/suite` matches with each other.

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

// A ParseRequest holds the source of tests and their supports, and the templates of a catalog.
type ParseRequest struct {
	Functions, Templates []string
	// Settings names the supports that only put a test's surroundings right.
	Settings []string
}

// Parsed has a nil for each text that is not what it should be.
type Parsed struct {
	Functions []*Script `json:"functions"`
	Templates []*Tree   `json:"templates"`
}

// A Tree is an expression or a statement. The head of a name, a literal or a type is its text.
type Tree struct {
	Head      string  `json:"head"`
	Children  []*Tree `json:"children,omitempty"`
	IsAddress *bool   `json:"is_address,omitempty"`
}

// A Script is the body of a function that has no parameter but `t`.
type Script struct {
	Statements []Statement `json:"statements,omitempty"`
	// Rows hold the name and the node of each cell.
	Rows   [][][2]any `json:"rows,omitempty"`
	Result *Tree      `json:"result,omitempty"`
}

// A Statement has one key: "Let", "Do" or "Check".
type Statement map[string]any

const holePrefix = "_hole"

var holeMark = regexp.MustCompile(`\$(\d+)`)

func parseAll(request ParseRequest) (Parsed, error) {
	parsed := Parsed{Functions: []*Script{}, Templates: []*Tree{}}
	for _, source := range request.Functions {
		parsed.Functions = append(parsed.Functions, parseFunction(source, request.Settings))
	}
	for _, template := range request.Templates {
		var node *Tree
		function := declarationIn("func _() {" + holeMark.ReplaceAllString(template, holePrefix+"$1") + "}")
		if function != nil && len(function.Body.List) == 1 {
			node = nodeOf(function.Body.List[0])
		}
		parsed.Templates = append(parsed.Templates, node)
	}
	return parsed, nil
}

func declarationIn(source string) *ast.FuncDecl {
	file, err := parser.ParseFile(token.NewFileSet(), "", "package p\n"+source, parser.SkipObjectResolution)
	if err != nil || len(file.Decls) == 0 {
		return nil
	}
	function, _ := file.Decls[0].(*ast.FuncDecl)
	return function
}

func parseFunction(source string, settings []string) *Script {
	function := declarationIn(source)
	isParameter := func(field *ast.Field) bool { return len(field.Names) != 1 || field.Names[0].Name != "t" }
	if function == nil || function.Recv != nil || slices.ContainsFunc(function.Type.Params.List, isParameter) {
		return nil
	}
	script := &Script{}
	script.add(function.Body.List, settings)
	return script
}

func (s *Script) add(statements []ast.Stmt, settings []string) {
	do := func(node ast.Node) { s.Statements = append(s.Statements, Statement{"Do": nodeOf(node)}) }
	for _, statement := range statements {
		switch statement := statement.(type) {
		case *ast.AssignStmt:
			s.assign(statement)
		case *ast.IfStmt:
			s.check(statement)
		case *ast.RangeStmt:
			ast.Inspect(statement.Body, func(node ast.Node) bool {
				subtest, isSubtest := node.(*ast.FuncLit)
				if isSubtest {
					s.add(subtest.Body.List, settings)
				}
				return !isSubtest
			})
		case *ast.ReturnStmt:
			if len(statement.Results) == 1 {
				s.Result = nodeOf(statement.Results[0])
			}
		case *ast.ExprStmt:
			callee, _, _ := strings.Cut(types.ExprString(statement.X), "(")
			// A variable that is only emptied is no input.
			empties := callee == "t.Setenv" && strings.HasSuffix(types.ExprString(statement.X), `, "")`)
			if owner, _, checks := strings.Cut(callee, ".want"); checks && strings.Contains(types.ExprString(statement.X), "(t, ") {
				s.Statements = append(s.Statements, Statement{"Check": []*Tree{{Head: owner}, {}}})
			} else if callee != "t.Helper" && !slices.Contains(settings, callee) && !empties && !strings.HasSuffix(callee, "os.Unsetenv") {
				do(statement)
			}
		case *ast.DeferStmt:
			// It expects a panic.
		default:
			do(statement)
		}
	}
}

func (s *Script) assign(statement *ast.AssignStmt) {
	var names []string
	for _, target := range statement.Lhs[:len(statement.Lhs)-len(statement.Rhs)+1] {
		names = append(names, nameOf(target))
	}
	first, value := names[0], statement.Rhs[0]
	table, _ := value.(*ast.CompositeLit)
	switch {
	case first == "want", strings.HasSuffix(types.ExprString(statement.Lhs[0]), "os.Args"):
	case first == "tests" && table != nil:
		s.addRows(table)
	case first == "" || statement.Tok == token.ASSIGN && len(names) == 1 && first != "err" && first != "_":
		s.Statements = append(s.Statements, Statement{"Do": nodeOf(statement)})
	case strings.Trim(strings.Join(names, ""), "_") == "":
		s.Statements = append(s.Statements, Statement{"Do": nodeOf(value)})
	default:
		s.Statements = append(s.Statements, Statement{"Let": []any{names, nodeOf(value)}})
	}
}

// A column gives its cells their type, as a conversion would.
func (s *Script) addRows(table *ast.CompositeLit) {
	var columns []*ast.Field
	ast.Inspect(table.Type, func(node ast.Node) bool {
		if row, isRow := node.(*ast.StructType); isRow {
			columns = row.Fields.List
		}
		return columns == nil
	})
	for _, entry := range table.Elts {
		if cells, isRow := entry.(*ast.CompositeLit); isRow && len(cells.Elts) == len(columns) {
			var row [][2]any
			for at, cell := range cells.Elts {
				typed := &Tree{Head: "cell", Children: []*Tree{typeNode(columns[at].Type), nodeOf(cell)}}
				row = append(row, [2]any{"tt." + columns[at].Names[0].Name, typed})
			}
			s.Rows = append(s.Rows, row)
		}
	}
}

// A condition is a call of its own, or else it only looks at variables.
func (s *Script) check(check *ast.IfStmt) {
	subject := check.Cond
	if opening, hasOpening := check.Init.(*ast.AssignStmt); hasOpening && nameOf(opening.Lhs[len(opening.Lhs)-1]) == "ok" {
		subject = opening.Rhs[0]
	} else if hasOpening {
		s.assign(opening)
	}
	if negation, isNegation := subject.(*ast.UnaryExpr); isNegation {
		subject = negation.X
	}
	nodes := []*Tree{nodeOf(subject)}
	call, isCall := subject.(*ast.CallExpr)
	if !isCall || slices.ContainsFunc(usualImports, func(name string) bool { return strings.HasPrefix(types.ExprString(call.Fun), name+".") }) {
		nodes = append(nodes[0].leaves(), &Tree{})
	}
	s.Statements = append(s.Statements, Statement{"Check": nodes})
}

func (n *Tree) leaves() (leaves []*Tree) {
	for _, child := range n.Children {
		leaves = append(leaves, child.leaves()...)
	}
	if n.Children == nil {
		return []*Tree{n}
	}
	return leaves
}

func nodeOf(syntax ast.Node) *Tree {
	head := fmt.Sprintf("%T", syntax)
	switch syntax := syntax.(type) {
	case *ast.ExprStmt:
		return nodeOf(syntax.X)
	case *ast.ParenExpr:
		return nodeOf(syntax.X)
	case *ast.StarExpr:
		return indirect(syntax.X, false)
	case *ast.Ident:
		return &Tree{Head: strings.Replace(syntax.Name, holePrefix, "$", 1)}
	case *ast.BasicLit, *ast.ArrayType, *ast.MapType, *ast.ChanType, *ast.FuncType, *ast.InterfaceType, *ast.StructType:
		return typeNode(syntax.(ast.Expr))
	case *ast.SelectorExpr:
		if nameOf(syntax.X) == "tt" {
			return typeNode(syntax)
		}
		return &Tree{Head: "." + syntax.Sel.Name, Children: []*Tree{nodeOf(syntax.X)}}
	case *ast.CompositeLit:
		node := &Tree{Head: "{}", Children: []*Tree{typeNode(syntax.Type)}}
		for _, element := range syntax.Elts {
			node.Children = append(node.Children, nodeOf(element))
		}
		return node
	case *ast.CallExpr:
		node := &Tree{Head: "()", Children: childrenOf(syntax)}
		if last := len(node.Children) - 1; syntax.Ellipsis.IsValid() {
			node.Children[last] = &Tree{Head: "...", Children: []*Tree{node.Children[last]}}
		}
		return node
	case *ast.UnaryExpr:
		if head = syntax.Op.String(); syntax.Op == token.AND {
			return indirect(syntax.X, true)
		}
	case *ast.BinaryExpr:
		head = syntax.Op.String()
	case *ast.AssignStmt:
		head = syntax.Tok.String()
	case *ast.KeyValueExpr:
		head = ":"
	case *ast.IndexExpr, *ast.IndexListExpr:
		head = "[]"
	}
	return &Tree{Head: head, Children: childrenOf(syntax)}
}

// Within another literal, the type is left out. Its node is then empty, and fits any.
func typeNode(ty ast.Expr) *Tree {
	if ty == nil {
		return &Tree{}
	}
	return &Tree{Head: types.ExprString(ty)}
}

func indirect(operand ast.Expr, isAddress bool) *Tree {
	node := nodeOf(operand)
	node.IsAddress = &isAddress
	return node
}

func childrenOf(parent ast.Node) (children []*Tree) {
	ast.Inspect(parent, func(node ast.Node) bool {
		if node != nil && node != parent {
			children = append(children, nodeOf(node))
		}
		return node == parent
	})
	return children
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

func nameOf(expression ast.Expr) string {
	if name, isName := expression.(*ast.Ident); isName {
		return name.Name
	}
	return ""
}
