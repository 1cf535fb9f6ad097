package cookbooks

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"muster/shared/protocol"
)

// Unpack puts a zip or a tar, which may be compressed with gzip or bzip2, in a new folder.
// It refuses a path or link that leaves the folder, and an archive past the limits.
func Unpack(file, shown, into string) error { return new(Allowance).Unpack(file, shown, into) }

// Allowance holds several archives to the limits together. It is safe for concurrent use.
type Allowance struct {
	mutex  sync.Mutex
	budget budget
}

// Unpack is the function of that name, but counts what the earlier archives took.
func (a *Allowance) Unpack(file, shown, into string) error {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	archive, err := os.Open(file)
	if err != nil {
		return err
	}
	defer archive.Close()
	if err := os.Mkdir(into, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(into)
	if err != nil {
		return err
	}
	defer root.Close()
	u, stream := &unpacker{root: root, budget: &a.budget, folders: map[string]bool{".": true}}, bufio.NewReader(archive)
	switch magic, _ := stream.Peek(262); { // a shorter file matches none
	case bytes.HasPrefix(magic, []byte("PK")):
		err = u.zip(archive)
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		var unzipped io.Reader
		if unzipped, err = gzip.NewReader(stream); err == nil {
			err = u.tar(unzipped)
		}
	case bytes.HasPrefix(magic, []byte("BZh")):
		err = u.tar(bzip2.NewReader(stream))
	case bytes.HasSuffix(magic, []byte("ustar")):
		err = u.tar(stream)
	default:
		return fmt.Errorf("%s is not a zip or tar archive", shown)
	}
	if err == nil {
		err = u.checkLinks()
	}
	if err != nil {
		return fmt.Errorf("unpacking %s: %w", shown, err)
	}
	return nil
}

type unpacker struct {
	root    *os.Root
	budget  *budget
	folders map[string]bool
	links   []string
}

// makeFolder counts each folder once, whether the archive lists it or a path only implies it.
func (u *unpacker) makeFolder(name string) error {
	if u.folders[name] {
		return nil
	}
	for folder := name; !u.folders[folder]; folder = path.Dir(folder) {
		if err := u.budget.spend(&tar.Header{Name: folder}); err != nil {
			return err
		}
		u.folders[folder] = true
	}
	return u.root.MkdirAll(name, 0o755)
}

// checkLinks follows each link once all are in place, since one may lead out by way of another.
func (u *unpacker) checkLinks() error {
	for _, link := range u.links {
		if _, err := u.root.Stat(link); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
			return fmt.Errorf("%q is a link that leaves the archive, or goes round in a circle", link)
		}
	}
	return nil
}

func (u *unpacker) tar(stream io.Reader) error {
	// Headers and padding come on top of the files' contents.
	stream = &capped{stream, protocol.MaxCookbookUnpackedBytes + protocol.MaxCookbookFiles*4096, errUnpacked}
	for entries := tar.NewReader(stream); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, stream) // the checksum comes last
			return err
		}
		if err == nil && header.Typeflag != tar.TypeXGlobalHeader {
			err = u.add(header, entries)
		}
		if err != nil {
			return err
		}
	}
}

func (u *unpacker) zip(file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	// The reader holds the whole list of entries in memory, before any can be counted.
	source := &cappedAt{file, maxNameBytes + protocol.MaxCookbookFiles*256}
	entries, err := zip.NewReader(source, info.Size())
	if err != nil {
		return err
	}
	source.left = math.MaxInt64
	for _, entry := range entries.File {
		if err := u.addZipped(entry); err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacker) addZipped(entry *zip.File) error {
	content, err := entry.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	header := &tar.Header{
		Name: strings.ReplaceAll(entry.Name, `\`, "/"), // as some Windows tools write them
		Mode: int64(entry.Mode().Perm()), Size: int64(min(entry.UncompressedSize64, protocol.MaxCookbookUnpackedBytes+1)),
	}
	switch kind := entry.Mode().Type(); {
	case kind == fs.ModeDir || strings.HasSuffix(header.Name, "/"):
		header.Typeflag = tar.TypeDir
	case kind == 0:
		header.Typeflag = tar.TypeReg
	case kind == fs.ModeSymlink:
		target, err := io.ReadAll(io.LimitReader(content, maxPathBytes))
		if err != nil {
			return err
		}
		header.Typeflag, header.Linkname = tar.TypeSymlink, string(target)
	}
	return u.add(header, content)
}

func (u *unpacker) add(header *tar.Header, content io.Reader) error {
	name := strings.Clone(path.Clean(header.Name)) // which lets go of an extended header
	if err := checkPath(name); err != nil {
		return err
	}
	if header.Typeflag == tar.TypeDir {
		return u.makeFolder(name)
	}
	if err := u.budget.spend(header); err != nil {
		return err
	}
	if err := u.makeFolder(path.Dir(name)); err != nil {
		return err
	}
	if header.Typeflag != tar.TypeReg { // a hard link to a symbolic one is another, in a new place
		u.links = append(u.links, name)
	}
	leaves := fmt.Errorf("%q is a link to %.200q, which leaves the archive", name, header.Linkname)
	switch header.Typeflag {
	case tar.TypeSymlink:
		if path.IsAbs(header.Linkname) || !filepath.IsLocal(path.Join(path.Dir(name), header.Linkname)) {
			return leaves
		}
		return u.root.Symlink(header.Linkname, name)
	case tar.TypeLink:
		if !filepath.IsLocal(header.Linkname) {
			return leaves
		}
		return u.root.Link(header.Linkname, name)
	case tar.TypeReg:
		file, err := u.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644|fs.FileMode(header.Mode)&0o100)
		if errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("%q is in the archive twice", name)
		} else if err != nil {
			return err
		}
		_, err = io.Copy(file, content) // both readers hold an entry to its stated size
		return errors.Join(err, file.Close())
	}
	return fmt.Errorf("%q is not a file, folder or link", name)
}
