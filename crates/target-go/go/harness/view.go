//go:build go1.22

package harness

// This file records values as the catalog's types lay them out.

import (
	"cmp"
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	deepestValue = 8
	mostPointers = 2
	mostParts    = 600
	mostElements = 256
	longestText  = 4096
)

// The variants of an error. Each sentinel has one, and after those another with its message.
const (
	unnamedError = iota
	firstSentinel
)

type viewer struct {
	*writer
	parts, pointers int
	// within holds the structs that are being recorded.
	within []reflect.Value
	// whole is nil while only what a test could spell out is recorded.
	whole *wholeView
}

func view(out *writer, value reflect.Value, ty int) {
	if viewRoom > 0 {
		viewWhole(out, value, ty)
		return
	}
	viewer := viewer{writer: out}
	viewer.value(value, ty, 0)
}

// viewChanged leaves out what a call cannot change, such as whether its argument is nil.
func viewChanged(out *writer, value reflect.Value, ty int) {
	described := &subject.Types[ty]
	switch described.Kind {
	case KindInterface:
		if value.Elem().Kind() == reflect.Pointer && dynamicType(value, described) >= 0 {
			view(out, value, ty)
		} else {
			out.tag(tagUnknown)
		}
	case KindHandle, KindError:
		out.tag(tagUnknown)
	default:
		view(out, value, ty)
	}
}

func (v *viewer) value(value reflect.Value, ty, depth int) {
	switch v.parts++; {
	case v.whole != nil:
		v.wholeValue(value, ty, depth)
	case v.parts > mostParts || depth > deepestValue:
		v.tag(tagUnknown)
	default:
		v.byKind(value, ty, depth)
	}
}

func (v *viewer) byKind(value reflect.Value, ty, depth int) {
	switch described := &subject.Types[ty]; described.Kind {
	case KindBytes, KindList, KindMap:
		v.collection(value, described, depth)
	case KindStruct:
		if !value.CanAddr() {
			value = copyOf(value)
		}
		v.variant(0, len(described.Parts))
		v.within = append(v.within, value)
		for at, part := range described.Parts {
			v.value(opened(value.Field(described.Indices[at])), part, depth+1)
		}
		v.within = v.within[:len(v.within)-1]
	case KindVariable:
		v.variable(value, described)
	case KindPointer, KindInterface, KindError, KindHandle:
		v.reference(value, described, depth)
	default:
		v.scalar(value, described.Kind)
	}
}

func (v *viewer) scalar(value reflect.Value, kind Kind) {
	switch {
	case kind == KindBool:
		v.tag(tagBool)
		v.flag(value.Bool())
	case kind == KindInt:
		v.tag(tagSigned)
		v.number(uint64(value.Int()))
		v.number(uint64(value.Int() >> 63))
	case kind == KindUint:
		v.tag(tagUnsigned)
		v.number(value.Uint())
		v.number(0)
	case kind == KindFloat:
		v.tag(tagFloat)
		v.number(math.Float64bits(value.Float()))
	case kind == KindChar && utf8.ValidRune(rune(value.Int())):
		v.tag(tagChar)
		v.count(int(value.Int()))
	case kind == KindText:
		v.textValue(value.String())
	default:
		v.tag(tagUnknown)
	}
}

func (v *viewer) textValue(text string) {
	switch {
	case v.whole == nil && (len(text) > longestText || !utf8.ValidString(text)) || differsInATest(text):
		v.tag(tagUnknown)
		return
	case utf8.ValidString(text):
		v.tag(tagText)
	default:
		v.tag(tagBytes)
	}
	v.content(text)
}

// differsInATest tells a text that names a folder of this machine, the harness or a closure.
func differsInATest(text string) bool {
	_, symbol, isSymbol := strings.Cut(text, subject.Module)
	if isSymbol && (strings.Contains(symbol, ".func") || strings.Contains(symbol, "._call")) {
		return true
	}
	if strings.Contains(text, subject.Root) {
		sources |= sourcePath
		return true
	}
	return strings.Contains(text, scratch) || strings.Contains(strings.ToLower(text), "testwright")
}

func (v *viewer) variable(value reflect.Value, described *Type) {
	v.variant(0, 1)
	if value.Kind() != reflect.Pointer {
		v.value(value, described.Elem, 1)
	} else if value.IsNil() {
		v.tag(tagUnknown)
	} else {
		v.value(value.Elem(), described.Elem, 1)
	}
}

