package shelf

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"muster/shared/cookbooks"
	"muster/shared/pattern"
)

// The lines of a Berksfile that mean the same whatever its Ruby does. They are not indented, so they are in no condition.
var (
	plainSource   = pattern.New(`^(?:source|site)[ (]\s*(chef_repo: *|:chef_repo *=> *)?(?:'([^'\\]+)'|"([^"\\#]+)"|(:opscode))\s*\)?\s*(#.*)?$`)
	plainCookbook = pattern.New(`^cookbook[ (]\s*['"]([\w.-]+)['"](?:\s*,\s*['"]([\d.~<>= ]+)['"])?\s*(,.*|\)?\s*(#.*)?)$`)
	anySource     = pattern.New(`^([^#]*([{;|]|\b(do|then|else)\s))?\s*(source|site|chef_api)(\(|\s+[^\s=])`)
	condition     = pattern.New(`\s(if|unless)\s|,\s*$`)
)

// ListLocked is List for those that run no Ruby: it takes all that is in the lock of the Berksfile in dir. Since a lock names
// no Supermarket, it looks for the Berksfile's plain `source` lines. It returns nil if there is no Berksfile.
func (s *Shelf) ListLocked(ctx context.Context, dir string) (*cookbooks.Listing, error) {
	b := &Berksfile{Path: filepath.Join(dir, "Berksfile"), Shown: "Berksfile"}
	text, err := s.ReadText(b.Path, b.Shown)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	r := s.begin(ctx, b)
	if r.obey, err = r.readLock(); err != nil {
		return nil, err
	} else if !r.obey {
		return nil, fmt.Errorf("it has a Berksfile but no Berksfile.lock, and the control plane runs no Ruby; run %s and commit the lock, or turn ManageBerkshelf off", b.lockCommand(""))
	}
	for _, name := range slices.Sorted(maps.Keys(r.lock.entries)) {
		b.Entries = append(b.Entries, r.lock.entries[name])
	}
	inComment := false
	for n, line := range strings.Split(text, "\n") {
		if inComment = strings.HasPrefix(line, "=begin") || inComment && !strings.HasPrefix(line, "=end"); !inComment {
			r.readPlainLine(fmt.Sprintf("%s:%d", b.Shown, n+1), line)
		}
	}
	return r.list(ctx, Groups{})
}

func (r *resolution) readPlainLine(place, line string) {
	if m := plainSource.FindStringSubmatch(line); m != nil {
		source := Source{URL: m[2] + m[3], Place: place}
		if m[4] != "" {
			source.URL = PublicSupermarket
		} else if m[1] != "" {
			source.Folder, source.URL = source.URL, ""
		}
		r.Sources = append(r.Sources, source)
	} else if anySource.MatchString(line) {
		r.unreadSource = place
	} else if m := plainCookbook.FindStringSubmatch(line); m != nil && !condition.MatchString(line) {
		// This entry is here to find a lock that is stale.
		e := Entry{Name: m[1], Location: r.lock.entries[m[1]].Location, Place: place}
		if m[2] != "" {
			e.Constraints = []string{m[2]}
		}
		r.Entries = append(r.Entries, e)
	}
}
