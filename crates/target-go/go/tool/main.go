// The tool does for testwright what needs Go's own parser and type checker.
//
// Its one argument names a command, which reads a JSON request from standard input and writes a JSON
// response to standard output.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
)

var commands = map[string]func() (any, error){
	"answer":     serve(readAnswer),
	"blocks":     serve(listBlocks),
	"brief":      serve(brief),
	"catalog":    serve(readCatalog),
	"instrument": serve(instrument),
	"mutate":     serve(mutate),
	"parse":      serve(parseAll),
	"program":    serve(instrumentProgram),
	"tidy":       serve(tidy),
	"tokens":     serve(readTokens),
}

func main() {
	if os.Getenv(overlayVariable) != "" {
		fmt.Fprintln(os.Stderr, vetThroughOverlay())
		os.Exit(1)
	}
	if os.Getenv(coverOverlayVariable) != "" {
		fmt.Fprintln(os.Stderr, coverThroughOverlay())
		os.Exit(1)
	}
	if len(os.Args) != 2 || commands[os.Args[1]] == nil {
		fmt.Fprintln(os.Stderr, "usage: tool COMMAND <request.json")
		os.Exit(2)
	}
	response, err := commands[os.Args[1]]()
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(response)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func serve[Request, Response any](command func(Request) (Response, error)) func() (any, error) {
	return func() (any, error) {
		var request Request
		if err := json.NewDecoder(os.Stdin).Decode(&request); err != nil {
			return nil, err
		}
		return command(request)
	}
}

func sortedKeys[Value any](table map[string]Value) []string {
	keys := make([]string, 0, len(table))
	for key := range table {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	return keys
}

func first[Element any](list []Element, most int) []Element {
	return list[:min(len(list), most)]
}
