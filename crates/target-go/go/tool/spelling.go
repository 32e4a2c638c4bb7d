package main

// This file spells types and objects as a test inside the package does.

import (
	"go/ast"
	"go/token"
	"go/types"
	"go/version"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Tests and the harness use these packages whatever the subject imports.
var usualImports = []string{"errors", "fmt", "io", "math", "reflect", "strings", "testing"}

// An import of one of these names would be hidden by a test's own variable.
var usualLocals = []string{"t", "tt", "got", "want", "err", "ok"}

// declaredNames gives the names of the package, in all its builds, and of the tests that testwright did not write.
func declaredNames(w *world, subject checked, ours []string) map[string]bool {
	names := map[string]bool{}
	for _, name := range subject.types.Scope().Names() {
		names[name] = true
	}
	for _, name := range slices.Concat(w.TestGoFiles, w.IgnoredGoFiles) {
		file, _ := w.parse(filepath.Join(w.Dir, name), nil)
		if file == nil || file.Name.Name != w.Name || slices.Contains(ours, name) {
			continue
		}
		for _, declaration := range file.Decls {
			for _, declared := range namesOf(declaration) {
				names[declared] = true
			}
		}
	}
	return names
}

// namesOf gives what a declaration adds to its package's scope.
func namesOf(declaration ast.Decl) (names []string) {
	switch declaration := declaration.(type) {
	case *ast.FuncDecl:
		if declaration.Recv == nil {
			names = append(names, declaration.Name.Name)
		}
	case *ast.GenDecl:
		for _, spec := range declaration.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				names = append(names, spec.Name.Name)
			case *ast.ValueSpec:
				for _, name := range spec.Names {
					names = append(names, name.Name)
				}
			}
		}
	}
	return names
}

func (w *world) hasLanguage(wanted string) bool {
	return version.Compare("go"+w.Module.GoVersion, wanted) >= 0
}

// nameImports gives the plain names to the packages that tests need most, the same in every run.
func (b *builder) nameImports(standard []string) {
	for _, path := range slices.Concat(usualImports, b.listing.Imports, standard) {
		if listed := b.listings[path]; listed != nil {
			b.importName(path, b.distinctName(listed))
		}
	}
}

// distinctName is the subject's own alias for a package, if it imports another of the same name.
func (b *builder) distinctName(listed *listing) string {
	isNamesake := func(other string) bool {
		return b.listings[other] != nil && b.listings[other] != listed && b.listings[other].Name == listed.Name
	}
	for _, file := range b.files {
		for _, spec := range file.Imports {
			if spec.Path.Value == strconv.Quote(listed.ImportPath) && spec.Name != nil && len(spec.Name.Name) > 1 &&
				!listed.Standard && slices.ContainsFunc(b.listing.Imports, isNamesake) {
				return spec.Name.Name
			}
		}
	}
	return listed.Name
}

func (b *builder) importName(importPath, name string) string {
	if known, isKnown := b.importNames[importPath]; isKnown {
		return known
	}
	prefix := strings.Map(func(r rune) rune {
		if r < 'a' || r > 'z' {
			return -1
		}
		return r
	}, path.Base(path.Dir(importPath)))
	if prefix == "" {
		prefix = "std"
	}
	if b.taken[name] || slices.Contains(usualLocals, name) {
		name = prefix + name
	}
	name = b.freshName(name)
	b.importNames[importPath], b.Catalog.Imports[name] = name, importPath
	return name
}

// freshName takes a name at the level of the package.
func (b *builder) freshName(wanted string) string {
	name := wanted
	for number := 2; b.taken[name]; number++ {
		name = wanted + strconv.Itoa(number)
	}
	b.taken[name] = true
	return name
}

// isImportable leaves out what the go command forbids, and what would change go.mod.
func (b *builder) isImportable(importPath string) bool {
	listed := b.listings[importPath]
	if listed == nil || strings.HasPrefix(importPath, "vendor/") {
		return false
	}
	if at := strings.LastIndex("/"+importPath+"/", "/internal/"); at >= 0 {
		if at == 0 || listed.Standard || !strings.HasPrefix(b.ImportPath+"/", importPath[:at]) {
			return false
		}
	}
	sharesModule := func(direct string) bool {
		other := b.listings[direct]
		return other != nil && other.Module != nil && other.Module.Path == listed.Module.Path
	}
	return listed.Standard || b.isSibling(importPath) ||
		listed.Module != nil && (slices.ContainsFunc(b.listing.Imports, sharesModule) || slices.Contains(b.mockedModules, listed.Module.Path))
}

// qualify spells an object of a package's scope, and says whether a test can.
func (b *builder) qualify(object types.Object) (string, bool) {
	object = b.publicName(object)
	switch owner := object.Pkg(); {
	case owner == nil || owner == b.types:
		return object.Name(), true
	case b.isSupport(owner):
		return b.standard.supportName(b, object), true
	case object.Exported() && b.isImportable(owner.Path()):
		return b.importName(owner.Path(), owner.Name()) + "." + object.Name(), true
	default:
		return owner.Path() + "." + object.Name(), false
	}
}

// publicName gives an exported alias in place of a type whose own package a test cannot import.
func (b *builder) publicName(object types.Object) types.Object {
	_, isType := object.(*types.TypeName)
	if owner := object.Pkg(); !isType || owner == nil || owner == b.types || b.isSupport(owner) || b.isImportable(owner.Path()) {
		return object
	}
	for _, owner := range append([]*types.Package{b.types}, b.types.Imports()...) {
		for _, name := range owner.Scope().Names() {
			alias, isType := owner.Scope().Lookup(name).(*types.TypeName)
			if isType && alias.IsAlias() && alias.Exported() && types.Unalias(alias.Type()) == object.Type() &&
				(owner == b.types || b.isImportable(owner.Path())) {
				return alias
			}
		}
	}
	return object
}

