package standing

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"muster/cli/internal/phrase"
	"muster/cli/internal/progress"
	"muster/cli/internal/terminal"
	"muster/shared/operator"
)

// These keep the status to one screen.
const (
	mostLayers  = 8
	mostApps    = 5
	mostReasons = 2 // of each kind
	// MostRunning is how many running deployments a Status needs.
	MostRunning = 3
)

// Status is how a stack stands.
type Status struct {
	Stack, StackId string
	// AsDeclared is false if a host is behind, failing, drifted or silent.
	AsDeclared bool
	Findings   []Finding
	// Running has the oldest of RunningDeploymentIds.
	Running []operator.Deployment
	operator.DescribeStackStatusResult
}

// New sums up the server's reply.
func New(stack operator.Stack, reply operator.DescribeStackStatusResult, running []operator.Deployment) Status {
	return Status{stack.Name, stack.StackId, differing(reply.Instances) == 0, Findings(reply), append([]operator.Deployment{}, running...), reply}
}

func countIf(hosts []operator.InstanceSummary, holds func(operator.InstanceSummary) bool) (n int) {
	for _, host := range hosts {
		if holds(host) {
			n++
		}
	}
	return n
}

func differing(hosts []operator.InstanceSummary) int {
	return countIf(hosts, func(host operator.InstanceSummary) bool { return !host.Standing.AsDeclared() })
}

// Suggest words a command for the user to run, from the arguments of muster.
type Suggest func(format string, values ...any) string

// Show prints one screen, however large the stack is.
func (s Status) Show(out *terminal.Printer, suggest Suggest) {
	s.showHeadline(out)
	s.showConfiguration(out, suggest)
	if !s.LastBackupAt.IsZero() {
		out.Line("The last good backup is of %s.", s.LastBackupAt.UTC().Format(time.RFC3339))
	}
	s.showLayers(out, suggest)
	s.showApps(out, suggest)
	s.showRunning(out)
	s.showFindings(out, suggest)
}

func (s Status) showHeadline(out *terminal.Printer) {
	name, hosts := terminal.Styled{Colour: terminal.Bold, Text: s.Stack}, phrase.Count(len(s.Instances), "host")
	unknown := countIf(s.Instances, func(host operator.InstanceSummary) bool { return len(host.Standing.Unknown) > 0 })
	switch {
	case len(s.Instances) == 0:
		out.Line("Stack %s has no hosts.", name)
	case !s.AsDeclared:
		out.Line("Stack %s: %d of %s %s.", name, differing(s.Instances), hosts, terminal.Styled{Colour: terminal.Red, Text: "not as declared"})
	case unknown > 0:
		out.Line("Stack %s: nothing is known to be wrong, but what runs on %d of %s is %s.", name, unknown, hosts, terminal.Status(Unknown))
	default:
		out.Line("Stack %s: %s, %s.", name, hosts, terminal.Styled{Colour: terminal.Green, Text: "as declared"})
	}
	if s.Alarm != "" {
		out.Line("%s %s", terminal.Styled{Colour: terminal.Red, Text: "alarm:"}, s.Alarm)
	}
}

func (s Status) showConfiguration(out *terminal.Printer, suggest Suggest) {
	out.Line("Configuration %s is current.", s.Configuration)
	switch c := s.Candidate; {
	case c == nil:
	case c.Running:
		out.Line("Configuration %s is a candidate, and is being rolled out.", c.Configuration)
	default:
		out.Line("Configuration %s is a candidate whose rollout has %s; `muster follow %s` says why.", c.Configuration, terminal.Status("halted"), c.DeploymentId)
		out.Line("`muster apply --rollout` resumes it, and %s drops it.", suggest("rollback --configuration"))
	}
}

func (s Status) showLayers(out *terminal.Printer, suggest Suggest) {
	type layer struct {
		name  string
		hosts []operator.InstanceSummary
	}
	var layers []layer
	for _, l := range s.Layers {
		layers = append(layers, layer{l.Shortname, inLayer(s.Instances, l.LayerId)})
	}
	if hosts := inLayer(s.Instances, ""); len(hosts) > 0 {
		layers = append(layers, layer{"(none)", hosts})
	}
	if len(layers) == 0 {
		return
	}
	if len(layers) > mostLayers {
		slices.SortStableFunc(layers, func(a, b layer) int { return cmp.Compare(differing(b.hosts), differing(a.hosts)) })
	}
	header := []string{"LAYER", "HOSTS", "ONLINE"}
	for _, k := range kinds {
		header = append(header, strings.ToUpper(k.name))
	}
	var rows [][]any
	for _, l := range layers[:min(len(layers), mostLayers)] {
		row := []any{l.name, len(l.hosts), countIf(l.hosts, func(host operator.InstanceSummary) bool { return host.Status == "online" })}
		for _, k := range kinds {
			row = append(row, countIf(l.hosts, func(host operator.InstanceSummary) bool { return len(k.reasons(host.Standing)) > 0 }))
		}
		rows = append(rows, append(row, configurations(standings(l.hosts))))
	}
	out.Line("")
	out.Table(append(header, "CONFIGURATION"), rows)
	showRest(out, len(layers)-mostLayers, "more layer", suggest("layers"))
}

func (s Status) showApps(out *terminal.Printer, suggest Suggest) {
	if len(s.Apps) == 0 {
		return
	}
	var rows [][]any
	for _, app := range s.Apps[:min(len(s.Apps), mostApps)] {
		rows = append(rows, []any{app.Shortname, phrase.Release(app.Revision, app.Ref), Releases(operator.CountReleases(app.AppId, standings(s.Instances)))})
	}
	out.Line("")
	out.Table([]string{"APP", "PINNED", "HOSTS RUN"}, rows)
	showRest(out, len(s.Apps)-mostApps, "more app", suggest("apps"))
}

func (s Status) showRunning(out *terminal.Printer) {
	if len(s.Running) > 0 {
		out.Line("")
	}
	for _, d := range s.Running {
		state := "running"
		if d.Queued {
			state = "queued"
		}
		out.Line("%s: %s on %s; `muster follow %s`", terminal.Status(state), progress.Title(d), phrase.Count(len(d.InstanceIds), "host"), d.DeploymentId)
	}
	showRest(out, len(s.RunningDeploymentIds)-MostRunning, "more deployment", "`muster deployments`")
}

func (s Status) showFindings(out *terminal.Printer, suggest Suggest) {
	if len(s.Findings) > 0 {
		out.Line("")
	}
	shown, hidden := map[string]int{}, 0
	for _, f := range s.Findings {
		if shown[f.Kind]++; shown[f.Kind] > mostReasons && len(s.Findings) > mostReasons*len(kinds) {
			hidden++
			continue
		}
		kind := terminal.Styled{Colour: terminal.Yellow, Text: f.Kind + ":"}
		if f.Kind == Failing || f.Kind == Silent {
			kind.Colour = terminal.Red
		}
		out.Line("%s %s: %s", kind, phrase.Some(f.Hosts), f.Reason)
		out.Line("  next: %s", suggest("%s", f.Next))
	}
	showRest(out, hidden, "more reason", suggest("instances"))
}

func showRest(out *terminal.Printer, n int, noun, command string) {
	if n > 0 {
		out.Line("... and %s; see %s.", phrase.Count(n, noun), command)
	}
}
