package cookbooks

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"unicode"

	"muster/shared/pattern"
	"muster/shared/protocol"
)

// These bound the memory that reading an archive takes.
const (
	maxMetadataBytes = 1 << 20
	maxPathBytes     = 1024
	maxNameBytes     = 32 << 20 // all paths and link targets together
	maxDependencies  = 50_000
)

var (
	errTooBig   = fmt.Errorf("the cookbooks' archive is over the limit of %d MiB; fetch big files with a recipe instead", protocol.MaxCookbookBytes>>20)
	errUnpacked = fmt.Errorf("the cookbooks unpack to over the limit of %d MiB; fetch big files with a recipe instead", protocol.MaxCookbookUnpackedBytes>>20)
	errTooMany  = fmt.Errorf("the cookbooks hold over the limit of %d files and folders; leave out vendored trees, or pack them in one file", protocol.MaxCookbookFiles)

	cookbookName = pattern.New(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,127}$`)
)

// budget counts an archive's entries against the limits.
type budget struct{ entries, content, names int64 }

func (b *budget) spend(header *tar.Header) error {
	b.entries++
	b.names += int64(len(header.Name) + len(header.Linkname))
	switch {
	case b.entries > protocol.MaxCookbookFiles:
		return errTooMany
	case b.names > maxNameBytes:
		return fmt.Errorf("the cookbooks' paths add up to over the limit of %d MiB; pack deep trees in one file", maxNameBytes>>20)
	case header.Size > protocol.MaxCookbookUnpackedBytes-b.content:
		return errUnpacked
	}
	b.content += max(header.Size, 0) // a folder or a link may claim any size
	return nil
}

// capped fails, where io.LimitReader would pretend that the input had ended.
type capped struct {
	io.Reader
	left int64
	over error
}

func (c *capped) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	if c.left -= int64(n); c.left < 0 {
		return 0, c.over
	}
	return n, err
}

// cappedAt bounds the reading of a zip's list of entries.
type cappedAt struct {
	io.ReaderAt
	left int64
}

func (c *cappedAt) ReadAt(p []byte, offset int64) (int, error) {
	if c.left -= int64(len(p)); c.left < 0 {
		return 0, errTooMany
	}
	return c.ReaderAt.ReadAt(p, offset)
}

// cappedWriter is capped's counterpart, for the archive that Pack makes.
type cappedWriter struct {
	bytes.Buffer
	limit int
}

func (c *cappedWriter) Write(p []byte) (int, error) {
	if len(p) > c.limit-c.Len() {
		return 0, errTooBig
	}
	return c.Buffer.Write(p)
}

// CheckName refuses what cannot be a cookbook's name, and so a folder's.
func CheckName(name string) error {
	if !cookbookName.MatchString(name) {
		return fmt.Errorf("%.80q cannot be a cookbook's name; use letters, digits and _ . -", name)
	}
	return nil
}

func checkPath(name string) error {
	switch {
	case len(name) > maxPathBytes:
		return fmt.Errorf("the path %.80q... is over the limit of %d bytes; shorten it", name, maxPathBytes)
	case !fs.ValidPath(name) || strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("the path %q leaves the cookbooks' folder or is not plain UTF-8 text", name)
	}
	return nil
}
