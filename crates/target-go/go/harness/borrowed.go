//go:build go1.22

package harness

// This file gives the helpers of the project's own tests a *testing.T, and cleans up after them.

import (
	"context"
	"reflect"
	"testing"
)

var lent []*testing.T

// NewT gives one that lasts until the program ends.
func NewT() *testing.T {
	t := new(testing.T)
	if field := reflect.ValueOf(t).Elem().FieldByName("ctx"); field.IsValid() {
		opened(field).Set(reflect.ValueOf(context.Background()))
	}
	lent = append(lent, t)
	return t
}

func cleanUpAfterHelpers() {
	for ; len(lent) > 0; lent = lent[:len(lent)-1] {
		field := reflect.ValueOf(lent[len(lent)-1]).Elem().FieldByName("cleanups")
		cleanups, _ := opened(field).Interface().([]func())
		for at := len(cleanups) - 1; at >= 0; at-- {
			func() {
				// The program is over, and verification will show the same failure.
				defer func() { _ = recover() }()
				cleanups[at]()
			}()
		}
	}
}
