// Package extract stands in for the program bin/extract of OpsWorks' agent, with which AWS's cookbooks unpack an app's archive.
package extract

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
)

// Subcommand is the hidden command of the agent's binary that must call Archive.
const Subcommand = "extract"

// Install makes dir/bin/extract call the running agent.
func Install(dir string) error {
	agent, err := os.Executable()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(dir, "bin"), 0o755); err != nil {
		return err
	}
	script := fmt.Sprintf("#!/bin/sh\nexec '%s' %s \"$@\"\n", strings.ReplaceAll(agent, "'", `'\''`), Subcommand)
	return os.WriteFile(filepath.Join(dir, "bin", "extract"), []byte(script), 0o755)
}

// Archive unpacks a zip or a tar into the new folder FILE.d. If it holds nothing but one folder, that becomes FILE.d.
func Archive(ctx context.Context, file string) error {
	scratch, err := os.MkdirTemp(filepath.Dir(file), "extract")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if !isZip(file) {
		if output, tarErr := exec.CommandContext(ctx, "tar", "--no-same-owner", "-xf", file, "-C", scratch).CombinedOutput(); tarErr != nil {
			return fmt.Errorf("%s is neither a zip nor a tar that this host can read: %w: %s", file, tarErr, output)
		}
	} else if err := unzip(file, scratch); err != nil {
		return fmt.Errorf("unpacking %s: %w", file, err)
	}
	if err := os.RemoveAll(filepath.Join(scratch, "__MACOSX")); err != nil {
		return err
	}
	top := scratch
	if entries, _ := os.ReadDir(scratch); len(entries) == 1 && entries[0].IsDir() {
		top = filepath.Join(scratch, entries[0].Name())
	}
	return errors.Join(os.Chmod(top, 0o755), os.Rename(top, file+".d"))
}

// isZip goes by the first bytes. A zip reader looks at the last ones, and would take a plain tar that holds a jar for that jar.
func isZip(file string) bool {
	var magic [4]byte
	if f, err := os.Open(file); err == nil { // or else tar says what is wrong
		defer f.Close()
		_, _ = io.ReadFull(f, magic[:])
	}
	return string(magic[:]) == "PK\x03\x04"
}

func unzip(file, dir string) error {
	archive, err := zip.OpenReader(file)
	if err != nil {
		return err
	}
	defer archive.Close()
	root, err := os.OpenRoot(dir) // no entry can leave it
	if err != nil {
		return err
	}
	defer root.Close()
	for _, entry := range archive.File {
		if err := place(root, entry); err != nil {
			return err
		}
	}
	return nil
}

func place(root *os.Root, entry *zip.File) error {
	name := path.Clean(strings.ReplaceAll(entry.Name, `\`, "/")) // as older Windows tools write it
	if entry.Mode().IsDir() || strings.HasSuffix(entry.Name, `\`) {
		return root.MkdirAll(name, 0o755)
	}
	content, err := entry.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	if entry.Mode()&fs.ModeSymlink != 0 {
		target, err := io.ReadAll(io.LimitReader(content, 4096))
		if err != nil {
			return err
		}
		return root.Symlink(string(target), name)
	}
	out, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o644|entry.Mode()&0o111)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, content)
	return errors.Join(err, out.Close())
}
