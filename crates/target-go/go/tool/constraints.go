package main

// This file finds the build constraint that the tests of each source file must repeat.

import (
	"go/ast"
	"go/build"
	"go/build/constraint"
	"go/types"
	"io"
	"path/filepath"
	"slices"
	"strings"
)

func (b *builder) readConstraints() {
	b.Constraints, b.Homes = map[string]string{}, map[string]string{}
	for _, file := range b.files {
		name := filepath.Base(b.fileSet.File(file.Pos()).Name())
		conditions := writtenConstraints(file)
		for _, tag := range impliedTags(name) {
			conditions = append(conditions, &constraint.TagExpr{Tag: tag})
		}
		if slices.Contains(b.CgoFiles, name) {
			conditions = append(conditions, &constraint.TagExpr{Tag: "cgo"})
		}
		if len(conditions) == 0 {
			continue
		}
		all := conditions[0]
		for _, condition := range conditions[1:] {
			if condition.String() != all.String() {
				all = &constraint.AndExpr{X: all, Y: condition}
			}
		}
		b.Constraints[name] = all.String()
	}
}

// confine has a support built only where the type that it stands in for is.
func (b *builder) confine(support string, ty types.Type) {
	if named := namedOf(ty); named != nil && named.Obj().Pkg() == b.types {
		if file := filepath.Base(b.fileSet.File(named.Obj().Pos()).Name()); b.Constraints[file] != "" {
			b.Homes[support] = file
		}
	}
}

func writtenConstraints(file *ast.File) (old []constraint.Expr) {
	for _, group := range file.Comments {
		for _, comment := range group.List {
			condition, err := constraint.Parse(comment.Text)
			if err != nil || comment.Pos() > file.Package {
				continue
			}
			if constraint.IsGoBuild(comment.Text) {
				return []constraint.Expr{condition}
			}
			old = append(old, condition)
		}
	}
	return old
}

// impliedTags gives the system and the architecture in which a file's name ends.
func impliedTags(name string) (tags []string) {
	words := strings.Split(strings.TrimSuffix(name, ".go"), "_")[1:]
	// Only go/build knows which words are such names: a file that ends in one fits no made-up system.
	nowhere := build.Context{GOOS: "none", GOARCH: "none", OpenFile: func(string) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader("package p")), nil
	}}
	for at := len(words) - 1; at >= 0 && len(tags) < 2; at-- {
		if fits, _ := nowhere.MatchFile("", "file_"+words[at]+".go"); fits {
			break
		}
		tags = slices.Insert(tags, 0, words[at])
	}
	return tags
}
