package steer

import (
	"errors"
	"strconv"
	"strings"
)

// Ref is a pod-template-hash or a revision number, as a person typed it.
type Ref string

func (r *Ref) String() string { return string(*r) }
func (r *Ref) Type() string   { return "hash|number" }

// Set refuses an empty value, so that a script's unset variable cannot switch a guard off.
func (r *Ref) Set(text string) error {
	if *r = Ref(strings.TrimSpace(text)); *r == "" {
		return errors.New("give a pod-template-hash or a revision number")
	}
	return nil
}

func (r Ref) matches(number int64, hash string) bool {
	typed, err := strconv.ParseInt(string(r), 10, 64)
	return string(r) == hash || err == nil && typed > 0 && typed == number
}