func (v *viewer) collection(value reflect.Value, described *Type, depth int) {
	length := value.Len()
	// Within a value, an empty collection stands for nil: reflect.DeepEqual tells the two apart.
	isAmbiguous := depth > 0 && length == 0 && value.Kind() != reflect.Array && !value.IsNil()
	isLong := length > longestText || described.Kind != KindBytes && length > mostElements
	switch {
	case v.whole == nil && (isAmbiguous || isLong):
		v.tag(tagUnknown)
	case described.Kind != KindBytes && v.parts+length > mostDigestedParts:
		v.count(length)
		v.whole.isDigested = true
	case described.Kind == KindBytes:
		content := string(copyOf(value).Bytes())
		if differsInATest(content) {
			v.tag(tagUnknown)
			return
		}
		v.tag(tagBytes)
		v.content(content)
	case described.Kind == KindList:
		v.tag(tagList)
		v.count(length)
		for at := range length {
			v.value(value.Index(at), described.Elem, depth+1)
		}
	default:
		v.entries(value, described, depth)
	}
}

func (v *viewer) entries(value reflect.Value, described *Type, depth int) {
	order := orderOf(value.Type().Key())
	if order == nil && v.whole != nil {
		v.unorderedEntries(value, described, depth)
		return
	}
	keys := value.MapKeys()
	v.tag(tagList)
	v.count(len(keys))
	if order != nil {
		slices.SortFunc(keys, order)
	}
	for _, key := range keys {
		if order == nil {
			v.tag(tagUnknown)
			continue
		}
		v.variant(0, 2)
		v.value(key, described.Key, depth+1)
		v.value(value.MapIndex(key), described.Elem, depth+1)
	}
}

func orderOf(key reflect.Type) func(a, b reflect.Value) int {
	switch zero := reflect.Zero(key); {
	case key.Kind() == reflect.String:
		return func(a, b reflect.Value) int { return cmp.Compare(a.String(), b.String()) }
	case zero.CanInt():
		return func(a, b reflect.Value) int { return cmp.Compare(a.Int(), b.Int()) }
	case zero.CanUint():
		return func(a, b reflect.Value) int { return cmp.Compare(a.Uint(), b.Uint()) }
	}
	return nil
}

func (v *viewer) reference(value reflect.Value, described *Type, depth int) {
	switch {
	case value.IsNil():
		v.tag(tagNull)
	case described.Kind == KindError:
		v.failure(value.Interface().(error))
	case described.Kind == KindPointer && v.whole == nil && v.isWithin(value):
		v.tag(tagUnknown)
	case described.Kind == KindPointer:
		v.pointee(value.Elem(), described.Elem, depth)
	default:
		known := dynamicType(value, described)
		if known < 0 {
			v.tag(tagPresent)
			return
		}
		v.dynamic(described.Parts[known])
		// A test would need a type assertion to look into a collaborator, and has no business there.
		if v.whole == nil && depth > 0 && value.Elem().Kind() == reflect.Pointer {
			v.tag(tagUnknown)
		} else {
			v.value(value.Elem(), described.Parts[known], depth+1)
		}
	}
}

// pointee records a pointer as what it points to, unless that would hide that it is not nil.
func (v *viewer) pointee(value reflect.Value, ty, depth int) {
	start := len(*v.writer)
	if v.pointers++; v.pointers > mostPointers && v.whole == nil {
		v.tag(tagUnknown)
	} else {
		v.value(value, ty, depth+1)
	}
	v.pointers--
	if written := *v.writer; len(written) == start+1 && (written[start] == tagUnknown || written[start] == tagNull) {
		written[start] = tagPresent
	}
}

// isWithin tells a pointer back to an owner, through which a test would check all a second time.
func (v *viewer) isWithin(pointer reflect.Value) bool {
	return slices.ContainsFunc(v.within, func(owner reflect.Value) bool {
		return owner.Type() == pointer.Type().Elem() && owner.Addr().UnsafePointer() == pointer.UnsafePointer()
	})
}

func dynamicType(value reflect.Value, described *Type) int {
	return slices.IndexFunc(described.Parts, func(ty int) bool {
		known := subject.Types[ty].Nil
		return known != nil && reflect.TypeOf(known).Elem() == value.Elem().Type()
	})
}

func (v *viewer) failure(err error) {
	sentinel, message, isReadable := describeError(err)
	switch {
	case sentinel < 0:
		v.variant(unnamedError, 1)
	case v.whole != nil:
		v.variant(firstSentinel+len(subject.Sentinels())+sentinel, 1)
	default:
		v.variant(firstSentinel+sentinel, 0)
		return
	}
	if isReadable {
		v.textValue(message)
	} else {
		v.tag(tagUnknown)
	}
}

// The error's methods are the subject's, so they may panic, and must not count as the program's.
func describeError(err error) (sentinel int, message string, isReadable bool) {
	reached := len(touched)
	sentinel = -1
	defer func() {
		_ = recover()
		for _, region := range touched[reached:] {
			counts[region] = 0
		}
		touched = touched[:reached]
	}()
	isIt := func(known error) bool { return known != nil && errors.Is(err, known) }
	sentinel = slices.IndexFunc(subject.Sentinels(), isIt)
	return sentinel, err.Error(), true
}
