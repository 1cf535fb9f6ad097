package cookbooks

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// FuzzUnpack takes lines of a tar's type flag, a name and a target, such as "2 a/b ..". A file is as long as its target.
func FuzzUnpack(f *testing.F) {
	for _, seed := range []string{
		"5 a\n0 a/x 123\n2 a/y x", "0 ../x", "0 /x", "2 l ..\n0 l/x", "2 a/up ..\n2 a/l up/..", "2 l ..\n5 l", "1 h ../x", "5 a minus\n0 x 0123456789012345678901234",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, lines string) {
		var packed bytes.Buffer
		zipped, _ := gzip.NewWriterLevel(&packed, gzip.NoCompression)
		archive := tar.NewWriter(zipped)
		for line := range strings.SplitSeq(lines, "\n") {
			field := append(strings.SplitN(line, " ", 3), "", "")
			header := tar.Header{Typeflag: (field[0] + "0")[0], Name: field[1], Linkname: field[2], Mode: 0o7777, Size: int64(len(field[2]))}
			if header.Typeflag == tar.TypeDir {
				header.Size, header.Format = -header.Size, tar.FormatGNU
			}
			if archive.WriteHeader(&header) == nil { // what the writer refuses is left out
				_, _ = archive.Write([]byte(field[2]))
			}
		}
		_, _ = archive.Close(), zipped.Close()

		outer, _ := filepath.EvalSymlinks(t.TempDir())
		dir := filepath.Join(outer, "in")
		before, _ := os.Stat(outer)
		if err := os.Mkdir(dir, 0o700); err != nil {
			t.Fatal(err)
		}
		refusal := unpack(&packed, dir, limits{bytes: 20, files: 8})
		after, _ := os.Stat(outer)
		if around, _ := os.ReadDir(outer); len(around) != 1 || after.Mode() != before.Mode() {
			t.Errorf("the outer folder has %v, and the mode %v", around, after.Mode())
		}
		var size int64
		_ = filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
			if target, broken := filepath.EvalSymlinks(path); refusal == nil && broken == nil && !strings.HasPrefix(target+"/", dir+"/") {
				t.Errorf("%s leads to %s", path, target)
			}
			if err == nil && info.Mode().IsRegular() {
				if size += info.Size(); size > 20 || info.Mode() != info.Mode().Perm() {
					t.Errorf("%s has the mode %v, and makes %d bytes", path, info.Mode(), size)
				}
			}
			return nil
		})
	})
}
