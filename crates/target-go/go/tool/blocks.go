package main

// This file reads the blocks that `go tool cover` counts.

import (
	"bytes"
	"go/ast"
	"path/filepath"
	"strconv"
)

// A Block is a run of statements with one counter.
type Block struct {
	Span       Span `json:"span"`
	Statements int  `json:"statements"`
	// Reported is where a profile has the block, if a line directive moves it.
	Reported *Span `json:"reported,omitempty"`
}

func listBlocks(request InstrumentRequest) ([]Block, error) {
	w, err := load(request.Target)
	if err != nil {
		return nil, err
	}
	in := instrumenter{InstrumentRequest: request, world: w}
	blocks := []Block{}
	for _, name := range in.sources() {
		own, err := in.blocksOfFile(name)
		if err != nil {
			return nil, err
		}
		blocks = append(blocks, own...)
	}
	return blocks, nil
}

func (in *instrumenter) blocksOfFile(name string) ([]Block, error) {
	path := filepath.Join(in.Dir, name)
	plain, _ := in.read(path)
	saved, err := in.readAsSaved(path)
	if err != nil {
		return nil, err
	}
	blocks, err := in.blocksOfSource(name, plain)
	if err != nil || bytes.Equal(plain, saved) {
		return blocks, err
	}
	moved, err := in.blocksOfSource(name, saved)
	if err != nil || len(moved) != len(blocks) {
		return blocks, err
	}
	file, err := in.parse(name, saved)
	if err != nil {
		return nil, err
	}
	lines := in.fileSet.File(file.Pos())
	// A profile names the file that the start of the block's declaration is said to be in.
	for _, declaration := range file.Decls {
		start := lines.PositionFor(declaration.Pos(), false).Line
		for at, block := range blocks {
			if block.Span.Line >= start {
				moved[at].Span.File = filepath.Base(lines.Position(declaration.Pos()).Filename)
				blocks[at].Reported = &moved[at].Span
			}
		}
	}
	return blocks, nil
}

func (in *instrumenter) blocksOfSource(name string, source []byte) ([]Block, error) {
	covered, err := in.coverSource(source, 0)
	if err != nil {
		return nil, err
	}
	file, err := in.parse(name, covered)
	if err != nil {
		return nil, err
	}
	return blocksIn(file.Decls[len(file.Decls)-1], name), nil
}

// blocksIn reads the table that `go tool cover` has appended to the file of this name.
func blocksIn(table ast.Decl, name string) (blocks []Block) {
	columns := map[string][]ast.Expr{}
	ast.Inspect(table, func(node ast.Node) bool {
		entry, isEntry := node.(*ast.KeyValueExpr)
		if isEntry {
			columns[entry.Key.(*ast.Ident).Name] = entry.Value.(*ast.CompositeLit).Elts
		}
		return !isEntry
	})
	for at, statements := range columns["NumStmt"] {
		words := columns["Pos"][3*at:]
		ends := numberIn(words[2])
		span := Span{name, numberIn(words[0]), ends & 0xffff, numberIn(words[1]), ends >> 16}
		blocks = append(blocks, Block{Span: span, Statements: numberIn(statements)})
	}
	return blocks
}

func numberIn(literal ast.Expr) int {
	number, _ := strconv.ParseInt(literal.(*ast.BasicLit).Value, 0, 64)
	return int(number)
}
