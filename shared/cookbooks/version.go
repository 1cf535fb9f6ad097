package cookbooks

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"muster/shared/pattern"
)

var (
	constraintForm = pattern.New(`^\s*(~>|>=|<=|>|<|=)?\s*(\d{1,18}(?:\.\d{1,18}){0,2})\s*$`)
	versionForm    = pattern.New(`^\d{1,18}(\.\d{1,18}){0,2}$`)
)

// Version is a cookbook's major, minor and patch number.
type Version [3]int64

// ParseVersion takes a number that is left out as 0.
func ParseVersion(text string) (v Version, ok bool) {
	if !versionForm.MatchString(text) {
		return v, false
	}
	for i, part := range strings.Split(text, ".") {
		v[i], _ = strconv.ParseInt(part, 10, 64) // the pattern lets only short numbers through
	}
	return v, true
}

func (v Version) String() string { return fmt.Sprintf("%d.%d.%d", v[0], v[1], v[2]) }

// Compare is negative if v is the older.
func (v Version) Compare(other Version) int { return slices.Compare(v[:], other[:]) }

// Constraint is one of Chef's version constraints, whose ~> differs from semantic versioning's. The zero value allows any version.
type Constraint struct {
	operator, written string
	version           Version
}

// ParseConstraint takes a bare version as exactly that one.
func ParseConstraint(text string) (Constraint, error) {
	m := constraintForm.FindStringSubmatch(text)
	if m == nil {
		return Constraint{}, fmt.Errorf("%.80q is not a version constraint such as \">= 1.2\" or \"~> 1.2.3\"", text)
	}
	version, _ := ParseVersion(m[2])
	return Constraint{cmp.Or(m[1], "="), m[2], version}, nil
}

func (c Constraint) String() string {
	return cmp.Or(c.operator, ">=") + " " + cmp.Or(c.written, "0.0.0")
}

// Allows reports whether a version meets the constraint.
func (c Constraint) Allows(v Version) bool {
	order := v.Compare(c.version)
	switch c.operator {
	case "~>":
		fixed := max(1, strings.Count(c.written, "."))
		return order >= 0 && slices.Equal(v[:fixed], c.version[:fixed])
	case "=":
		return order == 0
	case "<=":
		return order <= 0
	case ">":
		return order > 0
	case "<":
		return order < 0
	}
	return order >= 0
}

// satisfies lets a version that is not known meet any constraint.
func satisfies(version, constraint string) (bool, error) {
	c, err := ParseConstraint(constraint)
	if err != nil {
		return false, err
	}
	v, known := ParseVersion(version)
	return !known || c.Allows(v), nil
}
