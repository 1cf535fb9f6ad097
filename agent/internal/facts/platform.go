package facts

import (
	"cmp"
	"io/fs"
	"strings"
)

type platform struct {
	name, family, version string
	lsb                   map[string]string
}

// ohaiNames holds the os-release IDs that Ohai spelled differently.
var ohaiNames = map[string]string{"amzn": "amazon", "rhel": "redhat", "ol": "oracle", "sles": "suse"}

// families follows Ohai 8, the last that Chef 12 used, in which Amazon Linux is of the rhel family.
var families = map[string]string{
	"debian": "debian", "ubuntu": "debian",
	"amazon": "rhel", "redhat": "rhel", "rhel": "rhel", "centos": "rhel", "oracle": "rhel", "rocky": "rhel", "almalinux": "rhel",
	"fedora": "fedora", "suse": "suse",
}

func readPlatform(root fs.FS) platform {
	release, lsb := readAssignments(root, "etc/os-release"), readAssignments(root, "etc/lsb-release")
	id := cmp.Or(release["ID"], strings.ToLower(lsb["DISTRIB_ID"]), "linux")
	p := platform{name: cmp.Or(ohaiNames[id], id), version: cmp.Or(release["VERSION_ID"], lsb["DISTRIB_RELEASE"])}
	if exact := pointRelease(root, p.name); exact != "" && strings.HasPrefix(exact, p.version+".") {
		p.version = exact
	}
	p.family = families[p.name]
	for like := range strings.FieldsSeq(release["ID_LIKE"]) {
		p.family = cmp.Or(p.family, families[like])
	}
	p.family = cmp.Or(p.family, p.name)
	distributor, _, _ := strings.Cut(release["NAME"], " ")
	p.lsb = map[string]string{
		"id":          cmp.Or(lsb["DISTRIB_ID"], distributor),
		"release":     cmp.Or(lsb["DISTRIB_RELEASE"], p.version),
		"codename":    cmp.Or(lsb["DISTRIB_CODENAME"], release["VERSION_CODENAME"]),
		"description": cmp.Or(lsb["DISTRIB_DESCRIPTION"], release["PRETTY_NAME"]),
	}
	return p
}

// osReleaseFact has the names in lower case, and ID_LIKE as a list.
func osReleaseFact(root fs.FS) map[string]any {
	fact := map[string]any{}
	for name, value := range readAssignments(root, "etc/os-release") {
		if name == "ID_LIKE" {
			fact["id_like"] = strings.Fields(value)
		} else if !strings.HasPrefix(name, "#") {
			fact[strings.ToLower(name)] = value
		}
	}
	return fact
}

// pointRelease is the version as Ohai gave it, such as 12.5 or 7.9.2009, where os-release has only the major one.
func pointRelease(root fs.FS, name string) string {
	path := "etc/redhat-release"
	if name == "debian" {
		path = "etc/debian_version"
	}
	data, _ := fs.ReadFile(root, path)
	for word := range strings.FieldsSeq(string(data)) {
		if strings.Trim(word, "0123456789.") == "" {
			return word
		}
	}
	return ""
}

// readAssignments reads lines of KEY=value. A missing file has none.
func readAssignments(root fs.FS, path string) map[string]string {
	data, _ := fs.ReadFile(root, path)
	values := map[string]string{}
	for line := range strings.Lines(string(data)) {
		if key, value, ok := strings.Cut(strings.TrimSpace(line), "="); ok {
			values[key] = strings.Trim(value, `"'`)
		}
	}
	return values
}
