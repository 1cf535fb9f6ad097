package engine

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// bytecodePath names the file in which this Ruby keeps the engine compiled, or returns null if it is to keep none.
// The name changes with the Ruby and with the engine.
func (r *run) bytecodePath(_ context.Context, rubyDescription string) (any, error) {
	dir := r.options.BytecodePath
	if dir != "" && !r.options.WhyRun {
		_ = os.MkdirAll(dir, 0o700) // without it the run is only slower
	}
	if !isPrivate(dir) {
		return nil, nil
	}
	sum := sha256.New()
	fmt.Fprintln(sum, rubyDescription)
	err := fs.WalkDir(rubySources, "ruby", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		source, err := rubySources.ReadFile(path)
		sum.Write([]byte(path))
		sum.Write(source)
		return err
	})
	return filepath.Join(dir, fmt.Sprintf("%.16x.bytecode", sum.Sum(nil))), err
}

// isPrivate reports whether no other user can put code in a folder, or another folder in its place.
func isPrivate(dir string) bool {
	if !filepath.IsAbs(dir) {
		return false
	}
	for at := dir; ; at = filepath.Dir(at) {
		info, err := os.Lstat(at)
		if err != nil || !info.IsDir() {
			return false
		}
		owner := int(info.Sys().(*syscall.Stat_t).Uid)
		shared := info.Mode()&0o022 != 0 && (at == dir || info.Mode()&fs.ModeSticky == 0)
		if shared || owner != 0 && owner != os.Geteuid() {
			return false
		}
		if at == "/" {
			return true
		}
	}
}
