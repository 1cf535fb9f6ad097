package core

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"muster/shared/protocol"
)

const (
	sudoersFile    = "etc/sudoers.d/muster"
	sudoersHeading = "# Muster replaces this file. Change it with `muster users allow`.\n"
)

// sudoersText is empty if nobody is to have sudo.
func (p *userPlan) sudoersText(admitted []protocol.User) (text string) {
	for _, u := range admitted {
		if u.Sudo && !p.blocked[u.UID] {
			// Without quotes, a name in capitals would be an alias.
			text += fmt.Sprintf("%q ALL=(ALL) NOPASSWD: ALL\n", u.Name)
		}
	}
	if text == "" {
		return ""
	}
	return sudoersHeading + text
}

func (p *userPlan) readSudoers() (path, text string, err error) {
	if path, err = follow(p.Root, sudoersFile); err == nil {
		text, err = readText(path)
	}
	if err == nil && text != "" && !strings.HasPrefix(text, sudoersHeading) {
		err = fmt.Errorf("%s was not written by Muster; move it away", path)
	}
	return path, text, err
}

func (p *userPlan) removeSudoers() {
	if path, text, err := p.readSudoers(); err == nil && text != "" {
		p.always(login{Name: "sudo"}, "remove "+path, func() error { return os.Remove(path) })
	}
}

// keepSudoers comes last, so that no name gets sudo unless its account was made. If a rule is
// to go, the whole file goes before all else, so that no later fault can leave that rule behind.
func (p *userPlan) keepSudoers(ctx context.Context, admitted []protocol.User) error {
	path, old, err := p.readSudoers()
	want := p.sudoersText(admitted)
	if err != nil && want == "" {
		return nil //nolint:nilerr // nothing there is Muster's, and nothing needs to be
	} else if err != nil || old == want {
		return err
	}
	if slices.ContainsFunc(slices.Collect(strings.Lines(old)), func(rule string) bool { return !strings.Contains(want, rule) }) {
		rest := p.changes
		p.changes = nil
		p.removeSudoers()
		p.changes = append(p.changes, rest...)
	}
	if want == "" {
		return nil
	}
	if p.ownsSystem() && !have(tool("visudo")) {
		sudo := install(ctx, p.Host, []string{"sudo"})
		p.always(login{Name: "sudo"}, sudo.what, sudo.apply)
	}
	p.always(login{Name: "sudo"}, "write "+path, func() error {
		text := p.sudoersText(admitted)
		if err := p.checkSudoers(ctx, text); err != nil {
			return err
		}
		return writeText(path, text, 0o440)
	})
	return nil
}

// checkSudoers asks visudo. Under --root no sudo reads the file, so there visudo may be missing.
func (p *userPlan) checkSudoers(ctx context.Context, text string) error {
	draft := p.Root.State("sudoers.new") // the visudo of sudo-rs 0.2.8 cannot read its standard input
	if err := os.WriteFile(draft, []byte(text), 0o600); err != nil {
		return err
	}
	defer os.Remove(draft)
	output, err := exec.CommandContext(ctx, tool("visudo"), "--check", "--file", draft).CombinedOutput()
	if err == nil || errors.Is(err, exec.ErrNotFound) && !p.ownsSystem() {
		return nil
	}
	return fmt.Errorf("visudo did not pass the sudoers file, so it was not written: %w: %s", err, strings.TrimSpace(string(output)))
}
