package main

// This file gathers the literals of a package's code, documentation and tests.

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/constant"
	"go/types"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"unicode/utf8"
)

const (
	longestLiteral = 200
	mostLiterals   = 4000
)

// A Literal is a value under the name of its kind, as the model's `Value` is serialised.
type Literal map[string]any

// A Dictionary has no repeats within a list.
type Dictionary struct {
	Tokens    []Literal `json:"code,omitempty"`
	Examples  []Literal `json:"shown,omitempty"`
	FromTests []Literal `json:"tests,omitempty"`
}

var quoted = regexp.MustCompile(`"(?:[^"\\\n]|\\.)+"`)

type gathering struct {
	literals []Literal
	seen     map[string]bool
}

func (b *builder) readDictionary(unread []string) Dictionary {
	var tokens, examples, fromTests gathering
	b.inspect(func(node ast.Node) bool {
		if expression, isExpression := node.(ast.Expr); isExpression && b.info.Types[expression].Value != nil {
			known := b.info.Types[expression]
			tokens.add(literalOf(known.Value, known.Type))
		}
		if call, isCall := node.(*ast.CallExpr); isCall && b.flagDefinedBy(call) != "" {
			examples.add(Literal{"Text": "--" + b.flagDefinedBy(call)})
		}
		_, isImport := node.(*ast.ImportSpec)
		return !isImport
	})
	for _, file := range b.files {
		for _, comment := range file.Comments {
			examples.addQuoted(comment.Text())
		}
	}
	pages, _ := filepath.Glob(filepath.Join(b.Dir, "*.md"))
	for _, page := range pages {
		if text, _ := os.ReadFile(page); !slices.Contains(unread, filepath.Base(page)) {
			examples.addQuoted(string(text))
		}
	}
	for _, name := range slices.Concat(b.TestGoFiles, b.XTestGoFiles) {
		if file, err := b.parse(filepath.Join(b.Dir, name), nil); err == nil && !slices.Contains(unread, name) {
			fromTests.addLiterals(file)
		}
	}
	return Dictionary{tokens.literals, examples.literals, fromTests.literals}
}

var definesFlag = regexp.MustCompile(`flag\.(FlagSet\)\.)?(Bool|Duration|Float64|Func|Int|String|Text|Uint|Var)\w*$`)

// flagDefinedBy gives the name of a flag of package flag or pflag, as a list of arguments needs it.
func (b *builder) flagDefinedBy(call *ast.CallExpr) string {
	if b.callee(call) == nil || len(call.Args) < 3 || !definesFlag.MatchString(b.callee(call).FullName()) {
		return ""
	}
	return cmp.Or(b.textOf(call.Args[0]), b.textOf(call.Args[1]))
}

func (g *gathering) add(literal Literal) {
	key := fmt.Sprint(literal)
	if literal == nil || g.seen[key] || len(g.literals) == mostLiterals {
		return
	}
	if g.seen == nil {
		g.seen = map[string]bool{}
	}
	g.seen[key], g.literals = true, append(g.literals, literal)
}

var importPath = regexp.MustCompile(`^(https?://)?[a-z0-9.-]+\.[a-z]{2,}/`)

func (g *gathering) addQuoted(text string) {
	for _, match := range quoted.FindAllString(text, -1) {
		if content, err := strconv.Unquote(match); err == nil && !importPath.MatchString(content) {
			g.add(literalOf(constant.MakeString(content), types.Typ[types.String]))
		}
	}
}

func (g *gathering) addLiterals(file *ast.File) {
	ast.Inspect(file, func(node ast.Node) bool {
		if literal, isLiteral := node.(*ast.BasicLit); isLiteral {
			g.add(literalOf(constant.MakeFromLiteral(literal.Value, literal.Kind, 0), types.Typ[types.Int]))
		}
		_, isImport := node.(*ast.ImportSpec)
		return !isImport
	})
}

// literalOf gives nil for a constant that the model cannot hold.
func literalOf(value constant.Value, ty types.Type) Literal {
	basic, _ := ty.Underlying().(*types.Basic)
	if basic == nil {
		return nil
	}
	if basic.Info()&types.IsFloat != 0 {
		value = constant.ToFloat(value)
	}
	switch value.Kind() {
	case constant.String:
		if text := constant.StringVal(value); utf8.ValidString(text) && len(text) <= longestLiteral {
			return Literal{"Text": text}
		}
	case constant.Float:
		number, _ := constant.Float64Val(value)
		return Literal{"Float": math.Float64bits(number)}
	case constant.Int:
		signed, fits := constant.Int64Val(value)
		isChar := basic.Kind() == types.UntypedRune || basic.Name() == "rune"
		if unsigned, isExact := constant.Uint64Val(value); isExact && basic.Info()&types.IsUnsigned != 0 {
			return Literal{"Unsigned": unsigned}
		} else if fits && isChar && utf8.ValidRune(rune(signed)) {
			return Literal{"Char": string(rune(signed))}
		} else if fits {
			return Literal{"Signed": signed}
		}
	}
	return nil
}
