package cookbooks

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// archives makes a gzipped tar and a zip from lines of a kind, a name and a target, such as "l a/b ..".
// Mutating such lines reaches far more than mutating checksummed bytes does.
func archives(lines string) (tarred, zipped []byte) {
	var tarBytes, zipBytes bytes.Buffer
	zipper, _ := gzip.NewWriterLevel(&tarBytes, gzip.NoCompression)
	tars, zips := tar.NewWriter(zipper), zip.NewWriter(&zipBytes)
	for line := range strings.SplitSeq(lines, "\n") {
		field := append(strings.SplitN(line, " ", 3), "", "")
		header, entry := &tar.Header{Name: field[1], Mode: 0o4777, Linkname: field[2]}, &zip.FileHeader{Name: field[1]}
		switch field[0] {
		case "d":
			header.Typeflag = tar.TypeDir
			entry.SetMode(fs.ModeDir)
		case "l":
			header.Typeflag = tar.TypeSymlink
			entry.SetMode(fs.ModeSymlink)
		case "h":
			header.Typeflag = tar.TypeLink
		default:
			header.Typeflag, header.Linkname, header.Size = tar.TypeReg, "", int64(len(field[2]))
		}
		// What a writer refuses is left out.
		if tars.WriteHeader(header) == nil {
			_, _ = tars.Write([]byte(field[2])[:header.Size])
		}
		if content, err := zips.CreateHeader(entry); err == nil {
			_, _ = content.Write([]byte(field[2]))
		}
	}
	_, _, _ = tars.Close(), zipper.Close(), zips.Close()
	return tarBytes.Bytes(), zipBytes.Bytes()
}

// unpacksInside checks that nothing is written beside the target, and that no link of an accepted archive leads there.
func unpacksInside(t *testing.T, archive []byte) error {
	outer, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	file, into := filepath.Join(outer, "archive"), filepath.Join(outer, "into")
	must(t, os.WriteFile(file, archive, 0o600))
	refusal := Unpack(file, "it", into)
	around, _ := os.ReadDir(outer)
	if after, _ := os.ReadFile(file); len(around) != 2 || !bytes.Equal(after, archive) {
		t.Fatalf("something was written outside: %v", around)
	}
	must(t, filepath.Walk(into, func(path string, info fs.FileInfo, err error) error {
		if target, broken := filepath.EvalSymlinks(path); refusal == nil && broken == nil && !strings.HasPrefix(target+"/", into+"/") {
			t.Errorf("%s leads to %s", path, target)
		}
		if err == nil && info.Mode().IsRegular() && info.Mode()&^0o744 != 0 {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
		return err
	}))
	return refusal
}

var archiveSeeds = []string{
	"d a\nf a/metadata.rb name 'a'\nf a/recipes/web.rb\nl a/recipes/www.rb web.rb",
	"f ../x", "f /x", `f ..\archive x`, "l a/x ../..\nf a/x/archive x", "l a/top ..\nl a/out top/..", "l a/top ..\nl a/out top/..\nf a/out/x",
	"h a/x ../archive", "l a/b/up ../..\nh a/up a/b/up", "l a/x y\nl a/y x", "f a/x\nf a/x", "f a/x\nl a/y x/z",
}

func FuzzArchiveEntries(f *testing.F) {
	for _, seed := range archiveSeeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, lines string) {
		tarred, zipped := archives(lines)
		_ = unpacksInside(t, zipped)
		refusal := unpacksInside(t, tarred)
		if _, err := Read(bytes.NewReader(tarred)); err == nil && refusal != nil {
			t.Errorf("the server would publish an archive that cannot be unpacked: %v", refusal)
		}
	})
}

func FuzzArchiveBytes(f *testing.F) {
	tarred, zipped := archives(archiveSeeds[0])
	f.Add(tarred)
	f.Add(zipped)
	f.Add([]byte("BZh91AY&SY"))
	f.Fuzz(func(t *testing.T, archive []byte) {
		refusal := unpacksInside(t, archive)
		if _, err := Read(bytes.NewReader(archive)); err == nil && refusal != nil {
			t.Errorf("the server would publish an archive that cannot be unpacked: %v", refusal)
		}
	})
}
