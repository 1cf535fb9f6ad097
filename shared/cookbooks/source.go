package cookbooks

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"muster/shared/protocol"
)

// Source is where cookbooks come from: a folder, an archive's path or HTTPS URL, or a git URL with an optional #revision.
type Source string

const (
	fetchTimeout = 15 * time.Minute
	// stallTimeout is how long a download may go without a byte.
	stallTimeout = time.Minute
)

var (
	remote      = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]*://|[\w.-]+@[\w.-]+:)`)
	archiveName = regexp.MustCompile(`(?i)\.(zip|tar|tgz|tbz2?|tar\.gz|tar\.bz2)$`)
	// private matches the parts of a URL that may be credentials, also where a password has a slash in it.
	private = regexp.MustCompile(`(://)(?:[^/\s]*|[^/\s:\[]*:\d*[^/\s\d][^\s]*)@|\?[^#\s'"]*`)
)

// IsURL tells a URL, or git's user@host:path, from a path.
func (s Source) IsURL() bool { return remote.MatchString(string(s)) }

// From takes a relative path from dir.
func (s Source) From(dir string) Source {
	if s.IsURL() || filepath.IsAbs(string(s)) {
		return s
	}
	return Source(filepath.Join(dir, string(s)))
}

// String is safe to show.
func (s Source) String() string {
	if s.IsURL() {
		return WithoutCredentials(string(s))
	}
	return string(s)
}

// WithoutCredentials drops the users, passwords and queries of the URLs in a text.
func WithoutCredentials(text string) string { return private.ReplaceAllString(text, "$1") }

// open returns the source as a folder, which it makes at scratch if it is none yet.
func (s Source) open(ctx context.Context, scratch string) (*tree, error) {
	location, _, _ := strings.Cut(s.String(), "#")
	t := &tree{root: scratch, shown: s.String(), name: strings.TrimSuffix(archiveName.ReplaceAllString(path.Base(location), ""), ".git")}
	var err error
	switch info, statErr := os.Stat(string(s)); {
	case strings.HasPrefix(location, "http") && remote.MatchString(location) && archiveName.MatchString(location):
		if err = s.Download(ctx, scratch+".archive", nil); err == nil {
			err = Unpack(scratch+".archive", s.String(), scratch)
		}
	case strings.HasPrefix(location, "s3://"):
		err = fmt.Errorf("%s cannot be read from here; use a URL from `aws s3 presign`, or download it first", s)
	case remote.MatchString(location):
		_, err = s.Clone(ctx, scratch)
	case errors.Is(statErr, fs.ErrNotExist):
		err = fmt.Errorf("there is no folder or archive %s; a path in a stack file is relative to that file", s)
	case statErr != nil:
		err = statErr
	case info.IsDir():
		t.name, t.local = "", true
		t.root, err = filepath.Abs(string(s))
	default:
		err = Unpack(string(s), s.String(), scratch)
	}
	if err == nil {
		t.root, err = filepath.EvalSymlinks(t.root)
	}
	return t, err
}

// Download saves what lies at an HTTPS URL, up to the limit for an archive. If allow is not nil, it may refuse the URL, and each that it is redirected to.
func (s Source) Download(ctx context.Context, to string, allow func(url string) error) error {
	if allow == nil {
		allow = func(string) error { return nil }
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallTimeout, func() { cancel(errors.New("the server has sent nothing for a minute")) })
	defer stall.Stop()
	err := func() error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, string(s), nil)
		if err != nil {
			return errors.New("this is not a URL") // the parser's words may quote a password
		}
		if err := allow(request.URL.String()); err != nil {
			return err
		}
		// Hosts will run this as root, so it must not be open to change on the way.
		if err := protocol.CheckTransport(request.URL); err != nil {
			return errors.New("plain HTTP works only on loopback; use https")
		}
		client := http.Client{CheckRedirect: func(next *http.Request, via []*http.Request) error {
			if len(via) > 10 || protocol.CheckTransport(next.URL) != nil {
				return errors.New("it is redirected too often, or to plain HTTP")
			}
			return allow(next.URL.String())
		}}
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("the server answered %s", response.Status)
		}
		file, err := os.Create(to)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, &capped{watched{response.Body, stall}, protocol.MaxCookbookBytes, errTooBig})
		return errors.Join(err, file.Close())
	}()
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // the URL may hold credentials
	}
	if err != nil {
		return fmt.Errorf("downloading %s: %w", s, err)
	}
	return nil
}

// watched puts a timer back with each read.
type watched struct {
	io.Reader
	stall *time.Timer
}

func (w watched) Read(p []byte) (int, error) {
	w.stall.Reset(stallTimeout)
	return w.Reader.Read(p)
}
