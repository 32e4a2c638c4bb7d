package main

// This file defines the catalog: all that tests can call and make. `src/catalog.rs` reads it.

import "go/types"

// A Catalog describes one package.
type Catalog struct {
	Items     []*Item     `json:"items,omitempty"`
	Types     []*Type     `json:"types"`
	Functions []*Function `json:"functions,omitempty"`
	ErrorType int         `json:"error_type"`
	// Sentinels are the errors that have a name.
	Sentinels []string `json:"sentinels,omitempty"`
	// Imports gives the path for each name by which templates qualify.
	Imports map[string]string `json:"imports"`
	// Supports holds the source of stubs, samples and helpers, by name.
	Supports map[string]string `json:"supports"`
	// Restorer names the support that puts a package-level variable back.
	Restorer string `json:"restorer"`
	// Unsetter names the one that removes environment variables.
	Unsetter string `json:"unsetter"`
	// Reserved are the names that the package and its own tests declare.
	Reserved []string `json:"reserved,omitempty"`
	// Constraints gives the build constraint of each file that has one.
	Constraints map[string]string `json:"constraints"`
	// Homes gives, for each stub of an interface that only some builds have, the file that declares that.
	Homes map[string]string `json:"homes,omitempty"`
	// Any spells the empty interface in the module's version of the language.
	Any        string     `json:"any"`
	Dictionary Dictionary `json:"dictionary"`
	Mocks      Mocks      `json:"mocks"`
	Routes     Routes     `json:"routes"`
}

// An Item is a function as the user wrote it.
type Item struct {
	Name           string  `json:"name"`
	Span           Span    `json:"span"`
	Public         bool    `json:"public"`
	DocumentsPanic bool    `json:"documents_panic"`
	Uncallable     *Reason `json:"uncallable"`
	// Plain is the call with a hole for each parameter as declared, whether or not values can be made.
	Plain *Function `json:"plain"`
}

// A Reason says why an item cannot be called.
type Reason struct {
	Code   string `json:"code"`
	Detail string `json:"detail"`
}

// A Span is a stretch of source. Columns count bytes.
type Span struct {
	File      string `json:"file"`
	Line      int    `json:"line"`
	Column    int    `json:"column"`
	EndLine   int    `json:"end_line"`
	EndColumn int    `json:"end_column"`
}

// A Type is that of a variable. A function that takes or gives a pointer has the type behind it.
type Type struct {
	Name string `json:"name"`
	// Noun is what a variable of the type is called.
	Noun     string `json:"noun"`
	Nameable bool   `json:"nameable,omitempty"`
	Kind     string `json:"kind"`
	Bits     int    `json:"bits,omitempty"`
	Length   *int64 `json:"length,omitempty"`
	Key      int    `json:"key,omitempty"`
	Elem     int    `json:"elem,omitempty"`
	// Fields are the visible ones, and Complete says that there are no others.
	Fields   []Field `json:"fields,omitempty"`
	Complete bool    `json:"complete,omitempty"`
	// Cases are the dynamic types of an interface that are told apart.
	Cases []int `json:"cases,omitempty"`
	// Supertypes are all for which a variable of this type can be passed as it is.
	Supertypes []Supertype `json:"supertypes,omitempty"`
	Constants  []Constant  `json:"constants,omitempty"`
	Literal    bool        `json:"literal,omitempty"`
	Sharing    string      `json:"sharing,omitempty"`

	id                    int
	source                types.Type
	isSupplied, isOffered bool
}

// A Supertype is an interface, or the type of one direction of a channel.
type Supertype struct {
	Type int `json:"ty"`
	// Pointer: it is the variable's address that is passed.
	Pointer bool `json:"pointer"`
}

// A Field belongs to a struct or a tuple, or is the value of a package-level variable.
type Field struct {
	Name  string `json:"name"`
	Index int    `json:"index"`
	Type  int    `json:"ty"`
}

// A Constant is a value that has a name.
type Constant struct {
	Name  string  `json:"name"`
	Value Literal `json:"value"`
}

// A Function is an expression or a statement, whose holes are written `$0`, `$1` and so on.
type Function struct {
	Template string `json:"template"`
	Form     string `json:"form"`
	// Label is a word for it, and for a setter the name of the field.
	Label  string  `json:"label"`
	Item   *int    `json:"item,omitempty"`
	Params []Param `json:"params,omitempty"`
	// Results lack a final error, and Value is their tuple unless there is exactly one.
	Results []int `json:"results,omitempty"`
	Value   int   `json:"value"`
	Errs    bool  `json:"errs,omitempty"`
	Pointer bool  `json:"pointer,omitempty"`
	Nilable bool  `json:"nilable,omitempty"`
	// Loose: the expression is only assignable to its type.
	Loose    bool   `json:"loose,omitempty"`
	Part     int    `json:"part,omitempty"`
	Private  bool   `json:"private,omitempty"`
	Hollow   bool   `json:"hollow,omitempty"`
	Stub     bool   `json:"stub,omitempty"`
	Exits    bool   `json:"exits,omitempty"`
	Observer string `json:"observer,omitempty"`
	Role     string `json:"role,omitempty"`
	Cost     int    `json:"cost"`
	// Borrowed: it is a helper of the project's own tests.
	Borrowed bool `json:"borrowed,omitempty"`
	// Sends: it sends a request to a router.
	Sends bool `json:"sends,omitempty"`
	// Conditions are templates. The search gives a mock no answer of which one is false.
	Conditions []string `json:"conditions,omitempty"`
}

// A Param is one hole of a function.
type Param struct {
	Name    string `json:"name"`
	Type    int    `json:"ty"`
	Pointer bool   `json:"pointer,omitempty"`
	Changes bool   `json:"changes,omitempty"`
	// Hidden: it stands for a package-level variable that the function uses, and has no hole.
	Hidden bool `json:"hidden,omitempty"`
	// Exact: the template takes its address or selects from it, so no subtype will do.
	Exact bool `json:"exact,omitempty"`
	// Nullable: it may be given nil.
	Nullable bool `json:"nullable,omitempty"`
}

// The forms of functions.
const (
	// formCall may have effects, and stands where the program has it.
	formCall = "call"
	// formPure has none and depends on its arguments alone, so it can stand where it is used.
	formPure = "pure"
	// formAccess reads a part of its argument.
	formAccess    = "access"
	formStatement = "statement"
	formConstant  = "constant"
	formComposite = "composite"
	formSetter    = "setter"
	formClosure   = "closure"
	// formConvert gives a literal as a value of an interface, or a variable in a second way.
	formConvert = "convert"
	formAssert  = "assert"
	// formPart gives one of several results.
	formPart     = "part"
	formVariable = "variable"
)
