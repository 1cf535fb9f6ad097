package remote

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
)

// A pointer is the small text that Git LFS keeps in a repository in place of a file.
const (
	pointerStart    = "version https://git-lfs.github.com/spec/v1\n"
	maxPointerBytes = 1024
)

// refusePointers looks at the packed cookbooks and not at the repository, whose other files reach no host.
func refusePointers(archive []byte) error {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return err
	}
	for files := tar.NewReader(unzipped); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if header.Size >= maxPointerBytes {
			continue
		}
		if text, err := io.ReadAll(files); err != nil {
			return err
		} else if bytes.HasPrefix(text, []byte(pointerStart)) {
			return fmt.Errorf("%s is a pointer into Git LFS, which is not supported here; publish a checkout that has the file with `muster apply`", header.Name)
		}
	}
}
