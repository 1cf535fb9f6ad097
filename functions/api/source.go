package api

import (
	"cmp"
	"strings"

	"muster/shared/operator"
	"muster/shared/pattern"
)

// patchSource changes the fields that were sent of an app's source or a stack's.
// A source that moves to another server leaves its credentials behind.
func patchSource(stored operator.Source, sent object) operator.Source {
	next := patched(stored, sent)
	if next.Url != "" {
		next.Type = cmp.Or(next.Type, stored.Type)
	}
	carried := stored
	if !sameServer(stored, next) {
		carried.Username, carried.Password, carried.SshKey = "", "", ""
	}
	if stored.Type == "git" && next.Type != "git" {
		carried.Revision = "" // a branch or a commit means nothing to an archive
	}
	source := patched(carried, sent)
	source.Type = next.Type
	return source
}

// checkCredentials refuses a source that asks, with Filtered, for the credentials that were stored for another server.
func (p *problems) checkCredentials(place string, stored, source operator.Source) {
	wanted := source.Password == operator.Filtered && stored.Password != "" || source.SshKey == operator.Filtered && stored.SshKey != ""
	if wanted && !sameServer(stored, source) {
		p.add("%s moves to another server, which does not get the stored password or SSH key; give the real one in place of %s, or leave it out", place, operator.Filtered)
	}
}

// sameServer reports whether the credentials of one source may serve the other.
// An S3 key only signs requests, and another type of source would send it as a password.
func sameServer(a, b operator.Source) bool {
	return serverOf(a.Url) == serverOf(b.Url) && (a.Type == "s3") == (b.Type == "s3")
}

// serverPart matches scheme://host/path, and git's short form user@host:path.
var serverPart = pattern.New(`^(?:([A-Za-z][A-Za-z0-9+.-]*://[^/]+)(?:/.*)?|((?:[^@:/]+@)?[^@:/]+:)/?[^@:/][^@:]*)$`)

// serverOf returns the scheme, the host and the port of a URL. Of one that tools might read in
// different ways it returns the whole, so that any change counts as a move.
func serverOf(url string) string {
	if m := serverPart.FindStringSubmatch(url); m != nil {
		return strings.ToLower(m[1] + m[2])
	}
	return url
}
