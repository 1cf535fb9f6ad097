package cookbooks

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"muster/shared/protocol"
)

func allocated(do func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	do()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func gzipped(t *testing.T, level int, data []byte) []byte {
	var out bytes.Buffer
	zipper, _ := gzip.NewWriterLevel(&out, level)
	_, err := zipper.Write(data)
	must(t, errors.Join(err, zipper.Close()))
	return out.Bytes()
}

// headers is a tar without its end, and without the last entry's content.
func headers(t *testing.T, list ...tar.Header) []byte {
	var out bytes.Buffer
	entries := tar.NewWriter(&out)
	for _, header := range list {
		must(t, entries.WriteHeader(&header))
	}
	return out.Bytes()
}

// zeros streams an archive with one file of so many MiB, as gzip members one after another.
func zeros(t *testing.T, level, mib int, extra int64) io.Reader {
	parts := []io.Reader{bytes.NewReader(gzipped(t, level, headers(t, tar.Header{Name: "a/x", Typeflag: tar.TypeReg, Size: int64(mib)<<20 + extra})))}
	member := gzipped(t, level, make([]byte, 1<<20))
	for range mib {
		parts = append(parts, bytes.NewReader(member))
	}
	return io.MultiReader(parts...)
}

func TestSizesAtAndPastTheLimitTakeLittleMemory(t *testing.T) {
	for name, c := range map[string]struct {
		archive io.Reader
		want    error
	}{
		"1 GiB unpacked": {zeros(t, gzip.BestSpeed, 1024, 0), nil},
		"a byte more":    {zeros(t, gzip.BestSpeed, 1024, 1), errUnpacked},
		"255 MiB packed": {zeros(t, gzip.NoCompression, 255, 0), nil},
		"257 MiB packed": {zeros(t, gzip.NoCompression, 257, 0), errTooBig},
		"a folder of less than no size": {bytes.NewReader(gzipped(t, gzip.BestSpeed, headers(t,
			tar.Header{Name: "a/", Typeflag: tar.TypeDir, Size: -1 << 40, Format: tar.FormatGNU},
			tar.Header{Name: "a/x", Typeflag: tar.TypeReg, Size: 1 << 39},
		))), errUnpacked},
	} {
		var err error
		if used := allocated(func() { _, err = Read(c.archive) }); !errors.Is(err, c.want) || used > 8<<20 {
			t.Errorf("%s: %d KiB for %v", name, used>>10, err)
		}
	}
}

func TestFilesAtAndPastTheLimit(t *testing.T) {
	list := []tar.Header{{Name: "a/", Typeflag: tar.TypeDir}}
	for n := range protocol.MaxCookbookFiles {
		list = append(list, tar.Header{Name: fmt.Sprint("a/", n), Typeflag: tar.TypeReg})
	}
	plain := headers(t, list...)
	_, err := Read(bytes.NewReader(gzipped(t, gzip.NoCompression, plain[:len(plain)-512])))
	must(t, err)
	_, err = Read(bytes.NewReader(gzipped(t, gzip.NoCompression, plain)))
	wantError(t, err, "over the limit of 100000 files and folders; leave out")
}

func TestFoldersThatAPathImpliesCount(t *testing.T) {
	root, err := os.OpenRoot(t.TempDir())
	must(t, err)
	defer root.Close()
	u := &unpacker{root: root, folders: map[string]bool{".": true}, budget: &budget{entries: protocol.MaxCookbookFiles - 4}}
	must(t, u.add(&tar.Header{Name: "a/b/c/x", Typeflag: tar.TypeReg}, strings.NewReader("")))
	must(t, u.add(&tar.Header{Name: "a/b/", Typeflag: tar.TypeDir}, nil))
	wantError(t, u.add(&tar.Header{Name: "a/d/", Typeflag: tar.TypeDir}, nil), "over the limit of 100000 files")
}

func TestAZipsListOfEntriesIsNotReadWithoutEnd(t *testing.T) {
	entry := make([]byte, 46+60_000)
	copy(entry, "PK\x01\x02")
	binary.LittleEndian.PutUint16(entry[32:], 60_000) // a comment
	archive := bytes.Repeat(entry, 1100)
	end := make([]byte, 22)
	copy(end, "PK\x05\x06")
	binary.LittleEndian.PutUint16(end[10:], 1100)
	binary.LittleEndian.PutUint32(end[12:], uint32(len(archive)))
	file := filepath.Join(t.TempDir(), "a.zip")
	must(t, os.WriteFile(file, append(archive, end...), 0o600))
	if err := Unpack(file, "it", file+".d"); !errors.Is(err, errTooMany) {
		t.Errorf("got %v", err)
	}
}

func TestPackingStopsWithinAFileThatIsTooBig(t *testing.T) {
	content := make([]byte, 32<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	file := filepath.Join(t.TempDir(), "x")
	must(t, os.WriteFile(file, content, 0o600))
	top := &item{children: map[string]*item{"x": {path: file, size: int64(len(content))}}}
	var err error
	if used := allocated(func() { _, err = top.pack(1 << 20) }); !errors.Is(err, errTooBig) || used > 8<<20 {
		t.Errorf("%d MiB for %v", used>>20, err)
	}
}

func TestPathsAndMetadataAtAndPastTheLimit(t *testing.T) {
	for past := range 2 {
		names := budget{names: 32<<20 - 1 + int64(past)}
		path, _ := archives("f a/" + strings.Repeat("d/", 510) + "xx" + strings.Repeat("x", past))
		metadata, _ := archives("f a/metadata.rb " + strings.Repeat("#", 1<<20+past))
		_, pathErr := Read(bytes.NewReader(path))
		_, metadataErr := Read(bytes.NewReader(metadata))
		for want, err := range map[string]error{
			"limit of 1024 bytes; shorten": pathErr, "at most 1 MiB": metadataErr, "limit of 32 MiB; pack": names.spend(&tar.Header{Name: "a"}),
		} {
			if past == 0 {
				must(t, err)
			} else {
				wantError(t, err, want)
			}
		}
	}
}
