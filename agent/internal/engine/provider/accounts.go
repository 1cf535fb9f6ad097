package provider

import (
	"fmt"
	"os"
	"strings"
)

// accountEntry returns a name's fields in passwd, shadow or group, or nil. Only a name that the
// local file lacks costs a process.
func accountEntry(h hostTools, database, name string, fields int) ([]string, error) {
	local, err := os.ReadFile("/etc/" + database)
	if err != nil {
		return nil, fmt.Errorf("looking for %s: %w", name, err)
	}
	if entry := entryNamed(string(local), name, fields); entry != nil {
		return entry, nil
	}
	answer, err := h.ask("getent", database, name)
	return entryNamed(answer.Stdout, name, fields), err
}

func entryNamed(table, name string, fields int) []string {
	for line := range strings.Lines(table) {
		if strings.HasPrefix(line, name+":") {
			if entry := strings.Split(strings.TrimSuffix(line, "\n"), ":"); len(entry) >= fields {
				return entry
			}
		}
	}
	return nil
}

// planForAbsentAccount serves the actions other than create. Only manage and remove accept that it is missing.
func planForAbsentAccount(r Request, kind, name string) ([]Step, error) {
	switch {
	case r.Action == "manage" || r.Action == "remove":
		return nil, nil
	case r.WhyRun:
		return []Step{{Says: fmt.Sprintf("%s the %s %s, if an earlier resource has created it", r.Action, kind, name)}}, nil
	}
	return nil, fmt.Errorf("cannot %s the %s %s, which does not exist: create it first", r.Action, kind, name)
}

func flagIf(wanted bool, flag ...string) []string {
	if wanted {
		return flag
	}
	return nil
}
