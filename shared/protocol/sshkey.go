package protocol

import "strings"

// TidySSHKey mends what ssh refuses a key for: CRLF, spaces around its lines, or a last line whose break a shell has dropped.
func TidySSHKey(key string) string {
	lines := strings.Split(strings.TrimSpace(key), "\n")
	if len(lines) == 1 {
		return key
	}
	for n, line := range lines {
		lines[n] = strings.TrimSpace(line)
	}
	return strings.Join(lines, "\n") + "\n"
}
