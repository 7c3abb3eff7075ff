package policy

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/plimsoll-dev/plimsoll/form"
	"github.com/plimsoll-dev/plimsoll/internal/policy/yamltree"
)

// Problem is something wrong with a policy, and how to fix it.
type Problem struct {
	// File is set when Line counts from the start of a file instead of the key's text.
	File string `json:"file,omitempty"`
	// Key is the ConfigMap key whose text is at fault, which may be DefaultsKey, ClusterKey or AnnotationKey.
	Key  string `json:"key,omitempty"`
	Line int    `json:"line,omitempty"`
	// For is the entry that was being read, when the fault lies in what it inherits.
	For string `json:"for,omitempty"`
	// Field is a path such as steps[2].setWeight.
	Field   string `json:"field,omitempty"`
	Message string `json:"message"`
}

// Warning is a Problem that leaves the policy usable.
type Warning = Problem

// Place says where the problem is: "web, line 3" or "plimsoll.yaml:9".
func (p Problem) Place() string {
	switch {
	case p.File != "" && p.Line > 0:
		return fmt.Sprintf("%s:%d", Printable(p.File), p.Line)
	case p.File != "":
		return Printable(p.File)
	case p.Line > 0:
		return fmt.Sprintf("%s, line %d", p.entryName(), p.Line)
	}
	return p.entryName()
}

// Detail is the rest of the message, after Place.
func (p Problem) Detail() string {
	parts := []string{numberSteps(p.Field), p.Message}
	if p.File != "" {
		parts = slices.Insert(parts, 0, p.entryName())
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}

var stepIndex = regexp.MustCompile(`\bsteps\[([0-9]{1,4})\]\.?`)

// numberSteps turns steps[0].pause into "step 1, pause", so that steps have the numbers that a rollout shows.
func numberSteps(path string) string {
	found := stepIndex.FindStringSubmatchIndex(path)
	if found == nil {
		return path
	}
	index, _ := strconv.Atoi(path[found[2]:found[3]]) // The pattern admits only digits.
	parts := []string{strings.TrimSuffix(path[:found[0]], "."), fmt.Sprint("step ", index+1), path[found[1]:]}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

func (p Problem) String() string { return p.Place() + ": " + p.Detail() }

func (p Problem) entryName() string {
	if p.For != "" {
		return Printable(fmt.Sprintf("%s (as %s inherits it)", p.Key, p.For))
	}
	return Printable(p.Key)
}

// Problems is the error of a policy that cannot be used. It is never empty.
type Problems []Problem

// Error gives only the first problem, to stay short enough for a status.
func (p Problems) Error() string {
	if len(p) == 1 {
		return p[0].String()
	}
	return fmt.Sprintf("%s (and %d more; plimsoll lint lists them)", p[0], len(p)-1)
}

const (
	maxProblems     = 20
	maxMessageRunes = 500
)

// report gathers what reading one entry finds.
type report struct {
	parser             *Parser
	entry              string
	problems, warnings []Problem
	// faults counts the problems, including those past maxProblems.
	faults int
	// stages counts those of merge that have run.
	stages int
}

func (r *report) add(list *[]Problem, p Problem) {
	if p.Key != r.entry && p.Key != AnnotationKey {
		p.For = r.entry
	}
	p.Field, p.Message = Printable(p.Field), Printable(p.Message)
	if len(*list) < maxProblems && !slices.Contains(*list, p) {
		*list = append(*list, p)
	}
}

func (r *report) refuse(p Problem) {
	r.faults++
	r.add(&r.problems, p)
}

func (r *report) Entry() string { return r.entry }

func (r *report) Faults() int { return r.faults }

func (r *report) Refuse(at form.Place, message string) { r.refuse(problemAt(at, message)) }

func (r *report) Warn(at form.Place, message string) { r.add(&r.warnings, problemAt(at, message)) }

func problemAt(at form.Place, message string) Problem {
	return Problem{Key: at.Key, Line: at.Line, Field: at.Path, Message: message}
}

func (r *report) failed() bool { return r.faults > 0 }

// textProblem turns an error from the YAML reader into a Problem.
func textProblem(key string, err error) Problem {
	if located, ok := errors.AsType[*yamltree.Error](err); ok {
		return Problem{Key: key, Line: located.Line, Message: Printable(located.Message)}
	}
	return Problem{Key: key, Message: Printable(err.Error())}
}

// Printable makes text from a file safe and short enough for one line of a terminal.
func Printable(text string) string {
	var out strings.Builder
	count := 0
	for _, r := range text {
		if count++; count > maxMessageRunes {
			return out.String() + "..."
		}
		if unicode.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}