// A speller notes whether all that it has spelled can stand in a test.
type speller struct {
	*builder
	isUnnameable, isPrivate bool
}

func (b *builder) spell(ty types.Type) string {
	s := speller{builder: b}
	return s.ty(ty)
}

// isPrivateType tells a type that only the package itself can name.
func (b *builder) isPrivateType(ty types.Type) bool {
	s := speller{builder: b}
	s.ty(ty)
	return s.isPrivate
}

func (s *speller) ty(ty types.Type) string {
	switch ty := types.Unalias(ty).(type) {
	case *types.Basic:
		s.isUnnameable = s.isUnnameable || ty.Kind() == types.Invalid || ty.Kind() == types.UnsafePointer
		if ty.Kind() == types.Uint8 {
			return "byte"
		}
		return types.Default(ty).String()
	case *types.Named:
		return s.named(ty)
	case *types.Pointer:
		return "*" + s.ty(ty.Elem())
	case *types.Slice:
		return "[]" + s.ty(ty.Elem())
	case *types.Array:
		return "[" + strconv.FormatInt(ty.Len(), 10) + "]" + s.ty(ty.Elem())
	case *types.Map:
		return "map[" + s.ty(ty.Key()) + "]" + s.ty(ty.Elem())
	case *types.Chan:
		prefixes := map[types.ChanDir]string{types.SendOnly: "chan<- ", types.RecvOnly: "<-chan ", types.SendRecv: "chan "}
		return prefixes[ty.Dir()] + s.ty(ty.Elem())
	case *types.Signature:
		return "func" + s.signature(ty, nil)
	case *types.Struct:
		return s.structure(ty)
	case *types.Interface:
		return s.methodList(ty)
	}
	s.isUnnameable = true
	return ty.String()
}

func (s *speller) named(ty *types.Named) string {
	name, isNameable := s.qualify(ty.Obj())
	owner := ty.Obj().Pkg()
	isLocal := owner == s.types && ty.Obj().Parent() != owner.Scope()
	s.isUnnameable = s.isUnnameable || !isNameable || isLocal
	s.isPrivate = s.isPrivate || owner == s.types && !ty.Obj().Exported()
	var arguments []string
	for at := range ty.TypeArgs().Len() {
		arguments = append(arguments, s.ty(ty.TypeArgs().At(at)))
	}
	if len(arguments) == 0 {
		s.isUnnameable = s.isUnnameable || ty.TypeParams().Len() > 0
		return name
	}
	return name + "[" + strings.Join(arguments, ", ") + "]"
}

// signature spells parameters and results. The parameters get the names, if any are given.
func (s *speller) signature(ty *types.Signature, names []string) string {
	var params, results []string
	for at, param := range typesOf(ty.Params()) {
		text := s.ty(param)
		if ty.Variadic() && at == ty.Params().Len()-1 {
			text = "..." + text[len("[]"):]
		}
		if names != nil {
			text = names[at] + " " + text
		}
		params = append(params, text)
	}
	for _, result := range typesOf(ty.Results()) {
		results = append(results, s.ty(result))
	}
	spelled := strings.Join(results, ", ")
	if len(results) > 1 {
		spelled = "(" + spelled + ")"
	}
	return strings.TrimSpace("(" + strings.Join(params, ", ") + ") " + spelled)
}

func (s *speller) structure(ty *types.Struct) string {
	var fields []string
	for at := range ty.NumFields() {
		field := ty.Field(at)
		s.member(field)
		text := s.ty(field.Type())
		if !field.Embedded() {
			text = field.Name() + " " + text
		}
		if tag := ty.Tag(at); tag != "" {
			text += " " + strconv.Quote(tag)
		}
		fields = append(fields, text)
	}
	return "struct{" + strings.Join(fields, "; ") + "}"
}

func (s *speller) methodList(ty *types.Interface) string {
	if ty.Empty() {
		return s.Any
	}
	var methods []string
	for at := range ty.NumMethods() {
		method := ty.Method(at)
		s.member(method)
		methods = append(methods, method.Name()+s.signature(signatureOf(method), nil))
	}
	return "interface{ " + strings.Join(methods, "; ") + " }"
}

func (s *speller) member(object types.Object) {
	s.isUnnameable = s.isUnnameable || !object.Exported() && object.Pkg() != s.types
}

// zero spells the zero value of a type where that type is expected.
func (b *builder) zero(ty types.Type) string {
	switch under := ty.Underlying().(type) {
	case *types.Struct, *types.Array:
		return b.spell(ty) + "{}"
	case *types.Basic:
		switch {
		case under.Info()&types.IsBoolean != 0:
			return "false"
		case under.Info()&types.IsString != 0:
			return `""`
		case under.Info()&types.IsNumeric != 0:
			return "0"
		}
	}
	return "nil"
}

// localName gives a name for a parameter or a field that hides nothing.
func (b *builder) localName(wanted string, used map[string]bool) string {
	name := wanted
	isFree := func() bool {
		return !used[name] && !b.taken[name] && !token.IsKeyword(name) && types.Universe.Lookup(name) == nil
	}
	if !isFree() {
		name += "Value"
	}
	for number := 2; !isFree(); number++ {
		name = wanted + strconv.Itoa(number)
	}
	used[name] = true
	return name
}
