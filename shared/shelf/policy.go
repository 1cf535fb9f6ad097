package shelf

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/shared/cookbooks"
	"muster/shared/pattern"
)

// Artifacts is the folder beside a policy's lock in which `chef export` puts the cookbooks.
const Artifacts = "cookbook_artifacts"

// policyLock is a Policyfile.lock.json. The policies that it includes are already merged into it.
type policyLock struct {
	Name          string
	RunList       []string                  `json:"run_list"`
	NamedRunLists map[string][]string       `json:"named_run_lists"`
	Cookbooks     map[string]policyCookbook `json:"cookbook_locks"`
	Default       json.RawMessage           `json:"default_attributes"`
	Override      json.RawMessage           `json:"override_attributes"`

	dir, shown, text string
}

type policyCookbook struct {
	Version, Identifier string
	// Source is a path from the lock. The path among Options is from the Policyfile, which may have been an included one.
	Source  string
	Options map[string]any `json:"source_options"`
}

func (c policyCookbook) option(name string) string {
	text, _ := c.Options[name].(string)
	return text
}

var (
	policyName = pattern.New(`^[\w.:-]{1,255}$`)
	policyItem = pattern.New(`^recipe\[[\w.-]+(::[\w.-]+)?\]$`)
)

// jsonFault names the line of a decoder's error.
func jsonFault(shown, text string, err error) error {
	var offset int64
	if fault, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = fault.Offset
	} else if fault, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		offset, err = fault.Offset, fmt.Errorf("%s cannot be a JSON %s", cmp.Or(fault.Field, "a lock"), fault.Value)
	}
	return fmt.Errorf("%s:%d: %w", shown, 1+strings.Count(text[:min(int(offset), len(text))], "\n"), err)
}

// place is file:line for the last of some strings, each of which is looked for after the one before.
func (p *policyLock) place(words ...string) string {
	at := 0
	for _, word := range words {
		at += max(0, strings.Index(p.text[at:], word))
	}
	return fmt.Sprintf("%s:%d", p.shown, 1+strings.Count(p.text[:at], "\n"))
}

func (p *policyLock) policy() (*cookbooks.Policy, error) {
	if len(p.Cookbooks) == 0 {
		return nil, fmt.Errorf("%s has no cookbook_locks, so it is not a Policyfile's lock", p.shown)
	}
	if !policyName.MatchString(p.Name) {
		return nil, fmt.Errorf("%s: the policy needs a name of letters, digits and _ . : -", p.place(`"name"`))
	}
	for _, item := range slices.Concat(p.RunList, slices.Concat(slices.Collect(maps.Values(p.NamedRunLists))...)) {
		if !policyItem.MatchString(item) {
			return nil, fmt.Errorf("%s: %.80q is not of the form recipe[cookbook::recipe]", p.place(`"`+item+`"`), item)
		}
	}
	for key, tree := range map[string]*json.RawMessage{"default_attributes": &p.Default, "override_attributes": &p.Override} {
		var compact bytes.Buffer
		if json.Compact(&compact, *tree) != nil || compact.String() == "null" { // it fails only for one that is missing
			*tree = nil
		} else if *tree = compact.Bytes(); (*tree)[0] != '{' {
			return nil, fmt.Errorf("%s: %s must be a JSON object", p.place(`"`+key+`"`), key)
		}
	}
	return &cookbooks.Policy{Name: p.Name, RunList: p.RunList, NamedRunLists: p.NamedRunLists, Default: p.Default, Override: p.Override}, nil
}

