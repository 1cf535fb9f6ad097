package stackfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

type kind int

const (
	null kind = iota
	scalar
	list
	mapping
)

// node is a value of the file, with aliases and merges resolved. A scalar keeps its
// spelling, because only its key says whether 11.10 is a number or a version.
type node struct {
	kind kind
	line int
	text string
	// quoted says that a scalar is a string, whatever it looks like.
	quoted  bool
	items   []*node
	entries []entry
	// weight is about the size of the node as JSON, with every alias written out.
	weight int
	// height is how many lists and mappings deep it goes, likewise.
	height int
}

type entry struct {
	key   string
	line  int
	value *node
}

func (n *node) find(key string) int {
	return slices.IndexFunc(n.entries, func(e entry) bool { return e.key == key })
}

func (n *node) describe() string {
	switch n.kind {
	case null:
		return "empty"
	case list:
		return "a list"
	case mapping:
		return "a mapping"
	}
	return fmt.Sprintf("%.60q", n.text)
}

// problems gathers a file's faults, so that all are reported at once.
type problems struct {
	file string
	list []Fault
}

// Fault is one thing that is wrong with a stack file.
type Fault struct {
	Line int
	Text string
}

func (p *problems) add(line int, format string, args ...any) {
	const most = 100
	// An anchor's fault is met again at each of its aliases.
	if found := (Fault{line, fmt.Sprintf(format, args...)}); len(p.list) < most && !slices.Contains(p.list, found) {
		p.list = append(p.list, found)
	}
}

func (p *problems) err() error {
	slices.SortStableFunc(p.list, func(a, b Fault) int { return cmp.Compare(a.Line, b.Line) })
	var errs []error
	for _, found := range p.list {
		errs = append(errs, fmt.Errorf("%s:%d: %s", p.file, found.Line, found.Text))
	}
	return errors.Join(errs...)
}
