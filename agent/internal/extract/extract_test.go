package extract

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
)

func TestAnArchivesOnlyFolderBecomesTheApp(t *testing.T) {
	for name, files := range map[string]fstest.MapFS{
		"flat":    {"bin/run": {Data: []byte("x"), Mode: 0o755}, "index.html": {Mode: 0o644}},
		"wrapped": {"app-1.0/bin/run": {Data: []byte("x"), Mode: 0o755}, "app-1.0/index.html": {Mode: 0o644}, "__MACOSX/a": {Mode: 0o644}},
	} {
		var zipped, tarred bytes.Buffer
		zipper, tarrer := zip.NewWriter(&zipped), tar.NewWriter(&tarred)
		for _, dir := range []string{"bin", "app-1.0", "app-1.0/bin", "__MACOSX"} {
			if _, err := fs.Stat(files, dir); err == nil {
				files[dir] = &fstest.MapFile{Mode: fs.ModeDir | 0o755}
			}
		}
		if err := errors.Join(zipper.AddFS(files), zipper.Close(), tarrer.AddFS(files), tarrer.Close()); err != nil {
			t.Fatal(err)
		}
		for _, archive := range [][]byte{zipped.Bytes(), tarred.Bytes()} {
			file := filepath.Join(t.TempDir(), "archive")
			if err := errors.Join(os.WriteFile(file, archive, 0o644), Archive(t.Context(), file)); err != nil {
				t.Fatal(err)
			}
			if info, err := os.Stat(file + ".d/bin/run"); err != nil || info.Size() != 1 || info.Mode()&0o100 == 0 {
				t.Errorf("%s: %v, %v", name, info, err)
			}
		}
	}
}