// ListPolicy fetches the cookbooks of a Policyfile's lock, whose folder's path has no links in it.
func (s *Shelf) ListPolicy(ctx context.Context, path, shown string) (listing *cookbooks.Listing, err error) {
	p := &policyLock{dir: filepath.Dir(path), shown: shown}
	if p.text, err = s.ReadText(path, shown); err != nil {
		return nil, err
	}
	if err := json.Unmarshal([]byte(p.text), p); err != nil {
		return nil, jsonFault(shown, p.text, err)
	}
	names := slices.Sorted(maps.Keys(p.Cookbooks))
	listing = &cookbooks.Listing{Cookbooks: make([]cookbooks.Listed, len(names)), Warnings: make([]string, len(names))}
	if listing.Policy, err = p.policy(); err != nil {
		return nil, err
	}
	err = each(ctx, names, func(ctx context.Context, n int) error {
		place := p.place(`"cookbook_locks"`, `"`+names[n]+`":`)
		r, doubt, err := s.fetchLocked(ctx, p, names[n])
		if err != nil {
			return fmt.Errorf("%s: %w", place, err)
		}
		if listing.Cookbooks[n] = r.listed(); doubt != "" {
			listing.Warnings[n] = fmt.Sprintf("%s: the files of the cookbook %q do not match its identifier, so %s", place, r.name, doubt)
		}
		return nil
	})
	listing.Warnings = slices.DeleteFunc(listing.Warnings, func(text string) bool { return text == "" })
	return listing, err
}

// fetchLocked also says what it may mean if the files do not match the identifier. That is no error, because which
// files count depends on the release of Chef that wrote the lock, and Chef itself takes a path as it now is.
func (s *Shelf) fetchLocked(ctx context.Context, p *policyLock, name string) (r *release, doubt string, err error) {
	c := p.Cookbooks[name]
	version, ok := cookbooks.ParseVersion(c.Version)
	r = &release{name: name, version: version}
	if err := cookbooks.CheckName(name); err != nil {
		return nil, "", err
	}
	if !ok || !hexRef.MatchString(c.Identifier) {
		return nil, "", fmt.Errorf("the cookbook %q needs a version such as 1.2.3, and an identifier in hex", name)
	}
	_, notExported := os.Stat(filepath.Join(p.dir, Artifacts))
	switch path, url := cmp.Or(c.Source, c.option("path")), c.option("artifactserver"); {
	case notExported == nil: // an export rewrites the metadata, so only the folder's name has the identifier
		r.book, err = s.local(p.dir, filepath.Dir(p.shown), filepath.Join(Artifacts, name+"-"+c.Identifier))
	case path != "":
		// A cookbook that holds the lock has changed by the writing of it.
		if r.book, err = s.local(p.dir, filepath.Dir(p.shown), path); inside(r.book.Folder, p.dir) == "" {
			doubt = "it may have changed since it was locked; it is published as it now is"
		}
	case c.option("git") != "" && !wholeCommit.MatchString(c.option("revision")):
		err = fmt.Errorf("the cookbook %q needs a revision that is a whole commit", name)
	case c.option("git") != "": // the commit fixes the files
		r.book, _, err = s.checkOut(ctx, p.dir, Location{Git: c.option("git"), Revision: c.option("revision"), Rel: c.option("rel")})
	case url != "":
		url = formerSupermarket.ReplaceAllString(url, PublicSupermarket+"/")
		err = s.download(ctx, r, "artifact\n"+url+"\n"+c.Identifier, func() (string, error) { return url, nil })
		doubt = "the server may have replaced this version since it was locked"
	default:
		err = fmt.Errorf("the cookbook %q has the source_options %q, but only artifactserver, git and path are supported; name the folder that `chef export` writes instead",
			name, slices.Sorted(maps.Keys(c.Options)))
	}
	if err != nil {
		return nil, "", err
	}
	meta, _, err := metadataOf(r.book, "metadata.rb", "metadata.json")
	if err != nil {
		return nil, "", err
	} else if meta.Name != "" && meta.Name != name {
		return nil, "", fmt.Errorf("%s holds the cookbook %q, not %q", r.book.Show(r.book.Folder), meta.Name, name)
	}
	if doubt != "" {
		if ok, err = r.book.HasIdentifier(c.Identifier); ok {
			doubt = ""
		}
	}
	return r, doubt, err
}
