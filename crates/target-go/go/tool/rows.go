package main

// This file gives a fake database rows of the shapes that the subject scans.

import (
	"fmt"
	"go/ast"
	"go/types"
	"strconv"
	"strings"
)

func (b *builder) addRows() {
	if !b.standard.has("fakeDatabase") {
		return
	}
	for _, near := range append([]checked{b.checked}, b.siblingsImporting("database/sql")...) {
		near.inspect(func(node ast.Node) bool {
			call, isCall := node.(*ast.CallExpr)
			if !isCall || near.callee(call) == nil || near.callee(call).Name() != "Scan" || pathOf(near.callee(call)) == "fmt" ||
				!signatureOf(near.callee(call)).Variadic() || call.Ellipsis.IsValid() {
				return true
			}
			var columns []hole
			for _, target := range call.Args {
				columns = append(columns, hole{name: columnName(target), ty: columnType(near.info.TypeOf(target))})
			}
			b.addRow(columns)
			return true
		})
	}
}

// addRow offers a database with a usual row, whose values all differ, and any further row.
func (b *builder) addRow(columns []hole) {
	var usual, free []string
	for at, column := range columns {
		value := strconv.Itoa(at + 1)
		switch {
		case isString(column.ty):
			value = strconv.Quote(column.name)
		case column.ty == types.Typ[types.Bool]:
			value = "true"
		case column.ty.String() == "time.Time":
			value = fmt.Sprintf("%s.Date(2020, 3, %s, 0, 0, 0, 0, %[1]s.UTC)", b.importName("time", "time"), value)
		}
		usual, free = append(usual, value), append(free, holeAt(at+1))
	}
	database := b.standard.pointerTo("fakeDatabase")
	// The empty one comes first, as the plainest.
	b.supply(b.typeOf(namedOf(database)))
	made := b.standard.helper(b, "newFakeDatabase") + "(t).addRow(" + strings.Join(usual, ", ") + ")"
	b.add(Function{Template: made, Form: formPure, Label: "row"}, nil, database)
	holes := append([]hole{{name: "self", ty: database, changes: true}}, columns...)
	b.add(Function{Template: "$0.addRow(" + strings.Join(free, ", ") + ")", Form: formStatement, Label: "row"}, holes)
}

func columnName(target ast.Expr) string {
	name := types.ExprString(withoutIndirection(target))
	return lowerFirst(name[strings.LastIndex(name, ".")+1:])
}

// columnType is what a driver gives for a target of Scan.
func columnType(target types.Type) types.Type {
	for target != nil && isPointer(target) {
		target = types.Unalias(target).(*types.Pointer).Elem()
	}
	if target == nil {
		return types.Typ[types.String]
	}
	if target.String() == "time.Time" {
		return target
	}
	switch under := target.Underlying().(type) {
	case *types.Basic:
		if under.Info()&types.IsInteger != 0 {
			return types.Typ[types.Int]
		}
		return under
	case *types.Struct:
		if under.NumFields() == 2 && under.Field(1).Name() == "Valid" {
			return columnType(under.Field(0).Type())
		}
	}
	return types.Typ[types.String]
}
