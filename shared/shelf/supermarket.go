package shelf

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"muster/shared/cookbooks"
	"muster/shared/textfile"
)

const maxUniverseBytes = 64 << 20

// supermarket is a server that lists its cookbooks at /universe.
type supermarket struct {
	url *url.URL
	// universe is decoded a cookbook at a time, as few of its thousands are wanted.
	universe map[string]json.RawMessage
}

// offer is what a universe says of one release.
type offer struct {
	Type         string `json:"location_type"`
	Path         string `json:"location_path"`
	DownloadURL  string `json:"download_url"`
	Dependencies map[string]string

	market *supermarket
}

func (m *supermarket) String() string { return cookbooks.Source(m.url.String()).String() }

func parseSupermarket(text string) (*url.URL, error) {
	if formerSupermarket.MatchString(text) {
		text = PublicSupermarket
	}
	location, err := url.Parse(text)
	if err != nil || location.Host == "" || location.Scheme != "https" && location.Scheme != "http" {
		return nil, errors.New("a source must be a URL such as " + PublicSupermarket)
	}
	return location, nil
}

func (s *Shelf) getJSON(ctx context.Context, location string, into any) error {
	file, source := s.newPath(), cookbooks.Source(location)
	defer os.Remove(file)
	if err := source.Download(ctx, file, s.Allow); err != nil {
		return err
	}
	content, err := textfile.Bytes(file, maxUniverseBytes)
	if errors.Is(err, textfile.ErrTooBig) {
		return fmt.Errorf("%s is over the limit of %d MiB", source, maxUniverseBytes>>20)
	} else if err != nil {
		return err
	}
	if json.Unmarshal(content, into) != nil {
		return fmt.Errorf("%s does not answer with a Supermarket's JSON; check the URL, and any proxy or login page before it", source)
	}
	return nil
}

func (s *Shelf) openSupermarket(ctx context.Context, text string) (m *supermarket, err error) {
	m = &supermarket{}
	if m.url, err = parseSupermarket(text); err != nil {
		return nil, err
	}
	s.say("Reading the list of cookbooks at %s", m)
	return m, s.getJSON(ctx, m.url.JoinPath("universe").String(), &m.universe)
}

// releases passes over one that cannot be read, such as a pre-release, so that one bad upload spoils no other.
func (m *supermarket) releases(name string) (all []*release, err error) {
	var versions map[string]json.RawMessage
	if raw := m.universe[name]; raw != nil && json.Unmarshal(raw, &versions) != nil {
		return nil, fmt.Errorf("what %s says of the cookbook %q is not a list of versions", m, name)
	}
	for _, text := range slices.Sorted(maps.Keys(versions)) {
		version, ok := cookbooks.ParseVersion(text)
		r := &release{name: name, version: version, offer: &offer{market: m}}
		ok = ok && json.Unmarshal(versions[text], r.offer) == nil
		for _, other := range slices.Sorted(maps.Keys(r.offer.Dependencies)) {
			needs, err := needsOf(other, []string{r.offer.Dependencies[other]})
			r.needs, ok = append(r.needs, needs...), ok && err == nil
		}
		if ok {
			all = append(all, r)
		}
	}
	if len(all) == 0 && len(versions) > 0 {
		return nil, fmt.Errorf("no version of the cookbook %q at %s can be read", name, m)
	}
	slices.SortStableFunc(all, newestFirst)
	return all, nil
}

// resolve completes a URL in an answer. Only the Supermarket's own server gets its login.
func (m *supermarket) resolve(text string) (*url.URL, error) {
	location, err := m.url.JoinPath("/").Parse(text)
	if err != nil || text == "" || location.Scheme != "https" && location.Scheme != "http" {
		return nil, fmt.Errorf("%s gives no HTTPS URL for it", m)
	}
	origin := func(u *url.URL) string { return u.Scheme + "://" + strings.TrimSuffix(u.Host, ":443") }
	if location.User == nil && origin(location) == origin(m.url) {
		location.User = m.url.User
	}
	return location, nil
}

// archiveURL may have to ask the Supermarket's API.
func (s *Shelf) archiveURL(ctx context.Context, r *release) (string, error) {
	o := r.offer
	direct := o.DownloadURL != "" || o.Type == "uri" || strings.HasSuffix(o.Path, "/download")
	if o.Type == "chef_server" || !direct && o.Type != "opscode" && o.Type != "supermarket" {
		return "", fmt.Errorf("%s keeps it in a place of the type %.40q, which is not supported", o.market, o.Type)
	}
	location, err := o.market.resolve(cmp.Or(o.DownloadURL, o.Path))
	if err == nil && !direct {
		var about struct{ File string }
		if err = s.getJSON(ctx, location.JoinPath("cookbooks", r.name, "versions", strings.ReplaceAll(r.version.String(), ".", "_")).String(), &about); err == nil {
			location, err = o.market.resolve(about.File)
		}
	}
	if err != nil {
		return "", err
	}
	return location.String(), nil
}
