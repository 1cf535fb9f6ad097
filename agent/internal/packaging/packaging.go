// Package packaging runs apt, dpkg, yum, dnf and rpm on a host where other programs use them too, and where
// the agent may be stopped at any time. Core setup and the engine's providers both go through it.
package packaging

import (
	"context"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"muster/agent/internal/backoff"
	"muster/agent/internal/engine/process"
)

const (
	// lockPatience is how long one command waits for other programs.
	lockPatience = 5 * time.Minute
	// keptOutput is how much of the end of a command's output is searched for the reason of its failure.
	keptOutput = 16 << 10
)

// contention matches what the tools print when they fail because another program is at work. The last form is
// dnf's, when that program has emptied the cache into which it had downloaded.
var contention = regexp.MustCompile(`(?i)could not get lock|(is|was) locked by (an)?other process|transaction lock|` +
	`holding the yum lock|no such file or directory: '/var/cache/(dnf|yum|libdnf5)/`)

// Tools runs the package managers' commands.
type Tools struct {
	Parent   process.Parent
	Settings process.Settings
	// Log is told of waits and repairs.
	Log io.Writer
	// Output, unless nil, takes what the commands print.
	Output io.Writer
}

// Apt returns the beginning of a command line of apt-get.
func Apt() []string {
	return []string{
		"apt-get", "-q", "-y",
		// Nobody could answer dpkg's question about a changed configuration file, so it is kept.
		"-o", "Dpkg::Options::=--force-confdef", "-o", "Dpkg::Options::=--force-confold",
		// Otherwise a name that apt does not know is tried as a regular expression.
		"-o", "APT::Cmd::Pattern-Only=true",
		// On a terminal of its own, dpkg would leave the process group that a timeout ends.
		"-o", "Dpkg::Use-Pty=false",
	}
}

// Run runs a command, and returns its exit status with the end of its output. It waits for other programs' locks,
// and first mends what an interrupted dpkg has left. A transaction that has begun may finish after ctx has ended.
func (t Tools) Run(ctx context.Context, argv ...string) (status int, output string, err error) {
	locks := locksOf(argv)
	if slices.Contains(locks, dpkgLock) {
		if err := t.Mend(ctx); err != nil {
			return 0, "", err
		}
	}
	return t.run(ctx, argv)
}

func (t Tools) run(ctx context.Context, argv []string) (status int, output string, err error) {
	err = t.patiently(ctx, locksOf(argv), func() (complaint string, err error) {
		var last ending
		to := io.Writer(&last)
		if t.Output != nil {
			to = io.MultiWriter(&last, t.Output)
		}
		begun := watchTransaction(argv[0])
		status, err = t.Parent.RunSheltered(ctx, argv, t.settings(), to, func() bool {
			if !begun() {
				return false
			}
			fmt.Fprintf(t.Log, "Letting %s finish its transaction, for up to %s\n", argv[0], process.Reprieve)
			return true
		})
		if output = string(last); status == 0 {
			return "", err
		}
		return output, err
	})
	return status, output, err
}

// Query is process.Parent's, for a command that changes no package but needs a lock all the same.
func (t Tools) Query(ctx context.Context, input string, argv ...string) (answer process.Answer, err error) {
	err = t.patiently(ctx, nil, func() (complaint string, err error) {
		if answer, err = t.Parent.Query(ctx, argv, t.settings(), input); answer.Status == 0 {
			return "", err
		}
		return answer.Stderr, err
	})
	return answer, err
}

// patiently makes an attempt once the locks are free, and again for as long as its complaint is of another program.
// Looking at the locks is not enough: one may be taken a moment later, and some tools have others.
func (t Tools) patiently(ctx context.Context, locks []string, attempt func() (complaint string, err error)) error {
	deadline := time.Now().Add(lockPatience)
	var delays backoff.Delays
	for {
		if err := t.await(ctx, locks, deadline); err != nil {
			return err
		}
		complaint, err := attempt()
		if err != nil || !contention.MatchString(complaint) || time.Now().After(deadline) {
			return err
		}
		fmt.Fprintf(t.Log, "Waiting for another program's lock on the packages, for up to %s more\n", time.Until(deadline).Round(time.Second))
		if err := backoff.Sleep(ctx, delays.Next()); err != nil {
			return err
		}
	}
}

func (t Tools) settings() process.Settings {
	s := t.Settings
	s.Environment = map[string]*process.Bytes{}
	maps.Copy(s.Environment, t.Settings.Environment)
	// needrestart would restart the agent in the middle of its run. LANGUAGE keeps messages untranslated, and
	// unlike LC_ALL it leaves the locale to packages that record it, as PostgreSQL does.
	for name, value := range map[string]process.Bytes{"DEBIAN_FRONTEND": "noninteractive", "NEEDRESTART_SUSPEND": "1", "LANGUAGE": "C"} {
		s.Environment[name] = &value
	}
	return s
}

// Require is Run for a command that must succeed.
func (t Tools) Require(ctx context.Context, argv ...string) error {
	status, _, err := t.Run(ctx, argv...)
	if err == nil && status != 0 {
		err = fmt.Errorf("exit status %d", status)
	}
	if err != nil {
		return fmt.Errorf("`%s` failed: %w", strings.Join(argv, " "), err)
	}
	return nil
}

// ending keeps the end of what is written to it.
type ending []byte

func (e *ending) Write(data []byte) (int, error) {
	*e = append(*e, data...)
	*e = (*e)[max(0, len(*e)-keptOutput):]
	return len(data), nil
}
