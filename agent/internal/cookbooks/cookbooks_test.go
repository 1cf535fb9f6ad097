package cookbooks

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func file(name string, size int64) tar.Header {
	return tar.Header{Typeflag: tar.TypeReg, Name: name, Mode: 0o4775, Size: size}
}

func link(name, target string) tar.Header {
	return tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: target}
}

func pack(t *testing.T, headers ...tar.Header) []byte {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	for _, header := range headers {
		err := archive.WriteHeader(&header)
		if _, writeErr := archive.Write(make([]byte, header.Size)); err != nil || writeErr != nil {
			t.Fatal(err, writeErr)
		}
	}
	if err := errors.Join(archive.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

func TestUnpackRefuses(t *testing.T) {
	for name, c := range map[string]struct {
		entries []tar.Header
		want    string
	}{
		"a path that climbs out":  {[]tar.Header{file("../out", 1)}, "escapes"},
		"a link that leads out":   {[]tar.Header{link("a/l", "../../out")}, "stay inside"},
		"two links that lead out": {[]tar.Header{link("a/up", ".."), link("a/l", "up/../out")}, "stay inside"},
		"a file by way of a link": {[]tar.Header{link("l", ".."), file("l/out", 1)}, `"l/out"`},
		"a file that comes twice": {[]tar.Header{file("a", 1), file("a", 1)}, "exists"},
		"a FIFO":                  {[]tar.Header{{Typeflag: tar.TypeFifo, Name: "f"}}, "only folders"},
		"more files than allowed": {[]tar.Header{file("a", 0), file("b", 0), file("c", 0)}, "more than 2 files"},
		"more bytes than allowed": {[]tar.Header{file("a", 6), file("b", 5)}, "more than 10 bytes"},
	} {
		outer := t.TempDir()
		dir := filepath.Join(outer, "in")
		if err := os.Mkdir(dir, 0o700); err != nil {
			t.Fatal(err)
		}
		err := unpack(bytes.NewReader(pack(t, c.entries...)), dir, limits{bytes: 10, files: 2})
		if around, _ := os.ReadDir(outer); err == nil || !strings.Contains(err.Error(), c.want) || len(around) != 1 {
			t.Errorf("%s: %v, want %q; the outer folder holds %v", name, err, c.want, around)
		}
	}
}

func TestSyncFetchesOnlyNewDigestsAndKeepsTheOldOnFailure(t *testing.T) {
	store, fetches := filepath.Join(t.TempDir(), "cookbooks"), 0
	good := pack(t, file("shop/files/run.sh", 3), link("shop/run", "files/run.sh"))
	sync := func(digit string, archive []byte) (string, error) {
		return Sync(store, strings.Repeat(digit, 64), io.Discard, func(f *os.File) error {
			fetches++
			_, err := f.WriteAt(archive, 0)
			return err
		})
	}
	first, err := sync("1", good)
	if info, _ := os.Stat(filepath.Join(first, "shop/run")); err != nil || info.Mode() != 0o775 {
		t.Fatalf("%v, %v", info, err)
	}
	if _, err := sync("2", good[:40]); err == nil {
		t.Error("a cut archive was accepted")
	}
	if again, err := sync("1", nil); again != first || err != nil || fetches != 2 {
		t.Errorf("%s, %v after %d fetches", again, err, fetches)
	}
	second, err := sync("2", good)
	if left, _ := filepath.Glob(store + "/*"); err != nil || len(left) != 1 || left[0] != second {
		t.Errorf("the store holds %v, %v", left, err)
	}
}

func TestACopyThatHasChangedIsFetchedAgain(t *testing.T) {
	store, good := filepath.Join(t.TempDir(), "cookbooks"), pack(t, file("shop/recipes/a.rb", 3))
	sync := func() (string, string) {
		var log strings.Builder
		dir, err := Sync(store, strings.Repeat("1", 64), &log, func(f *os.File) error { _, err := f.WriteAt(good, 0); return err })
		if err != nil {
			t.Fatal(err)
		}
		return dir, log.String()
	}
	dir, _ := sync()
	want, _ := sumOfTree(dir)
	recipe := filepath.Join(dir, "shop/recipes/a.rb")
	for name, damage := range map[string]func() error{
		"other bytes of the same length": func() error { return os.WriteFile(recipe, []byte("abc"), 0) },
		"a missing file":                 func() error { return os.Remove(recipe) },
		"another file":                   func() error { return os.WriteFile(recipe+"x.rb", nil, 0o644) },
		"another mode":                   func() error { return os.Chmod(recipe, 0o600) },
	} {
		if err := damage(); err != nil {
			t.Fatal(err)
		}
		_, log := sync()
		if got, _ := sumOfTree(dir); got != want || !strings.Contains(log, "not as it was published") {
			t.Errorf("after %s, the copy is mended: %v, and the log says %q", name, got == want, log)
		}
	}
}
