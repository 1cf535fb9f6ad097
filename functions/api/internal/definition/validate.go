package definition

import (
	"fmt"
	"strings"

	"muster/functions/api/internal/refuse"
	"muster/shared/pattern"
)

// The limits of a stack's definition. They keep its record, and every reply, within AWS's limits.
const (
	maxLayers       = 40
	maxTargetGroups = 10
	maxListEntries  = 200
	maxLayersBytes  = 256 << 10
	maxAllJSONBytes = 1 << 20
	maxSeconds      = 7 * 24 * 3600
)

var (
	// Names reach hosts' files, such as the motd, so they hold no control characters.
	displayName = pattern.New(`^[^\pC\s]((?:[^\pC]|[\x{200C}\x{200D}])*[^\pC\s])?$`).UpTo(128) // the joiners belong to scripts and emoji
	shortname   = pattern.New(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,199}$`)
	packageName = pattern.New(`^[A-Za-z0-9][A-Za-z0-9_.+:~=-]{0,199}$`)
	regionName  = pattern.New(`^[a-z0-9-]{1,40}$`)
)

func (p *Problems) checkSeconds(setting string, value int) {
	if value < 0 || value > maxSeconds {
		p.Add("%s is %d seconds; use from 1 second to 7 days", setting, value)
	}
}

// Problems gathers all that is wrong with a request, so that it is reported at once.
type Problems []string

// Add notes one problem.
func (p *Problems) Add(format string, args ...any) { *p = append(*p, fmt.Sprintf(format, args...)) }

// Err is one refusal with all the problems, or nil if there is none.
func (p Problems) Err() error {
	const most = 30
	switch {
	case len(p) == 0:
		return nil
	case len(p) > most:
		return refuse.Invalid("%s\nand %d more problems", strings.Join(p[:most], "\n"), len(p)-most)
	}
	return refuse.Invalid("%s", strings.Join(p, "\n"))
}
