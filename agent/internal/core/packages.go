package core

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"muster/agent/internal/engine/process"
	"muster/agent/internal/packaging"
)

// packageName admits nothing that a package manager would take for an option, a file, or (with a final
// dash) a removal.
var packageName = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9+._:~-]*[A-Za-z0-9+])?$`)

func installed(ctx context.Context, name string) bool {
	if have("apt-get") {
		status, err := exec.CommandContext(ctx, "dpkg-query", "--show", "--showformat=${Status}\n", name).Output()
		return err == nil && strings.Contains(string(status), " installed\n")
	}
	return exec.CommandContext(ctx, "rpm", "--query", "--whatprovides", name).Run() == nil
}

func installMissing(ctx context.Context, h Host, names []string) []change {
	missing := slices.DeleteFunc(names, func(name string) bool { return installed(ctx, name) })
	switch {
	case len(missing) > 0:
		return []change{install(ctx, h, missing)}
	case h.ownsSystem() && packaging.Interrupted():
		return []change{{"finish the work of an interrupted dpkg", func() error { return h.packaging().Mend(ctx) }}}
	}
	return nil
}

func (h Host) packaging() packaging.Tools {
	return packaging.Tools{Parent: process.Self(), Log: h.Log, Output: h.Log}
}

func install(ctx context.Context, h Host, names []string) change {
	list := strings.Join(names, ", ")
	return change{"install " + list, func() error {
		if !h.ownsSystem() {
			return fmt.Errorf("this host lacks the package %s, and an agent under --root or without root installs nothing; install it, then run `muster setup`", list)
		}
		tools := h.packaging()
		if have("apt-get") {
			if err := tools.Require(ctx, append(packaging.Apt(), "update")...); err != nil {
				fmt.Fprintf(h.Log, "%v; trying with the package lists at hand\n", err)
			}
			return tools.Require(ctx, slices.Concat(packaging.Apt(), []string{"install"}, names)...)
		}
		for _, manager := range []string{"dnf", "yum"} {
			if !have(manager) {
				continue
			}
			// Given several names, yum succeeds if it finds any.
			for _, name := range names {
				if err := tools.Require(ctx, manager, "-y", "install", name); err != nil {
					return err
				}
			}
			return nil
		}
		return fmt.Errorf("this host has no apt-get, dnf or yum; install %s yourself, and switch this step off", list)
	}}
}
