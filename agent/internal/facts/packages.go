package facts

import (
	"context"
	"os"
	"os/exec"
	"strings"
)

// packagesFact lists what is installed. It is empty if the package manager cannot say.
func packagesFact(ctx context.Context) map[string]any {
	query := exec.CommandContext(ctx, "rpm", "-qa", "--queryformat", `installed\t%{NAME}\t%{VERSION}\t%{ARCH}\t%{RELEASE}\n`)
	if readPlatform(os.DirFS("/")).family == "debian" {
		query = exec.CommandContext(ctx, "dpkg-query", "-W", "-f", `${db:Status-Status}\t${Package}\t${Version}\t${Architecture}\n`)
	}
	listing, _ := query.Output()
	return parsePackages(string(listing))
}

func parsePackages(listing string) map[string]any {
	fact := map[string]any{}
	for line := range strings.Lines(listing) {
		f := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		if len(f) < 4 || f[0] != "installed" {
			continue
		}
		fields := map[string]string{"version": f[2], "arch": f[3]}
		if len(f) > 4 {
			fields["release"] = f[4]
		}
		fact[f[1]] = fields
	}
	return fact
}
