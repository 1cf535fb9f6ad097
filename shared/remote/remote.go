// Package remote reads the repositories and archives that the API's sources name. It needs no git program.
package remote

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"muster/shared/cookbooks"
	"muster/shared/pattern"
)

// Source is OpsWorks' description of where something lies.
type Source struct {
	// Type is git, archive or s3. For s3, Username and Password are an access key.
	Type, URL, Revision        string
	Username, Password, SSHKey string
	// Berkshelf adds the cookbooks of a Berksfile.lock at the source's top, under the source's own.
	Berkshelf bool
	// ByAdmin says that the caller may make the control plane read its own machine.
	ByAdmin bool
}

// patience leaves a request time to answer within the gateway's 30 s.
const patience = 20 * time.Second

// Cookbooks fetches and packs cookbooks. No error holds a credential.
func Cookbooks(ctx context.Context, s Source) (archive []byte, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("it took over %s; publish such cookbooks with `muster apply`", patience))
	defer cancel()
	scratch, err := os.MkdirTemp("", "muster-source-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	// A lone cookbook without a name of its own takes that of its source.
	place := filepath.Join(scratch, "source")
	if name := strings.TrimSuffix(path.Base(cookbooks.Source(s.URL).String()), ".git"); plainName.MatchString(name) {
		place = filepath.Join(scratch, name)
	}
	switch s.Type {
	case "git":
		err = s.clone(ctx, place)
	case "archive", "s3":
		err = s.download(ctx, place)
	default:
		err = fmt.Errorf("the source type %.20q is not supported; use git, archive or s3", s.Type)
	}
	if err == nil {
		archive, err = s.pack(ctx, place)
	}
	if err == nil {
		err = refusePointers(archive)
	}
	if err != nil {
		return nil, s.harmless(ctx, errors.New(strings.ReplaceAll(err.Error(), scratch+"/", "")))
	}
	return archive, nil
}

var plainName = pattern.New(`^\w[\w.-]{0,99}$`)

func (s Source) harmless(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	text := cookbooks.WithoutCredentials(err.Error())
	if s.Password != "" {
		text = strings.ReplaceAll(text, s.Password, "...")
	}
	return fmt.Errorf("reading %s: %.800s", cookbooks.Source(s.URL), text)
}

var s3Region = regexp.MustCompile(`(?:^|\.)s3[.-](?:dualstack\.)?([a-z]{2}(?:-[a-z]+)+-\d)\.`)

func (s Source) download(ctx context.Context, to string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.URL, nil)
	if err != nil {
		return errors.New("this is not a URL")
	}
	location := s.URL
	switch {
	case s.Username == "" && s.Password == "":
	case s.Type == "archive":
		request.URL.User = url.UserPassword(s.Username, s.Password)
		location = request.URL.String()
	default:
		region := "us-east-1"
		if m := s3Region.FindStringSubmatch(request.URL.Host); m != nil {
			region = m[1]
		}
		query := request.URL.Query()
		query.Set("X-Amz-Expires", "60")
		request.URL.RawQuery = query.Encode()
		signer := v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true })
		key := aws.Credentials{AccessKeyID: s.Username, SecretAccessKey: s.Password}
		if location, _, err = signer.PresignHTTP(ctx, key, request, "UNSIGNED-PAYLOAD", "s3", region, time.Now()); err != nil {
			return err
		}
	}
	return cookbooks.Source(location).Download(ctx, to, func(next string) error { return checkRedirect(s.URL, next) })
}
