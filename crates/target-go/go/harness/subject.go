//go:build go1.22

package harness

// This file describes the tables that are generated for each subject.

// A Subject is the package under test.
type Subject struct {
	Package, Module string
	// The folders of the package and of its module.
	Folder, Root string
	Types        []Type
	Functions    []Function
	// Sentinels gives the errors that have a name, in the order of the error type's later variants.
	Sentinels func() []error
	ErrorType int
}

// A Kind says how values of a type are recorded.
type Kind uint8

// The kinds have the names that the catalog gives them.
const (
	KindOpaque Kind = iota
	KindBool
	KindInt
	KindUint
	KindFloat
	KindChar
	KindText
	KindBytes
	KindList
	KindMap
	KindStruct
	KindPointer
	KindInterface
	KindError
	KindHandle
	KindVariable
)

// A Type is one entry of the catalog's table of types.
type Type struct {
	Kind Kind
	// Name is set if values can be recorded with this as their dynamic type.
	Name string
	// Nil is a nil pointer to the type, for literals, interfaces and their dynamic types.
	Nil       interface{}
	Key, Elem int
	// Parts are the types of a struct's visible fields, or the known dynamic types of an interface.
	Parts   []int
	Indices []int
	// Addressed are the interfaces that take the address of a variable of this type, not its value.
	Addressed []int
}

// Slots hold a pointer to each variable.
type Slots = []interface{}

// A Function is one entry of the catalog's table of functions.
type Function struct {
	// Call takes the arguments and gives the results. It is nil for a part of a tuple.
	Call   func(Slots) Slots
	Part   int
	Params []int
	// Changes lists the parameters that are recorded after the call.
	Changes []int
	// Results are the types of the results, less a final error.
	Results []int
	// Errs: the last result is an error. Pointer: the one other result points to the value.
	// Nilable: the call has failed if that result is nil.
	Errs, Pointer, Nilable bool
	// Hollow: it leaves parts of its value nil that real callers would set.
	Hollow bool
	// Stub: it makes a stand-in, whose answers never change.
	Stub bool
	// Exits: its name or its comment says that it ends the process.
	Exits bool
}
