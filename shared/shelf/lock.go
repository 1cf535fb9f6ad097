package shelf

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"muster/shared/cookbooks"
	"muster/shared/pattern"
)

// lock is a Berksfile.lock. It has no checksums, and does not say which source a cookbook came from.
type lock struct {
	entries map[string]Entry
	graph   map[string]*release
	// old says that it is Berkshelf 2's, which lacks the dependencies. It only guides the writing of a new one.
	old bool
}

var (
	lockedName = pattern.New(`^(\S+)(?:\s+\((.*)\))?$`)
	lockedKey  = pattern.New(`^(\w+):\s*(.*)$`)
	hexRef     = pattern.New(`^[0-9a-f]+$`)
)

// lockReader has the section and the item that a line belongs to.
type lockReader struct {
	lock
	section, item string
	indent        int
}

func parseLock(shown, text string) (*lock, error) {
	r := lockReader{lock: lock{entries: map[string]Entry{}, graph: map[string]*release{}}}
	if strings.HasPrefix(strings.TrimSpace(text), "{") {
		return &r.lock, r.readOld(shown, text)
	}
	for n, line := range strings.Split(text, "\n") {
		place := fmt.Sprintf("%s:%d", shown, n+1)
		if err := r.line(place, line); err != nil {
			return nil, fmt.Errorf("%s: %w", place, err)
		}
	}
	if r.section != "GRAPH" {
		return nil, fmt.Errorf("%s has no GRAPH, so it is not a whole lock", shown)
	}
	for _, name := range slices.Sorted(maps.Keys(r.entries)) {
		if e := r.entries[name]; e.Git != "" && !wholeCommit.MatchString(e.Revision) {
			return nil, fmt.Errorf("%s: %s needs a revision that is a whole commit", e.Place, name)
		} else if e.Git == "" && e.Revision != "" || e.Git != "" && e.Path != "" {
			return nil, fmt.Errorf("%s: %s needs either a path, or git and a revision", e.Place, name)
		}
	}
	return &r.lock, nil
}

func (r *lockReader) line(place, line string) error {
	text := strings.TrimSpace(line)
	indent := len(strings.ReplaceAll(line[:strings.Index(line, text)], "\t", "        "))
	switch {
	case text == "" || text[0] == '#':
		return nil
	case text == "DEPENDENCIES" && r.section == "" || text == "GRAPH" && r.section == "DEPENDENCIES":
		r.section, r.item = text, ""
		return nil
	case strings.HasPrefix(text, "<<<<<<<"):
		return errors.New("a merge has left a conflict here")
	case r.section == "" || indent == 0:
		return errors.New("a lock has the line DEPENDENCIES, the line GRAPH, and indented lines under each")
	}
	under := r.item != "" && indent > r.indent
	if under && r.section == "DEPENDENCIES" {
		return r.location(text)
	}
	m := lockedName.FindStringSubmatch(text)
	if m == nil {
		return errors.New("expected a cookbook's name, and then perhaps a version in brackets")
	}
	var constraints []string
	if m[2] != "" {
		constraints = []string{m[2]}
	}
	needs, err := needsOf(m[1], constraints)
	if err != nil {
		return err
	}
	if under {
		r.graph[r.item].needs = append(r.graph[r.item].needs, needs...)
		return nil
	}
	r.item, r.indent = m[1], indent
	if _, twice := r.entries[r.item]; twice && r.section == "DEPENDENCIES" || r.graph[r.item] != nil {
		return fmt.Errorf("%s is here twice", r.item)
	}
	if r.section == "DEPENDENCIES" {
		r.entries[r.item] = Entry{Name: r.item, Constraints: constraints, Place: place}
		return nil
	}
	version, ok := cookbooks.ParseVersion(m[2])
	if !ok {
		return fmt.Errorf("%s needs a version such as (1.2.3)", r.item)
	}
	r.graph[r.item] = &release{name: r.item, version: version, place: place}
	return nil
}

func (r *lockReader) location(text string) error {
	m, e := lockedKey.FindStringSubmatch(text), r.entries[r.item]
	if m == nil {
		return errors.New("expected a line such as `path: cookbooks/shop`")
	}
	fields := map[string]*string{"path": &e.Path, "git": &e.Git, "revision": &e.Revision, "ref": &e.Ref, "branch": &e.Branch, "tag": &e.Tag, "rel": &e.Rel}
	switch field := fields[m[1]]; {
	case field != nil:
		*field = m[2]
	case m[1] == "metadata":
		e.Metadata = m[2] == "true"
	default:
		return fmt.Errorf("the location %.40q is not supported; use path or git", m[1])
	}
	r.entries[r.item] = e
	return nil
}

func (l *lock) readOld(shown, text string) error {
	var doc struct {
		Sources map[string]struct {
			Version       string `json:"locked_version"`
			Git, Ref, Rel string
		}
	}
	if err := json.Unmarshal([]byte(text), &doc); err != nil {
		return jsonFault(shown, text, err)
	}
	l.old = true
	for name, s := range doc.Sources {
		if version, ok := cookbooks.ParseVersion(s.Version); ok {
			l.graph[name] = &release{name: name, version: version}
		}
		if s.Git != "" && wholeCommit.MatchString(s.Ref) {
			l.entries[name] = Entry{Name: name, Location: Location{Git: s.Git, Revision: s.Ref, Rel: s.Rel}}
		}
	}
	return nil
}

// lockText writes Berkshelf's own format. A lock is committed, so it gets no credentials.
func lockText(b *Berksfile, chosen map[string]*release) string {
	var text strings.Builder
	text.WriteString("DEPENDENCIES\n")
	entries := slices.SortedStableFunc(slices.Values(b.Entries), func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	for _, e := range slices.CompactFunc(entries, func(a, b Entry) bool { return a.Name == b.Name }) {
		text.WriteString("  " + e.Name)
		if needs, _ := e.needs(); len(e.Constraints) > 0 { // resolving has checked them
			fmt.Fprintf(&text, " (%s)", needs[0].constraint)
		}
		text.WriteString("\n")
		if e.Path != "" {
			e.Path = b.relative(e.Path)
		}
		if hexRef.MatchString(e.Ref) {
			e.Ref = e.Ref[:min(len(e.Ref), shortRef)]
		}
		for _, field := range [][2]string{{"path", e.Path}, {"git", withoutLogin(e.Git)}, {"revision", e.Revision}, {"ref", e.Ref}, {"branch", e.Branch}, {"tag", e.Tag}, {"rel", e.Rel}} {
			if field[1] != "" {
				fmt.Fprintf(&text, "    %s: %s\n", field[0], field[1])
			}
		}
		if e.Metadata {
			text.WriteString("    metadata: true\n")
		}
	}
	text.WriteString("\nGRAPH\n")
	for _, name := range slices.Sorted(maps.Keys(chosen)) {
		fmt.Fprintf(&text, "  %s (%s)\n", name, chosen[name].version)
		for _, n := range slices.SortedStableFunc(slices.Values(chosen[name].needs), func(a, b need) int { return strings.Compare(a.name, b.name) }) {
			fmt.Fprintf(&text, "    %s (%s)\n", n.name, n.constraint)
		}
	}
	return text.String()
}
