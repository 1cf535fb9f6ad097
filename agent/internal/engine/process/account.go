package process

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"os/user"
	"strconv"
	"strings"
)

// Account is a user or a group, by name or by number. The empty one means "as it is".
type Account string

func (a *Account) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(a))
	}
	return json.Unmarshal(data, (*json.Number)(a))
}

// UID resolves a user. The empty account gives the fallback.
func (a Account) UID(fallback int) (int, error) {
	return a.resolve("user", "passwd", fallback, func(name string) string {
		if u, err := user.Lookup(name); err == nil {
			return u.Uid
		}
		return ""
	})
}

// GID resolves a group. The empty account gives the fallback.
func (a Account) GID(fallback int) (int, error) {
	return a.resolve("group", "group", fallback, func(name string) string {
		if g, err := user.LookupGroup(name); err == nil {
			return g.Gid
		}
		return ""
	})
}

func (a Account) resolve(kind, database string, fallback int, local func(string) string) (int, error) {
	if a == "" {
		return fallback, nil
	}
	if id, err := strconv.ParseUint(string(a), 10, 32); err == nil {
		return int(id), nil
	}
	if id, err := strconv.Atoi(local(string(a))); err == nil {
		return id, nil
	}
	// A static binary reads only the files in /etc. getent also knows LDAP and the like.
	entry, _ := exec.Command("getent", database, "--", string(a)).Output()
	if fields := strings.Split(string(entry), ":"); len(fields) > 2 {
		return strconv.Atoi(fields[2])
	}
	return 0, fmt.Errorf("there is no %s %q on this host: create it earlier in the run", kind, string(a))
}
