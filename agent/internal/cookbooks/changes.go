package cookbooks

import (
	"archive/tar"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"muster/shared/protocol"
)

// Change is Sync from the copy in the store named held, and the changes that fetch brings. If it fails, that copy is as it was.
// Within one store, the files that stay are linked and not written. Another store gets copies, so that what
// happens there cannot reach the host's.
func Change(held, store, digest string, changes protocol.CookbookChanges, fetch func(*os.File) error) (string, error) {
	if !protocol.IsSHA256(changes.From) {
		return "", fmt.Errorf("the earlier cookbooks' digest %.80q is not a SHA-256", changes.From)
	}
	earlier, err := os.OpenRoot(filepath.Join(held, changes.From))
	if err != nil {
		return "", err
	}
	defer earlier.Close()
	return install(store, digest, fetch, func(archive io.Reader, tree string) error {
		if err := mirror(earlier, tree, held == store); err != nil {
			return err
		}
		replace := func(root *os.Root, header *tar.Header, content io.Reader) error {
			return replaceEntry(earlier, root, header, content)
		}
		if err := unpackBy(replace, archive, tree, protocolLimits); err != nil {
			return err
		}
		result, err := describe(tree)
		if err == nil && result.Digest() != changes.TreeSHA256 {
			err = fmt.Errorf("%s is not as it was published", earlier.Name())
		}
		return err
	})
}

// below visits all that is under a folder, by its path from there.
func below(dir string, visit func(name string, info fs.FileInfo, target string) error) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == dir {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		var target string
		if info.Mode().Type() == fs.ModeSymlink {
			if target, err = os.Readlink(path); err != nil {
				return err
			}
		}
		return visit(path[len(dir)+1:], info, target)
	})
}

// mirror fills the folder tree with what earlier has.
func mirror(earlier *os.Root, tree string, link bool) error {
	root, err := os.OpenRoot(tree)
	if err != nil {
		return err
	}
	defer root.Close()
	return below(earlier.Name(), func(name string, info fs.FileInfo, target string) error {
		header := &tar.Header{Typeflag: tar.TypeReg, Name: name, Mode: int64(info.Mode().Perm()), Linkname: target}
		switch {
		case info.IsDir():
			header.Typeflag = tar.TypeDir
		case target != "":
			header.Typeflag = tar.TypeSymlink
		case link && os.Link(filepath.Join(earlier.Name(), name), filepath.Join(tree, name)) == nil:
			return nil
		default:
			return placeCopy(earlier, name, root, header)
		}
		return place(root, header, nil)
	})
}

// replaceEntry never writes to a file that is there, since the earlier copy shares it.
func replaceEntry(earlier, root *os.Root, header *tar.Header, content io.Reader) error {
	if info, err := root.Lstat(header.Name); err == nil && (!info.IsDir() || header.Typeflag != tar.TypeDir) {
		if err := root.RemoveAll(header.Name); err != nil {
			return err
		}
	}
	if header.PAXRecords[protocol.RemovedRecord] != "" {
		return nil
	}
	if original := header.PAXRecords[protocol.CopyOfRecord]; original != "" {
		return placeCopy(earlier, original, root, header)
	}
	return place(root, header, content)
}

func placeCopy(earlier *os.Root, original string, root *os.Root, header *tar.Header) error {
	if info, err := earlier.Lstat(original); err != nil || !info.Mode().IsRegular() { // opening a FIFO would never end
		return errors.Join(err, fmt.Errorf("%q is not a plain file", original))
	}
	file, err := earlier.Open(original)
	if err != nil {
		return err
	}
	defer file.Close()
	return place(root, header, file)
}

func describe(dir string) (protocol.Tree, error) {
	tree, buffer := protocol.Tree{}, make([]byte, 64<<10)
	return tree, below(dir, func(name string, info fs.FileInfo, target string) error {
		if target != "" {
			tree[name] = protocol.TreeEntry{Mode: fs.ModeSymlink, Content: target}
			return nil
		}
		if !info.Mode().IsRegular() {
			tree[name] = protocol.TreeEntry{Mode: info.Mode() &^ fs.ModeSetgid} // which a folder inherits
			return nil
		}
		file, err := os.Open(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		defer file.Close()
		sum := sha256.New()
		_, err = io.CopyBuffer(sum, io.LimitReader(file, info.Size()), buffer)
		tree[name] = protocol.TreeEntry{Mode: info.Mode(), Content: string(sum.Sum(nil))}
		return err
	})
}
