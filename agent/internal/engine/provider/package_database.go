package provider

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// packageDatabase remembers what is installed until the files that record it change, whoever changes them.
type packageDatabase[T any] struct {
	files []string

	mutex    sync.Mutex
	stamp    string
	packages T
}

func (d *packageDatabase[T]) get(read func() (T, error)) (T, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	var stamp string
	for _, file := range d.files {
		if info, err := os.Stat(file); err == nil && info.Size() > 0 {
			stamp += fmt.Sprintln(info.Sys().(*syscall.Stat_t).Ino, info.Size(), info.ModTime().UnixNano())
		}
	}
	if stamp != "" && stamp == d.stamp {
		return d.packages, nil
	}
	packages, err := read()
	if err == nil {
		d.stamp, d.packages = stamp, packages
	}
	return packages, err
}

const dpkgStatusFile = "/var/lib/dpkg/status"

var dpkgDatabase = packageDatabase[map[string]dpkgEntry]{files: []string{dpkgStatusFile}}

type dpkgEntry struct {
	version string
	// selection is install, hold, deinstall or purge, and state is installed, config-files and so on.
	selection, state string
	// provides is the field of that name.
	provides string
}

func (e dpkgEntry) providesName(name string) bool {
	if !strings.Contains(e.provides, name) {
		return false
	}
	return slices.ContainsFunc(strings.Split(e.provides, ", "), func(provided string) bool {
		return provided == name || strings.HasPrefix(provided, name+" ")
	})
}

func (e dpkgEntry) installed() bool {
	return e.state == "installed" || strings.HasPrefix(e.state, "triggers-")
}

func installedDebs() (map[string]dpkgEntry, error) {
	return dpkgDatabase.get(func() (map[string]dpkgEntry, error) {
		file, err := os.Open(dpkgStatusFile)
		if err != nil {
			return nil, fmt.Errorf("reading what dpkg has installed: %w", err)
		}
		defer file.Close()
		return parseDpkgStatus(file)
	})
}

// parseDpkgStatus lists each package under NAME and under NAME:ARCH.
func parseDpkgStatus(status io.Reader) (map[string]dpkgEntry, error) {
	var (
		entries    = map[string]dpkgEntry{}
		entry      dpkgEntry
		name, arch string
	)
	lines := bufio.NewScanner(io.MultiReader(status, strings.NewReader("\n\n")))
	lines.Buffer(nil, 4<<20)
	for lines.Scan() {
		if line := lines.Bytes(); len(line) > 0 && !strings.ContainsRune("PSVA", rune(line[0])) {
			continue
		}
		switch key, value, _ := strings.Cut(lines.Text(), ": "); key {
		case "Package":
			name = value
		case "Architecture":
			arch = value
		case "Version":
			entry.version = value
		case "Provides":
			entry.provides = value
		case "Status":
			entry.selection, _, _ = strings.Cut(value, " ")
			entry.state = value[strings.LastIndex(value, " ")+1:]
		case "":
			if entries[name+":"+arch] = entry; !entries[name].installed() {
				entries[name] = entry
			}
			entry, name = dpkgEntry{}, ""
		}
	}
	return entries, lines.Err()
}

var rpmDatabase = packageDatabase[map[string][]string]{files: []string{
	"/var/lib/rpm/Packages", "/var/lib/rpm/rpmdb.sqlite", "/var/lib/rpm/rpmdb.sqlite-wal",
	"/usr/lib/sysimage/rpm/rpmdb.sqlite", "/usr/lib/sysimage/rpm/rpmdb.sqlite-wal",
}}

const rpmQueryFormat = `%{NAME} %{EPOCHNUM}:%{VERSION}-%{RELEASE} %{ARCH}\n`

// installedRPMs lists the versions of each package, under every name by which yum knows it.
func installedRPMs(h hostTools) (map[string][]string, error) {
	return rpmDatabase.get(func() (map[string][]string, error) {
		listing, err := h.read("rpm", "-qa", "--queryformat", rpmQueryFormat)
		versions := map[string][]string{}
		for line := range strings.Lines(listing) {
			if name, version, arch := parseRPMLine(line); name != "" {
				full := version[strings.Index(version, ":")+1:]
				short, _, _ := strings.Cut(full, "-")
				for _, key := range []string{name, name + "." + arch, name + "-" + short, name + "-" + full, name + "-" + full + "." + arch} {
					versions[key] = append(versions[key], version)
				}
			}
		}
		return versions, err
	})
}

func parseRPMLine(line string) (name, version, arch string) {
	if fields := strings.Fields(line); len(fields) == 3 {
		return fields[0], strings.TrimPrefix(fields[1], "0:"), fields[2]
	}
	return "", "", ""
}
