package cookbooks

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"muster/shared/cookbooks"
	"muster/shared/protocol"
)

// server has archives by digest.
type server struct {
	*testing.T
	archives map[string][]byte
}

func (s server) publish(headers ...tar.Header) string {
	archive := pack(s.T, headers...)
	digest := fmt.Sprintf("%x", sha256.Sum256(archive))
	s.archives[digest] = archive
	return digest
}

func bring(content []byte) func(*os.File) error {
	return func(f *os.File) error { _, err := f.WriteAt(content, 0); return err }
}

func (s server) whole(store, digest string) string {
	dir, err := Sync(store, digest, io.Discard, bring(s.archives[digest]))
	if err != nil {
		s.Fatal(err)
	}
	return dir
}

func (s server) change(held, store, to string) (string, error) {
	open := func(_ context.Context, sha string) (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(s.archives[sha])), nil
	}
	changes, tree, err := cookbooks.Changes(s.Context(), open, Held(held), to)
	if err != nil {
		s.Fatal(err)
	}
	return Change(held, store, to, protocol.CookbookChanges{From: Held(held), TreeSHA256: tree}, bring(changes))
}

// randomEntries makes each of a few names a file, a link, a folder or nothing. Files of one size have one content.
func randomEntries(random *rand.Rand, folder string, depth int) []tar.Header {
	headers := []tar.Header{{Typeflag: tar.TypeDir, Name: folder + "/", Mode: []int64{0o755, 0o750}[random.IntN(2)]}}
	for _, name := range []string{folder + "/a", folder + "/a.rb", folder + "/é"} {
		switch kind := random.IntN(6); {
		case kind < 2:
			headers = append(headers, tar.Header{Typeflag: tar.TypeReg, Name: name, Mode: []int64{0o644, 0o755}[random.IntN(2)], Size: random.Int64N(6)})
		case kind == 2:
			headers = append(headers, link(name, []string{".", "missing"}[random.IntN(2)]))
		case kind < 5 && depth > 0:
			headers = append(headers, randomEntries(random, name, depth-1)...)
		}
	}
	return headers
}

func TestAnyChainOfChangesGivesWhatTheWholeDoes(t *testing.T) {
	s, random := server{t, map[string][]byte{}}, rand.New(rand.NewPCG(1, 2))
	store, fresh := filepath.Join(t.TempDir(), "cookbooks"), filepath.Join(t.TempDir(), "cookbooks")
	s.whole(store, s.publish(randomEntries(random, "shop", 2)...))
	for step := range 100 {
		digest := s.publish(randomEntries(random, "shop", 2)...)
		dir, err := s.change(store, store, digest)
		if err != nil {
			t.Fatalf("step %d: %v", step, err)
		}
		got, _ := sumOfTree(dir)
		if want, err := sumOfTree(s.whole(fresh, digest)); err != nil || got != want || !Has(store, digest, io.Discard) {
			t.Fatalf("step %d: the changed copy differs from a new one (%v)", step, err)
		}
	}
}

func TestChangesWriteOnlyWhatChangedAndNeverToTheEarlierCopy(t *testing.T) {
	s, store := server{t, map[string][]byte{}}, filepath.Join(t.TempDir(), "cookbooks")
	folder := tar.Header{Typeflag: tar.TypeDir, Name: "shop/", Mode: 0o755}
	version := func(size int64) string { return s.publish(folder, file("shop/stays", 9), file("shop/edited", size)) }
	before, _ := os.Stat(filepath.Join(s.whole(store, version(1)), "shop/stays"))
	shares := func(dir string) bool {
		after, _ := os.Stat(filepath.Join(dir, "shop/stays"))
		return os.SameFile(before, after)
	}
	if dir, err := s.change(store, filepath.Join(t.TempDir(), "preview"), version(2)); err != nil || shares(dir) || !Has(store, version(1), io.Discard) {
		t.Errorf("a preview failed, or did not leave the host's copy alone: %v", err)
	}
	dir, err := s.change(store, store, version(2))
	if err != nil || !shares(dir) {
		t.Fatalf("an unchanged file was written again (%v)", err)
	}
	if err := os.WriteFile(filepath.Join(dir, "shop/stays"), []byte("123456789"), 0); err != nil {
		t.Fatal(err)
	}
	damaged, _ := sumOfTree(dir)
	_, err = s.change(store, store, version(3))
	if left, _ := sumOfTree(dir); err == nil || left != damaged || Held(store) != version(2) {
		t.Errorf("changes to a damaged copy gave %v, and left it as it was: %v", err, left == damaged)
	}
}

func TestCookbooksThatWereRemovedAreNotHeld(t *testing.T) {
	s, store := server{t, map[string][]byte{}}, filepath.Join(t.TempDir(), "cookbooks")
	s.whole(store, s.publish(file("shop/a", 1)))
	if err := os.RemoveAll(store); err != nil || Held(store) != "" {
		t.Errorf("the host holds %q (%v)", Held(store), err)
	}
}
