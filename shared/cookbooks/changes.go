package cookbooks

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"

	"muster/shared/protocol"
)

// An Opener opens the archive with a digest.
type Opener func(ctx context.Context, sha string) (io.ReadCloser, error)

// Changes makes the tar of protocol.CookbookChanges between two archives that have passed Read, and the digest of the tree
// that it leads to. It keeps only names and the result in memory, and fails if that is over the protocol's limit.
func Changes(ctx context.Context, open Opener, from, to string) (changes []byte, treeSHA256 string, err error) {
	before, err := open.tree(ctx, from)
	if err != nil {
		return nil, "", err
	}
	after, err := open.tree(ctx, to)
	if err != nil {
		return nil, "", err
	}
	out := cappedWriter{limit: protocol.MaxCookbookChangesBytes}
	zipper := gzip.NewWriter(&out)
	entries := tar.NewWriter(zipper)
	headers, fresh := difference(before, after)
	for _, header := range headers {
		if err := entries.WriteHeader(header); err != nil {
			return nil, "", err
		}
	}
	err = open.each(ctx, to, func(name string, header *tar.Header, content io.Reader) error {
		if !fresh[name] {
			return nil
		}
		if err := entries.WriteHeader(&tar.Header{Typeflag: tar.TypeReg, Name: name, Mode: int64(after[name].Mode), Size: header.Size}); err != nil {
			return err
		}
		_, err := io.Copy(entries, content)
		return err
	})
	if err := errors.Join(err, entries.Close(), zipper.Close()); err != nil {
		return nil, "", err
	}
	return out.Bytes(), after.Digest(), nil
}

// difference returns the entries that need no content, and the names of the files whose content is new.
func difference(before, after protocol.Tree) (headers []*tar.Header, fresh map[string]bool) {
	holders, fresh := map[string]string{}, map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if before[name].Mode.IsRegular() {
			holders[before[name].Content] = name
		}
		if _, stays := after[name]; !stays {
			headers = append(headers, &tar.Header{Typeflag: tar.TypeReg, Name: name, PAXRecords: map[string]string{protocol.RemovedRecord: "true"}})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(after)) { // which puts a folder before what it holds
		entry := after[name]
		header := &tar.Header{Typeflag: tar.TypeReg, Name: name, Mode: int64(entry.Mode.Perm())}
		switch holder, held := holders[entry.Content]; {
		case entry == before[name]:
			continue
		case entry.Mode.IsDir():
			header.Typeflag = tar.TypeDir
		case !entry.Mode.IsRegular():
			header.Typeflag, header.Linkname = tar.TypeSymlink, entry.Content
		case held:
			header.PAXRecords = map[string]string{protocol.CopyOfRecord: holder}
		default:
			fresh[name] = true
			continue
		}
		headers = append(headers, header)
	}
	return headers, fresh
}

// tree describes an archive as an agent unpacks it.
func (open Opener) tree(ctx context.Context, sha string) (protocol.Tree, error) {
	tree, buffer := protocol.Tree{}, make([]byte, 32<<10)
	return tree, open.each(ctx, sha, func(name string, header *tar.Header, content io.Reader) (err error) {
		switch mode := header.FileInfo().Mode().Perm(); header.Typeflag {
		case tar.TypeDir:
			tree[name] = protocol.TreeEntry{Mode: fs.ModeDir | mode | 0o700}
		case tar.TypeSymlink:
			tree[name] = protocol.TreeEntry{Mode: fs.ModeSymlink, Content: header.Linkname}
		default:
			sum := sha256.New()
			_, err = io.CopyBuffer(sum, content, buffer)
			tree[name] = protocol.TreeEntry{Mode: mode, Content: string(sum.Sum(nil))}
		}
		for parent := path.Dir(name); path.Dir(parent) != parent && tree[parent].Mode == 0; parent = path.Dir(parent) {
			tree[parent] = protocol.TreeEntry{Mode: fs.ModeDir | 0o755}
		}
		return err
	})
}

// each visits an archive's entries, and then fails if it did not match its digest.
func (open Opener) each(ctx context.Context, sha string, visit func(name string, header *tar.Header, content io.Reader) error) error {
	archive, err := open(ctx, sha)
	if err != nil {
		return err
	}
	defer archive.Close()
	sum := sha256.New()
	unzipped, err := gzip.NewReader(io.TeeReader(untilDone{ctx.Err, archive}, sum))
	if err != nil {
		return damaged(err)
	}
	for entries := tar.NewReader(unzipped); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return damaged(err)
		}
		if err := visit(path.Clean(header.Name), header, entries); err != nil {
			return err
		}
	}
	if _, err := io.Copy(sum, archive); err != nil {
		return err
	}
	if hex.EncodeToString(sum.Sum(nil)) != sha {
		return fmt.Errorf("the cookbook archive %s does not match its digest", sha)
	}
	return nil
}

// untilDone ends the reading of a large archive when its time is up.
type untilDone struct {
	done func() error
	io.Reader
}

func (u untilDone) Read(p []byte) (int, error) {
	if err := u.done(); err != nil {
		return 0, err
	}
	return u.Reader.Read(p)
}
