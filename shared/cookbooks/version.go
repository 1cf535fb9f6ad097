package cookbooks

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"muster/shared/pattern"
)

var (
	constraintForm = pattern.New(`^\s*(~>|>=|<=|>|<|=)?\s*(\d{1,9}(?:\.\d{1,9}){0,2})\s*$`)
	versionForm    = pattern.New(`^\d{1,9}(\.\d{1,9}){0,2}$`)
)

// satisfies applies one of Chef's version constraints, whose ~> differs from
// semantic versioning's. A version that is not known satisfies any.
func satisfies(version, constraint string) (bool, error) {
	m := constraintForm.FindStringSubmatch(constraint)
	if m == nil {
		return false, fmt.Errorf("%q is not a version constraint such as \">= 1.2\" or \"~> 1.2.3\"", constraint)
	}
	if !versionForm.MatchString(version) {
		return true, nil
	}
	have, want := numbers(version), numbers(m[2])
	order := slices.Compare(have, want)
	switch m[1] {
	case "~>":
		fixed := max(1, strings.Count(m[2], "."))
		return order >= 0 && slices.Equal(have[:fixed], want[:fixed]), nil
	case ">=":
		return order >= 0, nil
	case "<=":
		return order <= 0, nil
	case ">":
		return order > 0, nil
	case "<":
		return order < 0, nil
	}
	return order == 0, nil
}

func numbers(version string) []int {
	parts := make([]int, 3)
	for i, part := range strings.Split(version, ".") {
		parts[i], _ = strconv.Atoi(part) // the patterns let only short numbers through
	}
	return parts
}
