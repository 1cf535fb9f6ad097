package cookbooks

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
)

type limits struct {
	bytes int64
	files int
}

func unpack(archive io.Reader, dir string, limit limits) error {
	return unpackBy(place, archive, dir, limit)
}

func unpackBy(place func(*os.Root, *tar.Header, io.Reader) error, archive io.Reader, dir string, limit limits) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	plain, err := gzip.NewReader(archive)
	if err != nil {
		return err
	}
	var (
		entries = tar.NewReader(plain)
		used    limits
		folders int
		links   []string
	)
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return checkLinks(root, links)
		} else if err != nil {
			return err
		}
		if header.Typeflag == tar.TypeDir {
			folders++
		} else {
			used.files++
		}
		if max(used.files, folders) > limit.files {
			return fmt.Errorf("there are more than %d files", limit.files)
		}
		if header.Size > limit.bytes-used.bytes {
			return fmt.Errorf("the files hold more than %d bytes", limit.bytes)
		}
		used.bytes += max(header.Size, 0) // a folder or a link may claim any size
		if err := place(root, header, entries); err != nil {
			return fmt.Errorf("%.200q: %w", header.Name, err)
		}
		if header.Typeflag == tar.TypeSymlink {
			links = append(links, header.Name)
		}
	}
}

func place(root *os.Root, header *tar.Header, content io.Reader) error {
	name, mode := path.Clean(header.Name), header.FileInfo().Mode().Perm()
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	switch header.Typeflag {
	case tar.TypeDir:
		if err := root.MkdirAll(name, 0o700); err != nil {
			return err
		}
		return root.Chmod(name, mode|0o700) // the agent must be able to fill it, and later to remove it
	case tar.TypeSymlink:
		return root.Symlink(header.Linkname, name)
	case tar.TypeReg:
		file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		return errors.Join(err, file.Chmod(mode), file.Close())
	}
	return errors.New("only folders, files and symbolic links are allowed")
}

// checkLinks follows each link once all are in place, since one may lead out by way of another.
func checkLinks(root *os.Root, links []string) error {
	for _, link := range links {
		if _, err := root.Stat(link); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("the link %.200q must stay inside the cookbooks: %w", link, err)
		}
	}
	return nil
}
