// Package environment gives the agent and its runs the same environment, whether init or a person started them.
package environment

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// Umask is what init gives a service.
const Umask = 0o022

var systemPath = []string{"/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"}

// SetForRun makes this process's environment the one that recipes expect.
func SetForRun() {
	syscall.Umask(Umask)
	CompletePath()
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); ofSession(name) {
			_ = os.Unsetenv(name) // it never fails on Linux
		}
	}
	set("LANG", systemLanguage())
	passwd, _ := os.ReadFile("/etc/passwd") // an account that is not listed there keeps what it has
	for name, value := range login(string(passwd), os.Geteuid()) {
		set(name, value)
	}
	// After an upgrade of libc, needrestart would restart the agent in the middle of the run.
	set("NEEDRESTART_SUSPEND", "1")
}

// ofSession recognises the variables of a person's shell that would change what a recipe's commands do.
func ofSession(name string) bool {
	prefix, _, _ := strings.Cut(name, "_")
	return slices.Contains([]string{"LC", "SUDO", "BUNDLE"}, prefix) ||
		slices.Contains([]string{"LANGUAGE", "RUBYOPT", "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "CDPATH", "OLDPWD", "PWD"}, name)
}

// systemLanguage is the LANG that systemd gives a service.
func systemLanguage() string {
	for _, path := range []string{"/etc/locale.conf", "/etc/default/locale"} {
		text, _ := os.ReadFile(path) // a system has one of them at most
		for line := range strings.Lines(string(text)) {
			if value, ok := strings.CutPrefix(strings.TrimSpace(line), "LANG="); ok {
				return strings.Trim(value, `"'`)
			}
		}
	}
	return "C.UTF-8"
}

// CompletePath puts the system's folders on PATH.
func CompletePath() { set("PATH", completed(os.Getenv("PATH"))) }

func set(name, value string) { _ = os.Setenv(name, value) } // it fails only for a NUL, which no source here can hold

// completed puts all of the system's folders, in their usual order, where the first of them stood.
// Other folders keep their side. A relative one is dropped, as a run changes its working folder.
func completed(path string) string {
	var folders []string
	for _, folder := range append(filepath.SplitList(path), systemPath[0]) {
		switch {
		case slices.Contains(folders, folder), !filepath.IsAbs(folder):
		case slices.Contains(systemPath, folder):
			folders = append(folders, systemPath...)
		default:
			folders = append(folders, folder)
		}
	}
	return strings.Join(folders, ":")
}

// login returns the variables that login(1) sets for an account. Package os/user does not tell the shell.
func login(passwd string, uid int) map[string]string {
	for line := range strings.Lines(passwd) {
		if f := strings.Split(strings.TrimSpace(line), ":"); len(f) == 7 && f[2] == strconv.Itoa(uid) {
			return map[string]string{"USER": f[0], "LOGNAME": f[0], "HOME": cmp.Or(f[5], "/"), "SHELL": cmp.Or(f[6], "/bin/sh")}
		}
	}
	return nil
}

// ResolveRuby makes a relative MUSTER_RUBY hold in any working folder.
func ResolveRuby() {
	if ruby := os.Getenv("MUSTER_RUBY"); strings.Contains(ruby, "/") {
		if whole, err := filepath.Abs(ruby); err == nil {
			set("MUSTER_RUBY", whole)
		}
	}
}
