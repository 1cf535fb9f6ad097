package facts

import (
	"strconv"
	"strings"
)

func etcFact() any {
	number := func(text string) int { n, _ := strconv.Atoi(text); return n }
	users, groups := map[string]any{}, map[string]any{}
	for line := range strings.Lines(readText("/etc/passwd")) {
		if f := strings.Split(strings.TrimSpace(line), ":"); len(f) == 7 {
			users[f[0]] = map[string]any{"uid": number(f[2]), "gid": number(f[3]), "gecos": f[4], "dir": f[5], "shell": f[6]}
		}
	}
	for line := range strings.Lines(readText("/etc/group")) {
		if f := strings.Split(strings.TrimSpace(line), ":"); len(f) == 4 {
			members := strings.FieldsFunc(f[3], func(r rune) bool { return r == ',' })
			groups[f[0]] = map[string]any{"gid": number(f[2]), "members": members}
		}
	}
	return map[string]any{"passwd": users, "group": groups}
}
