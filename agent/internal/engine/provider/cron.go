package provider

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"muster/agent/internal/engine/process"
)

func init() { planners["cron"] = func() planner { return &cronEntry{} } }

// cronMarker is Chef's, so that entries which Chef wrote are taken over.
const cronMarker = "# Chef Name: "

type cronEntry struct {
	Name    string `json:"name"`
	User    string `json:"user"`
	Minute  string `json:"minute"`
	Hour    string `json:"hour"`
	Day     string `json:"day"`
	Month   string `json:"month"`
	Weekday string `json:"weekday"`
	Time    string `json:"time"`
	Command string `json:"command"`
	// Environment is whole lines.
	Environment []string `json:"environment"`
}

func (c *cronEntry) plan(ctx context.Context, r Request) ([]Step, error) {
	var (
		want string
		err  error
	)
	switch r.Action {
	case "create":
		want, err = c.text()
	case "delete":
	default:
		err = r.unsupported()
	}
	if err != nil {
		return nil, err
	}
	h := newHostTools(ctx, r, 0)
	table, err := c.readTable(h)
	if err != nil {
		return nil, err
	}
	if want != "" && !process.CronRuns() {
		_, _ = fmt.Fprintf(r.Output, "WARN: cron[%s] will not run, since no cron daemon does: start the service cron (crond on the RHEL family)\n", c.Name)
	}
	before, have, after := cutCronEntry(table, c.Name)
	if strings.TrimSpace(have) == strings.TrimSpace(want) {
		return nil, nil
	}
	verb := editVerb(have, want)
	step := Step{
		Says:  fmt.Sprintf("%s the entry %q in the crontab of %s", verb, c.Name, c.User),
		Apply: func() error { return h.feed(before+want+after, "crontab", "-u", c.User, "-") },
	}
	if !r.Sensitive { // of this entry alone, since its neighbours may be sensitive
		step.Diff = udiff.Unified("crontab of "+c.User, "crontab of "+c.User, have, want)
	}
	return []Step{step}, nil
}

func (c *cronEntry) text() (string, error) {
	if strings.TrimSpace(c.Command) == "" {
		return "", errors.New("the entry has no command")
	}
	when := strings.Join([]string{c.Minute, c.Hour, c.Day, c.Month, c.Weekday}, " ")
	if c.Time != "" {
		when = "@" + c.Time
	}
	lines := slices.Concat([]string{cronMarker + c.Name}, c.Environment, []string{when + " " + c.Command})
	text := strings.Join(lines, "\n") + "\n"
	if strings.Count(strings.TrimSpace(text), "\n") >= len(lines) {
		return "", errors.New("a crontab cannot hold a line break in a name, variable or command: put the command in a script")
	}
	return text, nil
}

// readTable takes only "no crontab" for an empty table: after any other failure, writing would lose entries.
func (c *cronEntry) readTable(h hostTools) (string, error) {
	_, err := process.Account(c.User).UID(0)
	if err == nil && !h.has("crontab") {
		err = errors.New("there is no crontab program: install the package cron or cronie first")
	}
	if err != nil {
		if h.WhyRun || h.Action == "delete" {
			return "", nil
		}
		return "", err
	}
	answer, err := h.ask("crontab", "-l", "-u", c.User)
	if err == nil && answer.Status != 0 && !strings.Contains(answer.Stderr, "no crontab") {
		err = h.failure("crontab", answer.Status, answer.Stderr)
	}
	if answer.Stdout != "" && !strings.HasSuffix(answer.Stdout, "\n") {
		answer.Stdout += "\n"
	}
	return answer.Stdout, err
}

// cutCronEntry splits a table around an entry: its marker, its variables and its job. A blank line or a
// comment ends it early, so that if its job was removed by hand, somebody else's is not taken for it.
func cutCronEntry(table, name string) (before, entry, after string) {
	lines := slices.Collect(strings.Lines(table))
	start := slices.Index(lines, cronMarker+name+"\n")
	if start < 0 {
		return table, "", ""
	}
	end := start + 1
	for end < len(lines) {
		line := strings.TrimSpace(lines[end])
		if line == "" || line[0] == '#' {
			break
		}
		if end++; strings.ContainsAny(line[:1], "0123456789*@") {
			break
		}
	}
	return strings.Join(lines[:start], ""), strings.Join(lines[start:end], ""), strings.Join(lines[end:], "")
}
