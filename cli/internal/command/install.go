package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"muster/shared/operator"
	"muster/shared/protocol"
)

func tokenInstall() *cobra.Command {
	s := &session{}
	cmd := &cobra.Command{Use: "install", Short: "Print one line that installs the agent on a host, and registers it", Args: takesNothing}
	request := tokenFlags(cmd)
	hostname := cmd.Flags().String("hostname", "", "the host's `name` in the stack (default: its own short name)")
	return s.inStack(cmd, func(ctx context.Context, _ []string) error {
		if cmd.Flags().Changed("hostname") {
			if err := protocol.CheckHostname(*hostname); err != nil {
				return misuse(cmd, "%v", err)
			}
			if request.Uses > 1 {
				return misuse(cmd, "--hostname names one host, so --uses must be 1")
			}
		}
		endpoint, err := s.api.Endpoint()
		if err != nil {
			return err
		}
		release, err := s.currentAgent(ctx)
		if err != nil {
			return err
		}
		created, err := s.createToken(ctx, cmd, *request)
		if err != nil {
			return err
		}
		token, err := protocol.ParseJoinToken(created.Token)
		if err != nil {
			return err
		}
		line := installLine(endpoint.String(), release.Sha256, token, *hostname)
		if s.json {
			return s.out.JSON(struct {
				Command, AgentVersion string
				operator.CreateJoinTokenResult
			}{line, release.Version, created})
		}
		s.out.Line("%s", line)
		if s.errs.OnTerminal() {
			s.errs.Line("Paste it into a shell on the host. It lets %s join %s until %s, and cannot be shown again.", count(created.Uses, "host"), s.stack.Name, stamp(created.ExpiresAt))
			if protocol.IsLoopback(endpoint.Hostname()) {
				s.errs.Line("It works only on this machine. For others, start `muster serve` with --listen and --url.")
			}
		}
		return nil
	})
}

func (s *session) currentAgent(ctx context.Context) (operator.AgentVersion, error) {
	releases, err := s.api.DescribeAgentVersions(ctx, operator.DescribeAgentVersionsRequest{})
	if n := slices.IndexFunc(releases, func(r operator.AgentVersion) bool { return r.Current }); n >= 0 {
		return releases[n], nil
	}
	return operator.AgentVersion{}, cmp.Or(err, errors.New(
		"the server has published no agent; on AWS, wait a minute for its first sweep, and otherwise start `muster serve` with --agents DIR"))
}

// installLine is for any POSIX shell. It cannot rely on set -e, which a following && would switch
// off, and only the built-in echo sees the token.
func installLine(endpoint string, digests map[string]string, token protocol.JoinToken, hostname string) string {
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
		`if [ "$(id -u)" = 0 ]; then r=; fi`,
		`$r install -D -m 755 "$f" $a.new && $r mv -f $a.new $a && echo ` + token.Text() + ` | $r $a ` + register,
	}, "; ") + ")"
}

func shellWord(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
