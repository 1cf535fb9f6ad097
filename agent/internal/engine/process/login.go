package process

import (
	"cmp"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
)

// identity returns whom the command runs as, or nil for this process's user. For a login it also sets variables in env.
func (s Settings) identity(env map[string]Bytes) (*syscall.Credential, error) {
	if !s.Login || s.User == "" {
		return credential(s.User, s.Group)
	}
	// These two programs also know LDAP and the like.
	line, _ := exec.Command("getent", "passwd", "--", string(s.User)).Output()
	entry := strings.Split(strings.TrimSpace(string(line)), ":")
	if len(entry) < 7 {
		return nil, fmt.Errorf("there is no user %q to log in as: create it earlier in the run", string(s.User))
	}
	env["USER"], env["LOGNAME"], env["HOME"], env["SHELL"] = Bytes(entry[0]), Bytes(entry[0]), Bytes(entry[5]), Bytes(entry[6])
	env["PATH"] = defaultPath
	identity, err := credential(s.User, cmp.Or(s.Group, Account(entry[3])))
	if identity == nil {
		return nil, err
	}
	groups, err := exec.Command("id", "-G", "--", entry[0]).Output()
	if err != nil {
		return nil, fmt.Errorf("listing the groups of %s: %w", entry[0], err)
	}
	for word := range strings.FieldsSeq(string(groups)) {
		if gid, err := strconv.ParseUint(word, 10, 32); err == nil {
			identity.Groups = append(identity.Groups, uint32(gid))
		}
	}
	return identity, nil
}
