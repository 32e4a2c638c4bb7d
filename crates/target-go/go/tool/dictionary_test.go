package main

import (
	"fmt"
	"math"
	"strings"
	"testing"
)

func TestTheDictionaryKeepsLiteralsByWhereTheyStand(t *testing.T) {
	target := inModule(t, map[string]string{
		"shop.go": `package shop
import _ "errors"
// Parse takes "3 kg", as "example.test/units" does.
func Parse(text string, size uint8, first rune, share float64) bool {
	return text == "kg" || text == "kg" || size == 7 || first == 'é' || share == 2 ||
		text == "\xff" || text == "` + strings.Repeat("long", longestLiteral) + `"
}`,
		"README.md":              `Try "1.5 t".`,
		"private.md":             `The password is "made up".`,
		"shop_test.go":           "package shop\nimport _ \"testing\"\nvar _, _ = \"by hand\", 12",
		"shop_generated_test.go": "package shop\nvar _ = \"ours\"",
	})
	request := CatalogRequest{Target: target, Ours: []string{"shop_generated_test.go"}, Ignored: []string{"private.md"}}
	dictionary := catalogOf(t, request).Dictionary
	tests := []struct {
		name string
		list []Literal
		want string
	}{
		{"code", dictionary.Tokens, fmt.Sprint("Text:kg Unsigned:7 Char:é Float:", math.Float64bits(2))},
		{"documentation", dictionary.Examples, "Text:3 kg Text:1.5 t"},
		{"tests", dictionary.FromTests, "Text:by hand Signed:12"},
	}
	for _, tt := range tests {
		if got := spellLiterals(tt.list...); got != tt.want {
			t.Errorf("%s: got %s, want %s", tt.name, got, tt.want)
		}
	}
}

func spellLiterals(literals ...Literal) string {
	var texts []string
	for _, literal := range literals {
		for kind, value := range literal {
			texts = append(texts, fmt.Sprintf("%s:%v", kind, value))
		}
	}
	return strings.Join(texts, " ")
}
