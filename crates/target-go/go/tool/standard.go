package main

// This file reads the folder `standard`: helpers for the standard library's types, written as Go.

import (
	"embed"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

//go:embed standard/*.go standard/*.go.txt
var standardFiles embed.FS

const markPrefix = "//testwright:"

// Helpers take a parameter of this name from the header names that the subject mentions.
const headerParam = "headerName"

// And one of this name from the documents that it decodes.
const documentParam = "wholeDocument"

const mostVariants = 48

var (
	helperName  = regexp.MustCompile(`^(make|change|get|text|hint|excerpt)([A-Z].*)`)
	looksHeader = regexp.MustCompile(`^[A-Z][A-Za-z]*(-[A-Z][A-Za-z0-9]*)+$`)
)

type standard struct {
	checked
	sources map[*token.File][]byte
	// names holds what the supports that are in use are called in the subject's package.
	names map[types.Object]string
	// concrete are the named types that helpers make, and samples the records among the supports.
	concrete, samples []*types.Named
	// standIns holds, by an interface's full name, the types that are meant for it alone.
	standIns map[string][]*types.Named
}

// standardSources gives the files that suit the subject, and all that they import.
func standardSources(subject *world) (sources map[string][]byte, imports []string) {
	sources, imports = map[string][]byte{}, slices.Clone(usualImports)
	entries, _ := standardFiles.ReadDir("standard")
	for _, entry := range entries {
		source, _ := standardFiles.ReadFile("standard/" + entry.Name())
		needed, pattern := markIn(string(source), "needs"), markIn(string(source), "mentions")
		if needed != "" && !slices.Contains(subject.Deps, needed) || pattern != "" && !regexp.MustCompile(pattern).Match(subject.nearText()) {
			continue
		}
		sources[entry.Name()] = source
		file, _ := parser.ParseFile(token.NewFileSet(), "", source, parser.ImportsOnly)
		for _, spec := range file.Imports {
			path, _ := strconv.Unquote(spec.Path.Value)
			imports = append(imports, path)
		}
	}
	return sources, imports
}

// markIn gives the rest of the line that starts with this mark.
func markIn(text, mark string) string {
	_, rest, _ := strings.Cut("\n"+text, "\n"+markPrefix+mark+" ")
	line, _, _ := strings.Cut(rest, "\n")
	return line
}

func markOf(declaration *ast.FuncDecl, mark string) string {
	return markIn(commentOf(declaration, "", ""), mark)
}

func (b *builder) readStandard(sources map[string][]byte) error {
	s := &standard{sources: map[*token.File][]byte{}, names: map[types.Object]string{}, standIns: map[string][]*types.Named{}}
	var files []*ast.File
	for _, name := range sortedKeys(sources) {
		file, err := b.parse(name, sources[name])
		if err != nil {
			return err
		}
		files, s.sources[b.fileSet.File(file.Pos())] = append(files, file), sources[name]
	}
	s.checked, b.standard = b.check("standard", files), s
	for _, declaration := range s.helpers("make") {
		named := namedOf(s.concerned(declaration))
		if named != nil && named.NumMethods() > 0 && !slices.Contains(s.concrete, named) && isImplementor(declaration) {
			s.concrete = append(s.concrete, named)
		}
		if meant := markOf(declaration, "stands-for"); meant != "" {
			s.standIns[meant] = append(s.standIns[meant], named)
		}
	}
	for _, ty := range b.typesIn(s.types) {
		if strings.HasPrefix(ty.Obj().Name(), "sample") {
			s.samples = append(s.samples, ty)
		}
	}
	return nil
}

func isImplementor(declaration *ast.FuncDecl) bool { return hasMark(declaration, "implementor") }

func hasMark(declaration *ast.FuncDecl, mark string) bool {
	return declaration.Doc != nil && slices.ContainsFunc(declaration.Doc.List, func(comment *ast.Comment) bool {
		return comment.Text == markPrefix+mark
	})
}

func (b *builder) isSupport(owner *types.Package) bool {
	return b.standard != nil && owner == b.standard.types
}

func (s *standard) helpers(kinds ...string) []*ast.FuncDecl {
	return slices.DeleteFunc(s.functions(), func(declaration *ast.FuncDecl) bool {
		return !slices.ContainsFunc(kinds, func(kind string) bool { return strings.HasPrefix(declaration.Name.Name, kind) })
	})
}

// concerned gives the type that a helper makes, or else the type of its first parameter.
func (s *standard) concerned(declaration *ast.FuncDecl) types.Type {
	signature := signatureOf(s.info.Defs[declaration.Name].(*types.Func))
	tuple := signature.Params()
	if strings.HasPrefix(declaration.Name.Name, "make") {
		tuple = signature.Results()
	}
	if pointer, isPointer := tuple.At(0).Type().(*types.Pointer); isPointer {
		return pointer.Elem()
	}
	return tuple.At(0).Type()
}

func (s *standard) helpersOf(ty types.Type, kinds ...string) []*ast.FuncDecl {
	if namedOf(ty) == nil {
		return nil
	}
	return slices.DeleteFunc(s.helpers(kinds...), func(declaration *ast.FuncDecl) bool {
		return !types.Identical(s.concerned(declaration), ty)
	})
}

func (s *standard) makes(ty types.Type) bool { return len(s.helpersOf(ty, "make")) > 0 }

func (s *standard) isSink(ty types.Type) bool {
	return slices.ContainsFunc(s.helpersOf(ty, "make"), func(maker *ast.FuncDecl) bool { return hasMark(maker, "sink") })
}

// addStandard adds the type's helpers of these kinds, and says whether it has any.
func (b *builder) addStandard(model *Type, kinds ...string) bool {
	helpers := b.standard.helpersOf(model.source, kinds...)
	for _, declaration := range helpers {
		if hasMark(declaration, "expired") && b.hasTimers() {
			continue
		}
		param, values := b.variantsOf(declaration)
		for _, value := range values {
			b.addHelper(declaration, param, value)
		}
	}
	return len(helpers) > 0
}

// variantsOf gives the parameter that is no hole, if the helper has one, and the values for that.
func (b *builder) variantsOf(declaration *ast.FuncDecl) (param string, values []string) {
	if strings.Contains(b.standard.text(b, declaration.Body, nil), headerParam) {
		return headerParam, b.headerNames()
	}
	if strings.Contains(b.standard.text(b, declaration.Body, nil), documentParam) {
		for _, document := range b.decodedDocuments() {
			values = append(values, document["Text"].(string))
		}
		if len(values) == 0 {
			return documentParam, []string{"answer"}
		}
		return documentParam, append(values, "not json")
	}
	words := strings.Fields(markOf(declaration, "each"))
	if len(words) == 0 {
		return "", []string{""}
	}
	values = slices.Clone(words[1 : len(words)-1])
	for _, match := range regexp.MustCompile(words[len(words)-1]).FindAllSubmatch(b.nearText(), -1) {
		if value := string(match[1]); !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return words[0], first(values, mostVariants)
}

var startsTimer = regexp.MustCompile(`^(time\.(After|AfterFunc|NewTimer|NewTicker|Tick)|context\.With(Timeout|Deadline)\w*|net/http\.TimeoutHandler)$`)

func (b *builder) hasTimers() bool {
	for object := range b.used {
		if function, isFunction := object.(*types.Func); isFunction && startsTimer.MatchString(function.FullName()) {
			return true
		}
	}
	return false
}

func (b *builder) addHelper(declaration *ast.FuncDecl, fixed, value string) {
	s, match := b.standard, helperName.FindStringSubmatch(declaration.Name.Name)
	signature := signatureOf(s.info.Defs[declaration.Name].(*types.Func))
	var holes []hole
	replacements := map[types.Object]string{}
	for at := range signature.Params().Len() {
		switch param := signature.Params().At(at); param.Name() {
		case "t":
		case fixed:
			if replacements[param] = value; isString(param.Type()) {
				replacements[param] = quote(value)
			}
		default:
			replacements[param] = holeAt(len(holes))
			isFilled := match[1] == "make" && namedOf(param.Type()) != nil && s.isSink(namedOf(param.Type()))
			holes = append(holes, hole{name: param.Name(), ty: param.Type(), changes: match[1] == "change" && at == 0 || isFilled})
		}
	}
	function := Function{Form: formStatement, Label: match[2]}
	function.Observer = map[string]string{"get": "Getter", "text": "Text", "hint": "DebugText", "excerpt": "Text"}[match[1]]
	if match[1] == "excerpt" {
		function.Role = "Excerpt"
	}
	if hasMark(declaration, "rare") {
		function.Cost = 2
	}
	var code ast.Node = declaration.Body.List[0]
	if returned, returns := code.(*ast.ReturnStmt); returns {
		code, function.Form = returned.Results[0], formPure
		function.Loose = !types.Identical(s.info.TypeOf(returned.Results[0]), signature.Results().At(0).Type())
		if function.Observer != "" {
			function.Form = formAccess
		} else if len(holes) == 0 && !hasReferences(signature.Results().At(0).Type()) {
			function.Form = formConstant
		}
	}
	function.Template = s.text(b, code, replacements)
	b.add(function, holes, typesOf(signature.Results())...)
}

// quote gives a raw literal where that spares escapes.
func quote(text string) string {
	if strings.Contains(text, `"`) && strconv.CanBackquote(text) {
		return "`" + text + "`"
	}
	return strconv.Quote(text)
}

// text gives the source of a node, with the names that the subject's package knows things by.
func (s *standard) text(b *builder, node ast.Node, replacements map[types.Object]string) string {
	file := b.fileSet.File(node.Pos())
	var edits edits
	ast.Inspect(node, func(inner ast.Node) bool {
		name, isName := inner.(*ast.Ident)
		if !isName {
			return true
		}
		object := s.info.ObjectOf(name)
		replacement, isReplaced := replacements[object]
		if imported, isImport := object.(*types.PkgName); isImport {
			replacement, isReplaced = b.importName(imported.Imported().Path(), imported.Name()), true
		} else if object != nil && object.Parent() == s.types.Scope() {
			replacement, isReplaced = s.supportName(b, object), true
		}
		if isReplaced {
			edits.replace(int(name.Pos()-node.Pos()), int(name.End()-node.Pos()), replacement)
		}
		return true
	})
	text := string(edits.apply(s.sources[file][file.Offset(node.Pos()):file.Offset(node.End())]))
	return strings.ReplaceAll(text, "interface{}", b.Any)
}

func (s *standard) has(name string) bool { return s.types.Scope().Lookup(name) != nil }

func (s *standard) pointerTo(name string) types.Type {
	return types.NewPointer(s.types.Scope().Lookup(name).Type())
}

func (s *standard) helper(b *builder, name string) string {
	return s.supportName(b, s.types.Scope().Lookup(name))
}

// supportName enters a type or a function into the catalog's supports, and gives its name there.
func (s *standard) supportName(b *builder, object types.Object) string {
	if name, isKnown := s.names[object]; isKnown {
		return name
	}
	name := b.freshName(object.Name())
	s.names[object] = name
	var parts []string
	for _, file := range s.files {
		for _, declaration := range file.Decls {
			if ownerOf(declaration) == object.Name() {
				parts = append(parts, commentOf(declaration, object.Name(), name)+s.text(b, declaration, nil))
			}
		}
	}
	b.Supports[name] = b.withSubjectsTags(strings.Join(parts, "\n\n") + "\n")
	return name
}

func commentOf(declaration ast.Decl, old, renamed string) string {
	var text string
	if comment := documentationOf(declaration); comment != nil {
		for _, line := range comment.List {
			text += strings.Replace(line.Text, old, renamed, 1) + "\n"
		}
	}
	return text
}

// headerNames gives the subject's constant texts that look like, or are used as, names of HTTP headers.
func (b *builder) headerNames() []string {
	names := []string{"Content-Type"}
	note := func(expression ast.Expr, isSure bool) {
		value := b.info.Types[expression].Value
		if value == nil || value.Kind() != constant.String {
			return
		}
		if text := constant.StringVal(value); (isSure || looksHeader.MatchString(text)) && !slices.Contains(names, text) {
			names = append(names, text)
		}
	}
	b.inspect(func(node ast.Node) bool {
		if call, isCall := node.(*ast.CallExpr); isCall && len(call.Args) == 1 && b.callee(call) != nil {
			note(call.Args[0], strings.Contains(b.callee(call).FullName(), "Header"))
		}
		return true
	})
	return first(names, mostVariants)
}

var (
	jsonTag = regexp.MustCompile("`json:\"(\\w+)\"`")
	tagKeys = []string{"form", "header", "param", "query", "uri", "xml", "yaml", "toml", "db", "env", "flag", "mapstructure"}
)

// withSubjectsTags repeats the samples' JSON names under the usual keys that the subject mentions.
func (b *builder) withSubjectsTags(source string) string {
	tag := `json:"$1"`
	mentioned := map[string]bool{}
	for _, known := range b.info.Types {
		if known.Value != nil && known.Value.Kind() == constant.String {
			mentioned[constant.StringVal(known.Value)] = true
		}
	}
	for _, key := range tagKeys {
		if mentioned[key] && slices.Contains(b.listing.Imports, "reflect") {
			tag += " " + key + `:"$1"`
		}
	}
	return jsonTag.ReplaceAllString(source, "`"+tag+"`")
}
