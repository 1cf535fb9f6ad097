package engine

import (
	"fmt"
	"io"
	"math"
	"strings"
	"sync"
	"time"

	"muster/agent/internal/engine/process"
	"muster/agent/internal/engine/provider"
	"muster/shared/protocol"
)

// runLog merges the engine's own lines with what Ruby and commands print.
type runLog struct {
	// ruby carries Ruby's standard output and error.
	ruby *process.Pipe

	mu      sync.Mutex
	to      io.Writer
	midLine bool
	// room is how many more bytes the log takes. It is negative once the log has been cut.
	room int
	// current is the last heading.
	current string
}

// Write never fails: losing the log must not leave a host half converged.
func (l *runLog) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.write(data)
	return len(data), nil
}

func (l *runLog) write(data []byte) {
	if len(data) == 0 || l.room < 0 {
		return
	}
	if l.room -= len(data); l.room < 0 {
		data = []byte("\nThe log is full. The run goes on, and only its end will be logged.\n")
	}
	l.midLine = data[len(data)-1] != '\n'
	_, _ = l.to.Write(data)
}

// print starts on a fresh line, after all that Ruby has printed so far.
func (l *runLog) print(text string) {
	if l.ruby != nil {
		l.ruby.Flush()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.midLine {
		text, l.midLine = "\n"+text, false
	}
	l.write([]byte(text))
}

func (l *runLog) heading(change protocol.ChangedResource) {
	l.current = headingOf(change)
	l.print(l.current)
}

// resume repeats the heading if other resources have acted within this one's action.
func (l *runLog) resume(change protocol.ChangedResource) {
	if l.current != headingOf(change) {
		l.heading(change)
	}
}

func headingOf(change protocol.ChangedResource) string {
	return fmt.Sprintf("* %s %s\n", change.Resource, change.Action)
}

func (l *runLog) took(change protocol.ChangedResource) {
	l.resume(change)
	l.print(fmt.Sprintf("  took %.3f s\n", change.Seconds))
	l.current = ""
}

func (l *runLog) step(step provider.Step, whyRun bool) {
	var text strings.Builder
	text.WriteString("  - ")
	if whyRun {
		text.WriteString("would ")
	}
	text.WriteString(strings.ReplaceAll(step.Says, "\n", "\n    ") + "\n")
	for line := range strings.Lines(step.Diff) {
		text.WriteString("    " + line)
	}
	l.print(text.String())
}

func (l *runLog) summary(report protocol.Report, whyRun bool, took time.Duration) {
	l.room = math.MaxInt // Ruby and the commands have ended
	verdict, verb := "Run complete", "changed something"
	if whyRun {
		verdict, verb = "Why-run complete", "would change something"
	}
	if report.Failure != nil {
		l.print("ERROR: " + describe(report.Failure) + "\n")
		verdict = "Run failed"
	}
	l.print(fmt.Sprintf("%s in %.2f s: %s, %s %s\n", verdict, took.Seconds(),
		count(report.Total, "resource"), count(len(report.Changed), "action"), verb))
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
