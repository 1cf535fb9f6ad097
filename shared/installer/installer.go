// Package installer writes the shell line that downloads the agent, checks it, and registers the host.
package installer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"muster/shared/operator"
	"muster/shared/protocol"
)

// proxies are the variables that sudo must pass on, for a host that reaches the server through one.
const proxies = "http_proxy,https_proxy,no_proxy,HTTP_PROXY,HTTPS_PROXY,NO_PROXY"

// Line is for any POSIX shell. It cannot rely on set -e, which a following && would switch
// off, and only the built-in echo sees the token.
func Line(endpoint string, digests map[string]string, token protocol.JoinToken, hostname string) string {
	fail := func(message string) string {
		return "{ echo " + shellWord(message+"; nothing was installed") + " >&2; exit 1; }"
	}
	var choices, machines []string
	for _, architecture := range slices.Sorted(maps.Keys(digests)) {
		machine := "Linux " + cmp.Or(map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[architecture], architecture)
		choices, machines = append(choices, fmt.Sprintf("%s) s=%s;;", shellWord(machine), shellWord(digests[architecture]))), append(machines, machine)
	}
	curl, wget := "curl -fsSL", "wget -q"
	if token.CAFingerprint != "" {
		// The host does not know the server's own CA. The digest vouches for the download, and the agent pins the CA.
		curl, wget = curl+"k", wget+" --no-check-certificate"
	}
	register := `register --service --endpoint "$e" --token -`
	if hostname != "" {
		register += " --hostname " + shellWord(hostname)
	}
	url := `"$e` + operator.InstallPath + `$s"`
	return "(" + strings.Join([]string{
		"e=" + shellWord(endpoint) + " a=/usr/local/bin/muster-agent r=sudo",
		`case "$(uname -sm)" in ` + strings.Join(choices, " ") + " *) " + fail("this agent is for "+strings.Join(machines, " or ")) + ";; esac",
		`f=$(mktemp) || exit`,
		`trap 'rm -f "$f"' EXIT`,
		fmt.Sprintf(`if command -v curl >/dev/null; then %s -o "$f" %s; else %s -O "$f" %[2]s; fi || %[4]s`, curl, url, wget, fail("downloading the agent failed")),
		`[ "$(sha256sum <"$f")" = "$s  -" ] || ` + fail("the download has the wrong SHA-256"),
		`if [ "$(id -u)" = 0 ]; then r=; elif env | grep -qi '^https*_proxy='; then r="$r --preserve-env=` + proxies + `"; fi`,
		`$r install -D -m 755 "$f" $a.new && $r mv -f $a.new $a && echo ` + token.Text() + ` | $r $a ` + register,
	}, "; ") + ")"
}

func shellWord(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
