//go:build go1.22

package harness

// This file reads requests and writes responses, as the host's `protocol.rs` lays them out.

import (
	"encoding/binary"
	"math"
	"reflect"
)

type reader []byte

func (r *reader) take(length int) []byte {
	taken := (*r)[:length]
	*r = (*r)[length:]
	return taken
}

func (r *reader) tag() byte { return r.take(1)[0] }

func (r *reader) count() int { return int(binary.LittleEndian.Uint32(r.take(4))) }

func (r *reader) bytes() []byte { return r.take(r.count()) }

// literal fills a zeroed variable, and says whether the literal fits its type.
func (r *reader) literal(into reflect.Value) bool {
	kind := into.Kind()
	isSequence := kind == reflect.Slice || kind == reflect.Array
	switch tag := r.tag(); {
	case tag == tagBool && kind == reflect.Bool:
		into.SetBool(r.tag() != 0)
	case tag == tagSigned || tag == tagUnsigned:
		return setInteger(into, binary.LittleEndian.Uint64(r.take(16)))
	case tag == tagChar:
		return setInteger(into, uint64(r.count()))
	case tag == tagFloat && into.CanFloat():
		into.SetFloat(math.Float64frombits(binary.LittleEndian.Uint64(r.take(8))))
	case (tag == tagText || tag == tagBytes) && kind == reflect.String:
		into.SetString(string(r.bytes()))
	case tag == tagBytes && isSequence && into.Type().Elem().Kind() == reflect.Uint8:
		content := r.bytes()
		if !makeRoom(into, len(content)) {
			return false
		}
		copy(into.Bytes(), content)
	case tag == tagList && isSequence:
		return r.elements(into)
	case tag == tagList && kind == reflect.Map:
		return r.entries(into)
	default:
		return tag == tagUnknown
	}
	return true
}

func (r *reader) elements(into reflect.Value) bool {
	length := r.count()
	fits := makeRoom(into, length)
	for at := 0; fits && at < length; at++ {
		fits = r.literal(into.Index(at))
	}
	return fits
}

func (r *reader) entries(into reflect.Value) bool {
	into.Set(reflect.MakeMap(into.Type()))
	for range r.count() {
		key, value := reflect.New(into.Type().Key()).Elem(), reflect.New(into.Type().Elem()).Elem()
		isPair := r.tag() == tagVariant && r.count() == 0 && r.count() == 2
		if !isPair || !r.literal(key) || !r.literal(value) {
			return false
		}
		into.SetMapIndex(key, value)
	}
	return true
}

func setInteger(into reflect.Value, bits uint64) bool {
	switch {
	case into.CanInt():
		into.SetInt(int64(bits))
	case into.CanUint():
		into.SetUint(bits)
	default:
		return false
	}
	return true
}

// makeRoom leaves an empty slice nil, as it is printed.
func makeRoom(into reflect.Value, length int) bool {
	if into.Kind() == reflect.Slice && length > 0 {
		into.Set(reflect.MakeSlice(into.Type(), length, length))
	}
	return length <= into.Len()
}

type writer []byte

func (w *writer) tag(tag byte) { *w = append(*w, tag) }

func (w *writer) count(count int) { *w = binary.LittleEndian.AppendUint32(*w, uint32(count)) }

func (w *writer) number(number uint64) { *w = binary.LittleEndian.AppendUint64(*w, number) }

func (w *writer) flag(flag bool) {
	if flag {
		w.tag(1)
	} else {
		w.tag(0)
	}
}

func (w *writer) text(text string) {
	w.count(len(text))
	*w = append(*w, text...)
}

func (w *writer) variant(index, fields int) {
	w.tag(tagVariant)
	w.count(index)
	w.count(fields)
}

// dynamic starts a value that comes with its type.
func (w *writer) dynamic(ty int) {
	w.tag(tagDynamic)
	w.text(subject.Types[ty].Name)
}
