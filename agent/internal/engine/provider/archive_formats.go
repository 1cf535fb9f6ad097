package provider

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"time"

	"muster/agent/internal/engine/process"
)

// archiveEntry is one member of a tar or zip file.
type archiveEntry struct {
	name     string
	mode     fs.FileMode
	modified time.Time
	// target is that of a symbolic link, and hardLink names an earlier entry.
	target, hardLink string
	// content lasts until the next entry.
	content io.Reader
	// header is nil for a zip file, which has no owners.
	header *tar.Header
}

// uid goes by the name if this host knows it, as tar does. It is -1 if the archive does not say.
func (e archiveEntry) uid() int {
	if e.header == nil {
		return -1
	} else if id, err := process.Account(e.header.Uname).UID(e.header.Uid); err == nil {
		return id
	}
	return e.header.Uid
}

func (e archiveEntry) gid() int {
	if e.header == nil {
		return -1
	} else if id, err := process.Account(e.header.Gname).GID(e.header.Gid); err == nil {
		return id
	}
	return e.header.Gid
}

// readArchive tells the format from the first bytes.
func readArchive(ctx context.Context, path string, visit func(archiveEntry) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	stoppable := func(e archiveEntry) error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return visit(e)
	}
	in := bufio.NewReaderSize(file, 1<<16)
	start, _ := in.Peek(6) // a shorter file is no archive, which readTar says
	switch magic := func(text string) bool { return bytes.HasPrefix(start, []byte(text)) }; {
	case magic("PK\x03\x04"), magic("PK\x05\x06"):
		return readZip(path, stoppable)
	case magic("\x1f\x8b"):
		plain, err := gzip.NewReader(in)
		if err != nil {
			return err
		}
		return readTar(plain, stoppable)
	case magic("BZh"):
		return readTar(bzip2.NewReader(in), stoppable)
	case magic("\xfd7zXZ\x00"):
		return readTarThrough(ctx, "xz", in, stoppable)
	case magic("\x28\xb5\x2f\xfd"):
		return readTarThrough(ctx, "zstd", in, stoppable)
	}
	return readTar(in, stoppable)
}

// readTarThrough has the host's program undo a compression that Go lacks.
func readTarThrough(ctx context.Context, program string, in io.Reader, visit func(archiveEntry) error) error {
	var complaint strings.Builder
	cmd := exec.CommandContext(ctx, program, "-dc")
	cmd.Stdin, cmd.Stderr = in, &complaint
	plain, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return fmt.Errorf("it needs the program %s, so install that first: %w", program, err)
	}
	err = readTar(plain, visit)
	plain.Close()
	if ended := cmd.Wait(); ended != nil && (err == nil || complaint.Len() > 0) {
		return fmt.Errorf("%s: %w: %s", program, ended, strings.TrimSpace(complaint.String()))
	}
	return err
}

func readTar(in io.Reader, visit func(archiveEntry) error) error {
	for archive, first := tar.NewReader(in), true; ; first = false {
		header, err := archive.Next()
		switch {
		case err != nil && first:
			return fmt.Errorf("it is empty, or not a zip file or a tar file (plain, gzip, bzip2, xz or zstd): %w", err)
		case errors.Is(err, io.EOF):
			_, err := io.Copy(io.Discard, in) // a compressed stream's checksum is at its end
			return err
		case err != nil:
			return err
		case header.Typeflag == tar.TypeXGlobalHeader:
			continue
		}
		e := archiveEntry{name: header.Name, mode: header.FileInfo().Mode(), modified: header.ModTime, target: header.Linkname, content: archive, header: header}
		if header.Typeflag == tar.TypeLink {
			e.hardLink = header.Linkname
		}
		if err := visit(e); err != nil {
			return err
		}
	}
}

func readZip(path string, visit func(archiveEntry) error) error {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return err
	}
	defer archive.Close()
	for _, member := range archive.File {
		if err := visitZipped(member, visit); err != nil {
			return err
		}
	}
	return nil
}

func visitZipped(member *zip.File, visit func(archiveEntry) error) error {
	content, err := member.Open()
	if err != nil {
		return fmt.Errorf("%s: %w", member.Name, err)
	}
	defer content.Close()
	e := archiveEntry{name: member.Name, mode: member.Mode(), modified: member.Modified, content: content}
	switch {
	case e.mode.IsDir() && e.mode&0o100 == 0: // Windows gives a folder no mode
		e.mode |= 0o777
	case e.mode.Type() == fs.ModeSymlink:
		target, err := io.ReadAll(io.LimitReader(content, 1<<12))
		if err != nil {
			return err
		}
		e.target = string(target)
	}
	return visit(e)
}
