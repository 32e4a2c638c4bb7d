package main

// This file rewrites a program, and the packages of the project that it links, to call the probe.

import (
	"fmt"
	"path/filepath"
	"slices"
)

// probeStandIns lists the functions of the standard library that the probe has namesakes for.
var probeStandIns = map[string][]string{
	"time":    {"Now", "Since", "Until"},
	"os":      {"Hostname", "Getuid", "Geteuid"},
	"runtime": {"NumCPU", "Version", "GOOS", "GOARCH"},
}

// instrumentProgram names the files of other packages by their whole paths.
func instrumentProgram(request InstrumentRequest) (*Instrumented, error) {
	w, err := load(request.Target)
	if err != nil {
		return nil, err
	}
	in := newInstrumenter(request, w)
	for _, path := range append(slices.DeleteFunc(slices.Clone(w.Deps), func(it string) bool { return !w.isSibling(it) }), w.ImportPath) {
		for number, name := range w.listings[path].sources() {
			if err := in.withProbe(w.listings[path], name, number); err != nil {
				return nil, err
			}
		}
	}
	return &in.Instrumented, nil
}

func (in *instrumenter) withProbe(listed *listing, name string, number int) error {
	place := filepath.Join(listed.Dir, name)
	source, err := in.read(place)
	if err == nil {
		source, err = in.coverSource(source, number)
	}
	if err != nil {
		return err
	}
	file, err := in.parse(name, source)
	if err != nil {
		return err
	}
	if listed == in.listing {
		place = name
	}
	r := &rewrite{file: file, source: source}
	in.countRegions(r, place)
	r.insert(r.offset(file.Name.End()), fmt.Sprintf("; import %s %q", hooks, in.Harness))
	ending := "\nvar _ = " + hooks + ".Hit\n" + r.useStandIns(probeStandIns)
	return in.put(listed, name, append(r.apply(source), ending...))
}
