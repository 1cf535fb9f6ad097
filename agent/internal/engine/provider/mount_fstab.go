package provider

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/google/renameio/v2"
)

const fstabFile = "/etc/fstab"

var escapeFstab = strings.NewReplacer(" ", `\040`, "\t", `\011`, "\n", `\012`, `\`, `\134`).Replace

func (m *mount) planFstab(ctx context.Context, r Request) ([]Step, error) {
	path, _, err := follow(fstabFile)
	if err != nil {
		return nil, err
	}
	table, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	edited, removed, added := m.editFstab(string(table), r.Action == "enable")
	if removed == "" && added == "" {
		return nil, nil
	}
	verb := editVerb(removed, added)
	step := Step{Says: fmt.Sprintf("%s the line for %s in %s", verb, m.Point, fstabFile), Apply: r.labelled(ctx, path, func() error {
		return renameio.WriteFile(path, []byte(edited), 0o644, renameio.WithTempDir(filepath.Dir(path)))
	})}
	if !r.Sensitive { // without the other lines, which may hold passwords
		step.Diff = fstabPassword.ReplaceAllString(udiff.Unified(fstabFile, fstabFile, removed, added), "$1=(hidden)")
	}
	return []Step{step}, nil
}

var fstabPassword = regexp.MustCompile(`(?i)\b(pass(?:word|wd)?2?|secret)=[^,\s]*`)

// editFstab leaves one line for the mount, in the place of its first, or none. Every other line stays as it is.
func (m *mount) editFstab(table string, enable bool) (edited, removed, added string) {
	want := []string{escapeFstab(m.source()), escapeFstab(m.Point), m.Type, escapeFstab(m.options()), strconv.Itoa(m.Dump), strconv.Itoa(m.Pass)}
	wantLine, placed := strings.Join(want, " ")+"\n", !enable
	for line := range strings.Lines(table) {
		line = strings.TrimSuffix(line, "\n") + "\n"
		fields := strings.Fields(line)
		switch {
		case !m.ownsFstabLine(fields, want, enable):
			edited += line
		case !placed && slices.Equal(append(fields, "0", "0")[:6], want):
			edited, placed = edited+line, true
		case !placed:
			edited, removed, added, placed = edited+wantLine, removed+line, wantLine, true
		default:
			removed += line
		}
	}
	if !placed {
		edited, added = edited+wantLine, wantLine
	}
	return edited, removed, added
}

// ownsFstabLine goes by the mount point. Swap areas share theirs, so they go by the device.
func (m *mount) ownsFstabLine(fields, want []string, enable bool) bool {
	if len(fields) < 4 || strings.HasPrefix(fields[0], "#") {
		return false
	}
	sameDevice := filepath.Clean(fields[0]) == filepath.Clean(want[0])
	if !filepath.IsAbs(m.Point) || m.Type == "swap" {
		return sameDevice
	}
	return filepath.Clean(fields[1]) == filepath.Clean(want[1]) && (enable || sameDevice || m.Device == "")
}
