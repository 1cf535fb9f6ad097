package web

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html/template"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"muster/cli/internal/phrase"
	"muster/cli/internal/progress"
	"muster/cli/internal/terminal"
	"muster/shared/operator"
	"muster/shared/protocol"
)

// wording is what templates call. None of it returns markup, so all of it is escaped.
var wording = template.FuncMap{
	"count": phrase.Count, "caller": caller, "digest": phrase.Digest,
	"result": progress.Result, "detail": progress.Detail, "join": strings.Join,
	"tone": tone, "text": text, "line": line, "revision": revision, "commandName": commandName, "deploymentName": deploymentName,
	"took": took, "indent": indent, "bytes": size, "pieces": pieces, "diffLines": diffLines,
	"stamp": func(t operator.Time) string { return t.UTC().Format(time.RFC3339) },
	"list":  func(items ...any) []any { return items },
	"kib":   func(n int64) int64 { return n << 10 },
}

// ownKey is the ID of the one access key that `muster serve` issues.
var ownKey = regexp.MustCompile(`^MUST[A-Z2-7]{16}$`)

func caller(arn string) string { return ownKey.ReplaceAllString(phrase.Caller(arn), "operator") }

// tone chooses a status's colour and sign.
func tone(status string) string {
	switch {
	case status == "online", status == "successful":
		return "good"
	case strings.HasSuffix(status, "failed"), status == "connection_lost":
		return "bad"
	case slices.Contains([]string{"registered", "stopped", "deleted", "skipped", "waiting", "queued"}, status):
		return "idle"
	}
	return "busy"
}

func clip(s string, most int) string {
	if len(s) <= most {
		return s
	}
	for most > 0 && !utf8.RuneStart(s[most]) {
		most--
	}
	return s[:most] + "…"
}

// text is for what a host or a user wrote.
func text(s string) string { return new(folder).fold(clip(terminal.Harmless(s), 32<<10)) }

// folder breaks long lines. A browser takes seconds over a long one of accents or mixed directions.
type folder struct{ column int }

func (f *folder) fold(s string) string {
	const widest = 1000
	var out strings.Builder
	for _, r := range s {
		if f.column++; r == '\n' {
			f.column = 0
		} else if f.column > widest {
			out.WriteByte('\n')
			f.column = 1
		}
		out.WriteRune(r)
	}
	return out.String()
}

// line is the start of such a text, for a list.
func line(s string) string {
	first, _, _ := strings.Cut(strings.TrimSpace(terminal.Harmless(s)), "\n")
	return clip(first, 240)
}

// revision shortens a commit, and leaves a URL.
func revision(name string) string {
	if strings.Contains(name, "/") {
		return name
	}
	return phrase.Digest(name)
}

func commandName(c operator.Command) string { return runName(c.Type, c.WhyRun) }

func runName(kind string, whyRun bool) string {
	switch {
	case whyRun:
		return "Why-run"
	case kind == string(protocol.ExecuteRecipes):
		return "Recipes"
	case kind == "sync_remote_users":
		return "SSH users"
	case kind == "":
		return ""
	}
	return strings.ToUpper(kind[:1]) + strings.ReplaceAll(kind[1:], "_", " ")
}

func deploymentName(d operator.Deployment) string {
	name := runName(d.Command.Name, d.WhyRun)
	if d.AppShortname != "" {
		return name + " of " + d.AppShortname
	}
	return name
}

// took is empty until both ends are known.
func took(from, to operator.Time) string {
	switch d := to.Sub(from.Time); {
	case from.IsZero() || to.IsZero():
		return ""
	case d < time.Second:
		return "<1s"
	default:
		return d.Round(time.Second).String()
	}
}

func indent(document string) string {
	var out bytes.Buffer
	// Indenting deep nesting multiplies its size.
	if len(document) > 8<<10 || json.Indent(&out, []byte(document), "", "  ") != nil {
		return document
	}
	return out.String()
}

func size(n int64) string {
	for _, unit := range []struct {
		shift int
		name  string
	}{{30, "GiB"}, {20, "MiB"}, {10, "KiB"}} {
		if n >= 1<<unit.shift {
			return fmt.Sprintf("%.1f %s", float64(n)/float64(int64(1)<<unit.shift), unit.name)
		}
	}
	return phrase.Count(int(n), "byte")
}
