package policy

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// File is the policies in one file. Every problem in it has the file's name and line.
type File struct {
	Name    string
	Entries []Entry
	// Problems and Warnings are all that was found, each once.
	Problems Problems
	Warnings []Warning

	// Refused means that nothing in the file could be used. Problems says why.
	Refused bool

	parser *Parser
	held   contents
	cost   int
}

// Entry is one Deployment's policy.
type Entry struct {
	// Namespace is empty if the file gives none, and Name for a bare policy.
	Namespace, Name string
	// Policy is nil if the entry has Problems.
	Policy   *Policy
	Problems Problems
	Warnings []Warning
}

// ReadFile reads a bare policy, which it lays over d, or every layer among a file's
// manifests. Its error, a Problems, means that it found neither.
func (p *Parser) ReadFile(name string, r io.Reader, d Defaults) (*File, error) {
	f := p.ScanFile(name, r)
	if p.ResolveFiles([]*File{f}, d, ""); f.Refused {
		return nil, f.Problems
	}
	return f, nil
}

// refuse gives up on the whole file.
func (f *File) refuse(p Problem) {
	p.File = f.Name
	*f = File{Name: f.Name, Problems: Problems{p}, Refused: true, parser: f.parser}
}

// add records an entry, whose problems and warnings place moves into their files.
func (f *File) add(e Entry, err error, place func(Problem) Problem) {
	if problems, ok := errors.AsType[Problems](err); ok {
		e.Problems = slices.Clone(problems)
	} else if err != nil {
		e.Problems = Problems{{Key: e.Name, Message: err.Error()}}
	}
	for i := range e.Problems {
		e.Problems[i] = place(e.Problems[i])
		f.report(e.Problems[i])
	}
	for i := range e.Warnings {
		e.Warnings[i] = place(e.Warnings[i])
	}
	f.Entries, f.Warnings = append(f.Entries, e), append(f.Warnings, e.Warnings...)
	f.charge(e)
}

func (f *File) warn(line int, format string, args ...any) {
	warning := Warning{File: f.Name, Line: line, Message: Printable(fmt.Sprintf(format, args...))}
	f.Warnings = append(f.Warnings, warning)
	f.charge(Entry{Warnings: []Warning{warning}})
}

func (f *File) report(p Problem) {
	f.Problems = append(f.Problems, p)
	f.charge(Entry{Problems: Problems{p}})
}

// MaxFileCost bounds the policies of one file, as written and as lint reports
// them. Each entry counts its defaults again: 100 KiB of defaults and 50,000
// empty entries fit in one ConfigMap, but come to 5 GiB.
const MaxFileCost = 24 << 20

// charge counts what lint would report of e against MaxFileCost.
func (f *File) charge(e Entry) {
	reported, _ := json.MarshalIndent(e, "      ", "  ") // An entry is plain data.
	f.cost += len(reported)
}

func tooManyPolicies() Problem {
	return Problem{Message: fmt.Sprintf("its policies, each with its defaults, come to more than the limit of %d MiB; pass fewer at a time", MaxFileCost>>20)}
}

// Select returns the usable entry of that name, or NAMESPACE/NAME. With only one entry, name may be empty.
func (f *File) Select(name string) (*Entry, error) {
	var matches []*Entry
	var names []string
	for i, e := range f.Entries {
		names = append(names, strings.TrimPrefix(e.Namespace+"/"+e.Name, "/"))
		if name == "" || e.Name == "" || name == e.Name || name == names[i] {
			matches = append(matches, &f.Entries[i])
		}
	}
	listed := Printable(strings.Join(names, ", "))
	switch {
	case len(matches) == 1 && matches[0].Policy == nil:
		return nil, matches[0].Problems
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		return nil, fmt.Errorf("%s holds several policies; name one of %s", f.Name, listed)
	case len(f.Entries) == 0 && len(f.Problems) > 0:
		return nil, f.Problems
	}
	return nil, fmt.Errorf("%s has no entry for %s; it has: %s", f.Name, cmp.Or(name, "any Deployment"), cmp.Or(listed, "none"))
}

// Join returns the entries and problems of several files as those of one.
func Join(files []*File) *File {
	joined := &File{}
	var names []string
	for _, f := range files {
		names = append(names, f.Name)
		joined.Entries, joined.Problems = append(joined.Entries, f.Entries...), append(joined.Problems, f.Problems...)
	}
	joined.Name = strings.Join(names, " with ")
	return joined
}
