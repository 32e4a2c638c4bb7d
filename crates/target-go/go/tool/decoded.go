package main

// This file finds the records that the subject and its neighbours read from JSON, and makes streams of them.

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

const (
	mostStreamedTypes = 4
	longestStream     = 3
)

// siblingsImporting checks the source of those that the subject imports itself.
func (b *builder) siblingsImporting(path string) (siblings []checked) {
	for _, listed := range b.nearListings()[1:] {
		if slices.Contains(listed.Imports, path) {
			if sibling, err := b.checkListed(listed); err == nil {
				siblings = append(siblings, sibling)
			}
		}
	}
	return siblings
}

// findDecoded notes what encoding/json is given to fill.
func (b *builder) findDecoded() {
	for _, near := range append([]checked{b.checked}, b.siblingsImporting("encoding/json")...) {
		near.inspect(func(node ast.Node) bool {
			call, isCall := node.(*ast.CallExpr)
			if isCall && near.callee(call) != nil && pathOf(near.callee(call)) == "encoding/json" &&
				slices.Contains([]string{"Decode", "Unmarshal"}, near.callee(call).Name()) && len(call.Args) > 0 {
				if ty := near.info.TypeOf(call.Args[len(call.Args)-1]); ty != nil && isPointer(ty) {
					b.decoded = append(b.decoded, types.Unalias(ty).(*types.Pointer).Elem())
				}
			}
			return true
		})
	}
}

// decodedRecords gives the named structs among them, as the subject knows them.
func (b *builder) decodedRecords() (records []*types.Named) {
	for _, ty := range b.decoded {
		for _, owner := range append([]*types.Package{b.types}, b.types.Imports()...) {
			if namedOf(ty) == nil || pathOf(namedOf(ty).Obj()) != owner.Path() || owner.Scope().Lookup(namedOf(ty).Obj().Name()) == nil {
				continue
			}
			record := namedOf(owner.Scope().Lookup(namedOf(ty).Obj().Name()).Type())
			if record == nil || slices.Contains(records, record) || !b.isNear(record) {
				continue
			}
			_, isStruct := record.Underlying().(*types.Struct)
			if isVisible, _ := b.isVisible(record.Obj()); isStruct && isVisible && !holdsLock(record) {
				records = append(records, record)
			}
		}
	}
	return first(records, mostStreamedTypes)
}

// go vet objects to a copy of such a record.
func holdsLock(record *types.Named) bool {
	return slices.ContainsFunc(fieldsOf(record.Underlying().(*types.Struct)), func(field *types.Var) bool { return isLock(field.Type()) })
}

func (b *builder) isStreamed(ty types.Type) bool { return slices.Contains(b.streamed, namedOf(ty)) }

// addStreams lets a reader give records as JSON, whose fields the search varies one by one.
func (b *builder) addStreams(reader *Type) {
	stream := b.standard.pointerTo("jsonStream")
	model, _ := b.variableType(stream)
	model.Kind, model.Fields, model.Noun, model.isSupplied, model.isOffered = kindOpaque, nil, "input", true, true
	b.addSubtype(reader, stream)
	for _, record := range b.streamed {
		var holes []hole
		var texts []string
		for at := range longestStream {
			holes, texts = append(holes, hole{name: nounOf(record), ty: record}), append(texts, holeAt(at))
			template := b.standard.helper(b, "jsonLines") + "(t, " + strings.Join(texts, ", ") + ")"
			b.add(Function{Template: template, Form: formPure, Label: "reader", Private: b.isPrivateType(record)}, holes, stream)
		}
	}
}
