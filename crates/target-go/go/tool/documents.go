package main

// This file writes JSON that fits the subject's records, so that the search can use it in answers.

import (
	"cmp"
	"encoding/json"
	"go/ast"
	"go/constant"
	"go/types"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

const (
	deepestDocument = 5
	mostDocuments   = 64
)

// documents gives a text for each type that the subject hands to a decoder, or that has JSON tags.
func (b *builder) documents() []Literal {
	var decoded, tagged gathering
	b.inspect(func(node ast.Node) bool {
		if call, isCall := node.(*ast.CallExpr); isCall && b.callee(call) != nil && !signatureOf(b.callee(call)).Variadic() {
			params := typesOf(signatureOf(b.callee(call)).Params())
			for at, argument := range first(call.Args, len(params)) {
				if ty := b.info.TypeOf(argument); ty != nil && isPointer(ty) && isAny(params[at]) {
					decoded.addDocument(ty)
				}
			}
		}
		if record, isStruct := node.(*ast.StructType); isStruct && slices.ContainsFunc(record.Fields.List, hasJSONTag) {
			tagged.addDocument(b.info.TypeOf(record))
		}
		return true
	})
	for _, literal := range tagged.literals {
		decoded.add(literal)
	}
	return append(first(decoded.literals, mostDocuments), Literal{"Text": "{}"}, Literal{"Text": "[]"})
}

// decodedDocuments gives one for each type that is known to be read from JSON. The records with
// most fields come first, since tests get the first that serves.
func (b *builder) decodedDocuments() []Literal {
	var all gathering
	fields := func(ty types.Type) int {
		if named := namedOf(ty); named != nil {
			ty = named
		}
		if record, isStruct := ty.Underlying().(*types.Struct); isStruct {
			return record.NumFields()
		}
		return 0
	}
	ranked := slices.Clone(b.decoded)
	slices.SortStableFunc(ranked, func(one, other types.Type) int { return fields(other) - fields(one) })
	for _, ty := range ranked {
		all.addDocument(ty)
	}
	return first(all.literals, mostDocuments)
}

func (g *gathering) addDocument(ty types.Type) {
	for depth := deepestDocument; depth > 0; depth-- {
		if text := document(ty, depth); len(text) <= longestLiteral && strings.ContainsAny(text[:1], "{[") {
			g.add(literalOf(constant.MakeString(text), types.Typ[types.String]))
			return
		}
	}
}

// withSingleMembers adds, for each member of an object, one that has no other. It reads best in a test.
func withSingleMembers(documents []Literal) []Literal {
	var all gathering
	for _, whole := range documents {
		all.add(whole)
	}
	for _, whole := range documents {
		var members map[string]json.RawMessage
		_ = json.Unmarshal([]byte(whole["Text"].(string)), &members)
		for _, name := range sortedKeys(members) {
			all.add(Literal{"Text": "{" + strconv.Quote(name) + ":" + string(members[name]) + "}"})
		}
	}
	return first(all.literals, 2*mostDocuments)
}

func hasJSONTag(field *ast.Field) bool {
	return field.Tag != nil && strings.Contains(field.Tag.Value, "json:")
}

// document gives "null" for what it cannot spell.
func document(ty types.Type, depth int) string {
	for isPointer(ty) {
		ty = types.Unalias(ty).(*types.Pointer).Elem()
	}
	if ty.String() == "time.Time" {
		return `"2020-03-14T09:30:00Z"`
	}
	if own, _, _ := types.LookupFieldOrMethod(ty, true, nil, "UnmarshalJSON"); own != nil {
		return "null"
	}
	switch under := ty.Underlying().(type) {
	case *types.Basic:
		return scalarDocument(under)
	case *types.Interface:
		if under.Empty() {
			return `"a"`
		}
	case *types.Slice:
		if depth > 0 && !types.Identical(under.Elem(), types.Typ[types.Byte]) {
			return "[" + document(under.Elem(), depth-1) + "]"
		}
	case *types.Map:
		if depth > 0 {
			return `{"key":` + document(under.Elem(), depth-1) + "}"
		}
	case *types.Struct:
		if depth > 0 {
			return "{" + strings.Join(members(under, depth), ",") + "}"
		}
	}
	return "null"
}

func scalarDocument(ty *types.Basic) string {
	switch {
	case ty.Info()&types.IsString != 0:
		return `"a"`
	case ty.Info()&types.IsBoolean != 0:
		return "true"
	}
	return "1"
}

// members leaves out what would make the text too long for a literal.
func members(record *types.Struct, depth int) (texts []string) {
	room := longestLiteral * (depth + 1) / (deepestDocument + 2)
	for at, field := range fieldsOf(record) {
		name, _, _ := strings.Cut(reflect.StructTag(record.Tag(at)).Get("json"), ",")
		if name == "-" || !field.Exported() && !field.Embedded() {
			continue
		}
		value := document(field.Type(), depth-1)
		// Texts and numbers differ, so that a test notices when two are mixed up.
		if value == `"a"` {
			value = strconv.Quote(strings.ToLower(field.Name()))
		} else if value == "1" {
			value = strconv.Itoa(at + 1)
		}
		text := strconv.Quote(cmp.Or(name, field.Name())) + ":" + value
		if field.Embedded() && name == "" && strings.HasPrefix(value, "{") {
			text = value[1 : len(value)-1]
		}
		if value != "null" && text != "" && len(text) < room {
			texts, room = append(texts, text), room-len(text)-1
		}
	}
	return texts
}
