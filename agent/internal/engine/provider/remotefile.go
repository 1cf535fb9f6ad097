package provider

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"muster/agent/internal/engine/process"
)

func init() { planners["remote_file"] = func() planner { return &remoteFile{} } }

// remoteFile downloads while it plans, even in a why-run, since only the content tells whether anything would change.
type remoteFile struct {
	file
	web
	Source          []string `json:"source"`
	Checksum        string   `json:"checksum"`
	UseETag         bool     `json:"use_etag"`
	UseLastModified bool     `json:"use_last_modified"`
	Verify          []string `json:"verify"`
	ShowProgress    bool     `json:"show_progress"`
	CachePath       string   `json:"cache_path"`
}

const validatorsFormat = 1

// validators let the next run ask a server whether the content with that digest is still its newest.
type validators struct {
	Format       int    `json:"format"`
	SHA256       string `json:"sha256"`
	ETag         string `json:"etag"`
	LastModified string `json:"last_modified"`
}

func (f *remoteFile) plan(ctx context.Context, r Request) ([]Step, error) {
	if f.Content != nil {
		return nil, errors.New("the property content does not apply to remote_file: use source, or a file resource")
	}
	f.Checksum = strings.ToLower(strings.TrimSpace(f.Checksum))
	path := r.Parent.Abs(f.Path)
	if _, err := os.Stat(path); r.Action == "delete" || r.Action == "create_if_missing" && err == nil {
		return f.file.plan(ctx, r)
	}
	present := digestOf(path)
	if f.Checksum != "" && strings.HasPrefix(present, f.Checksum) {
		return f.file.plan(ctx, r)
	}
	if len(f.Source) == 0 {
		return nil, errors.New("the property source is missing: give the URL to download")
	}
	var failures error
	for _, source := range f.Source {
		address, err := parseURL(source)
		if err != nil {
			failures = errors.Join(failures, err)
			continue
		}
		if f.CopyFrom, err = f.fetch(ctx, r, address, present); err == nil {
			return f.file.plan(ctx, r)
		}
		failures = errors.Join(failures, fmt.Errorf("downloading %s: %w", r.show(address), err))
	}
	if r.WhyRun { // an earlier resource may have been about to provide the source
		return []Step{{Says: fmt.Sprintf("download %s, which fails as things are: %v", path, failures)}}, nil
	}
	return nil, failures
}

// fetch returns the path of the source's content, or nothing if that is what is present.
func (f *remoteFile) fetch(ctx context.Context, r Request, address *url.URL, present string) (path string, err error) {
	var got validators
	switch address.Scheme {
	case "file":
		path = address.Path
		if info, err := os.Stat(path); err != nil {
			return "", err
		} else if !info.Mode().IsRegular() {
			return "", errors.New("it is not a regular file")
		}
		got.SHA256 = digestOf(path)
	case "http", "https":
		err = f.retrying(ctx, r, "downloading "+r.show(address), func() (err error) {
			path, got, err = f.download(ctx, r, address, present)
			return err
		})
		if err != nil {
			return "", err
		}
	default:
		return "", fmt.Errorf("the scheme %s is not supported: use http, https or file", address.Scheme)
	}
	if !strings.HasPrefix(got.SHA256, f.Checksum) {
		return "", fmt.Errorf("its SHA-256 is %s, and checksum says %s, so it was refused", got.SHA256, f.Checksum)
	}
	if got.SHA256 != present && !r.WhyRun {
		err = f.verify(ctx, r, path)
	}
	return path, err
}

func (f *remoteFile) verify(ctx context.Context, r Request, path string) error {
	for _, check := range f.Verify {
		check = strings.NewReplacer("%{path}", path, "%{file}", path).Replace(check)
		if status, err := r.Parent.Run(ctx, process.Split(check), process.Settings{}, nil); err != nil {
			return err
		} else if status != 0 {
			return errors.New("it failed its verify check, so the file was left as it is")
		}
	}
	return nil
}

func (f *remoteFile) download(ctx context.Context, r Request, address *url.URL, present string) (string, validators, error) {
	cache := filepath.Join(r.Parent.Abs(f.CachePath), "remote_file")
	record := filepath.Join(cache, fmt.Sprintf("%x.json", sha256.Sum256([]byte(f.Path+"\x00"+address.String()))))
	response, err := f.send(ctx, http.MethodGet, address, f.conditions(record, present), "")
	if err != nil {
		return "", validators{}, err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotModified {
		if present == "" {
			return "", validators{}, errors.New("the server answered 304 Not Modified, and there is no file yet")
		}
		return "", validators{SHA256: present}, nil
	}
	if r.WhyRun || os.MkdirAll(cache, 0o700) != nil {
		cache = os.TempDir()
	}
	spool, path, err := namelessFile(ctx, cache)
	if err != nil {
		return "", validators{}, err
	}
	hash := sha256.New()
	body, err := f.bodyOf(r, address, response)
	if err == nil {
		_, err = io.Copy(io.MultiWriter(spool, hash), body)
	}
	if err != nil {
		spool.Close() // before the next attempt needs the room
		return "", validators{}, err
	}
	got := validators{validatorsFormat, hex.EncodeToString(hash.Sum(nil)), response.Header.Get("ETag"), response.Header.Get("Last-Modified")}
	if data, err := json.Marshal(got); err == nil && !r.WhyRun {
		_ = renameio.WriteFile(record, data, 0o600) // without it, the next run downloads again
	}
	return path, got, nil
}

func (f *remoteFile) bodyOf(r Request, address *url.URL, response *http.Response) (io.Reader, error) {
	body := io.Reader(response.Body)
	if f.ShowProgress {
		body = io.TeeReader(body, &progress{log: r.Output, size: response.ContentLength})
	}
	// Many servers call a .gz or .tgz file's own compression an encoding.
	if slices.ContainsFunc([]string{address.Path, address.RawQuery, f.Path}, func(name string) bool { return strings.HasSuffix(name, "gz") }) {
		return body, nil
	}
	return decoded(body, response.Header.Get("Content-Encoding"))
}

// conditions are empty unless the file is still what the server last sent.
func (f *remoteFile) conditions(record, present string) http.Header {
	var last validators
	header := http.Header{}
	data, _ := os.ReadFile(record)
	if json.Unmarshal(data, &last) != nil || last.Format != validatorsFormat || last.SHA256 != present {
		return header
	}
	if f.UseETag && last.ETag != "" {
		header.Set("If-None-Match", last.ETag)
	}
	if f.UseLastModified && last.LastModified != "" {
		header.Set("If-Modified-Since", last.LastModified)
	}
	return header
}

// namelessFile lasts until the context ends, and leaves nothing behind even if the run is killed.
func namelessFile(ctx context.Context, dir string) (spool *os.File, path string, err error) {
	if spool, err = os.CreateTemp(dir, "muster-download-"); err != nil {
		return nil, "", err
	}
	context.AfterFunc(ctx, func() { spool.Close() })
	return spool, fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), spool.Fd()), os.Remove(spool.Name())
}

// digestOf is empty for anything but a readable, regular file.
func digestOf(path string) string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	in, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer in.Close()
	sum, err := digest(in, info.Size())
	if err != nil {
		return ""
	}
	return hex.EncodeToString(sum)
}
