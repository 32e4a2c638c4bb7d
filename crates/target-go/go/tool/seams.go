package main

// This file fills the texts through which code reaches the world: addresses, and the paths in fields.

import (
	"go/types"
	"regexp"
	"slices"
	"strings"
)

var (
	namesURL     = regexp.MustCompile(`(?i)(url|uri|endpoint|base|server|host|addr|address)$`)
	namesAddress = regexp.MustCompile(`(?i)(host|hostport|addr|address|upstream|remote|target)$`)
	namesListen  = regexp.MustCompile(`(?i)(addr|address|listen|bind)$`)

	callsServers = regexp.MustCompile(`\bhttp\.(Client|DefaultClient|Get\(|Post|Head\(|NewRequest)`)
	dials        = regexp.MustCompile(`\bnet\.Dial`)
	listens      = regexp.MustCompile(`\bnet\.Listen(Packet)?\(`)
	writesFiles  = regexp.MustCompile(`\b(os|ioutil)\.(Create|WriteFile|OpenFile)\(`)
	readsFiles   = regexp.MustCompile(`\b(os|ioutil)\.(Open|ReadFile)\(`)
)

func (b *builder) mentions(pattern *regexp.Regexp) bool {
	if _, isKnown := b.matches[pattern]; !isKnown {
		b.matches[pattern] = pattern.Match(b.nearText())
	}
	return b.matches[pattern]
}

// addresses gives what a text of this name can be given, so that all its traffic stays within the test.
func (b *builder) addresses(name string, ty types.Type, speaksHTTP bool) (arguments []argument) {
	served := func(text, support, noun string) {
		arguments = append(arguments, argument{text, &hole{name: noun, ty: b.standard.pointerTo(support), changes: true}})
	}
	if !isString(ty) {
		return nil
	}
	if namesURL.MatchString(name) && speaksHTTP && b.standard.has("upstream") {
		if served("$.url(t)", "upstream", "server"); namesAddress.MatchString(name) {
			served("$.address(t)", "upstream", "server")
		}
	}
	if namesAddress.MatchString(name) && b.mentions(dials) {
		served("$.address", "tcpPeer", "peer")
	}
	if namesListen.MatchString(name) && b.mentions(listens) {
		arguments = append(arguments, argument{text: `"127.0.0.1:0"`})
	}
	return arguments
}

// addressWays put one of those in the place of an argument.
func (b *builder) addressWays(function *types.Func, usual way) (ways []way) {
	isDialer := func(object types.Object) bool {
		return pathOf(object) == "net" && strings.HasPrefix(object.Name(), "Dial")
	}
	speaksHTTP := b.mentions(callsServers) && !slices.ContainsFunc(b.effects.reached(function, 0), isDialer)
	for at, given := range usual.arguments {
		if given.hole != nil && given.text == "$" {
			for _, address := range b.addresses(given.hole.name, given.hole.ty, speaksHTTP) {
				ways = append(ways, usual.replaced(at, address, 2))
			}
		}
	}
	return ways
}

// addFieldSeams lets a field name a server or a file of the test's own.
func (b *builder) addFieldSeams(owner hole, field *types.Var, isPrivate bool) {
	if !b.isNear(owner.ty) || b.isSupport(field.Pkg()) || !isString(field.Type()) {
		return
	}
	arguments := b.addresses(field.Name(), field.Type(), b.mentions(callsServers))
	if namesFile.MatchString(field.Name()) && b.mentions(readsFiles) {
		arguments = append(arguments, b.temporaryFile())
	}
	if namesFile.MatchString(field.Name()) && b.mentions(writesFiles) {
		arguments = append(arguments, b.outputPath("outputFile"))
	}
	if namesFolder.MatchString(field.Name()) && (b.mentions(readsFiles) || b.mentions(writesFiles)) {
		arguments = append(arguments, b.outputPath("outputFolder"))
	}
	for _, given := range arguments {
		made := call{holes: []hole{owner}}.with(way{arguments: []argument{given}})
		value := made.text[len("(") : len(made.text)-len(")")]
		function := Function{Template: "$0." + field.Name() + " = " + value, Form: formStatement, Label: field.Name()}
		function.Private, function.Cost = isPrivate, 2
		b.add(function, made.holes)
	}
}
