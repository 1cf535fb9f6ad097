package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"muster/shared/protocol"
	"muster/shared/textfile"
)

// localRegion is the region for which requests to `muster serve` are signed.
const localRegion = "us-east-1"

// Config says where the server is. When it gives neither Data nor Endpoint, MUSTER_DATA
// applies, or else MUSTER_ENDPOINT.
type Config struct {
	// Data is the folder of a `muster serve`, which holds its address, key and CA.
	Data string
	// Endpoint is the server's URL. Without Data, the AWS credential chain gives
	// the key, and MUSTER_CA_FILE a private CA.
	Endpoint string
	// Profile and Region outrank those of the AWS credential chain.
	Profile, Region string
}

// New finds the server and the credentials. It sends nothing.
func New(ctx context.Context, cfg Config) (*Client, error) {
	if cfg.Data+cfg.Endpoint == "" {
		if cfg.Data = os.Getenv("MUSTER_DATA"); cfg.Data == "" {
			cfg.Endpoint = os.Getenv("MUSTER_ENDPOINT")
		}
	}
	if cfg.Data+cfg.Endpoint == "" {
		return nil, errors.New("no server is named; set MUSTER_DATA to the --data folder of `muster serve`, or MUSTER_ENDPOINT to the server's URL")
	}
	if cfg.Data != "" && cfg.Profile+cfg.Region != "" {
		return nil, errors.New("--profile and --region do not apply to a local server's data folder; pass --endpoint, or unset MUSTER_DATA")
	}
	c := &Client{config: cfg, backoff: 100 * time.Millisecond}
	endpoint, err := c.Endpoint()
	if err != nil {
		return nil, err
	}
	caFile := os.Getenv("MUSTER_CA_FILE")
	if cfg.Data != "" {
		c.region = localRegion
		c.credentials, err = dataCredentials(cfg.Data)
		if own := filepath.Join(cfg.Data, "ca.pem"); exists(own) {
			caFile = own
		}
	} else {
		c.credentials, c.region, err = chainCredentials(ctx, cfg, endpoint)
	}
	if err != nil {
		return nil, err
	}
	if c.http, err = newHTTPClient(caFile); err != nil {
		return nil, err
	}
	return c, nil
}

// Endpoint is the server's URL. A data folder's is read each time, because a
// server that restarts may listen on another port.
func (c *Client) Endpoint() (*url.URL, error) {
	if c.config.Endpoint != "" {
		return protocol.ParseEndpoint(strings.TrimSpace(c.config.Endpoint))
	}
	line, err := textfile.Read(filepath.Join(c.config.Data, "endpoint"), maxFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("no server has run in %[1]s; start one with `muster serve --data %[1]s`", c.config.Data)
	}
	if err != nil {
		return nil, fmt.Errorf("finding the server: %w", err)
	}
	return protocol.ParseEndpoint(strings.TrimSpace(line))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// maxFileBytes bounds the files that say how to connect. A bundle of certificates is the largest.
const maxFileBytes = 4 << 20

var (
	defaultProfile = regexp.MustCompile(`(?m)^\s*\[default\][^\[]*`)
	keyID          = regexp.MustCompile(`(?m)^\s*aws_access_key_id\s*=\s*(\S+)`)
	secretKey      = regexp.MustCompile(`(?m)^\s*aws_secret_access_key\s*=\s*(\S+)`)
)

func dataCredentials(data string) (aws.CredentialsProvider, error) {
	path := filepath.Join(data, "credentials")
	text, err := textfile.Read(path, maxFileBytes)
	if err != nil {
		return nil, fmt.Errorf("reading the server's access key: %w", err)
	}
	profile := defaultProfile.FindString(text)
	id, secret := keyID.FindStringSubmatch(profile), secretKey.FindStringSubmatch(profile)
	if id == nil || secret == nil {
		return nil, fmt.Errorf("%s has no access key under [default]; it is the file that `muster serve` writes", path)
	}
	return credentials.NewStaticCredentialsProvider(id[1], secret[1], ""), nil
}

var gatewayHost = regexp.MustCompile(`\.execute-api\.([a-z0-9-]+)\.amazonaws\.com(\.cn)?$`)

func chainCredentials(ctx context.Context, chosen Config, endpoint *url.URL) (provider aws.CredentialsProvider, region string, err error) {
	cfg, err := config.LoadDefaultConfig(ctx, config.WithSharedConfigProfile(chosen.Profile), config.WithRegion(chosen.Region))
	if err != nil {
		return nil, "", fmt.Errorf("reading the AWS configuration: %w", explainMark(err))
	}
	if m := gatewayHost.FindStringSubmatch(endpoint.Hostname()); m != nil {
		if chosen.Region != "" && chosen.Region != m[1] {
			return nil, "", fmt.Errorf("the endpoint is in %s, not in %s; leave out --region", m[1], chosen.Region)
		}
		return cfg.Credentials, m[1], nil
	}
	return cfg.Credentials, cmp.Or(cfg.Region, localRegion), nil
}

// explainMark adds the likely cause to a failure of the credential chain, which skips a line that has a byte order mark.
func explainMark(err error) error {
	for _, path := range []string{
		cmp.Or(os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), config.DefaultSharedCredentialsFilename()),
		cmp.Or(os.Getenv("AWS_CONFIG_FILE"), config.DefaultSharedConfigFilename()),
	} {
		content, _ := textfile.Bytes(path, maxFileBytes) // a file that cannot be read has no mark
		for _, mark := range []string{"\xef\xbb\xbf", "\xff\xfe", "\xfe\xff"} {
			if bytes.HasPrefix(content, []byte(mark)) {
				return fmt.Errorf("%s begins with a byte order mark, which AWS's tools cannot read; save it as UTF-8 without one: %w", path, err)
			}
		}
	}
	return err
}

func newHTTPClient(caFile string) (*http.Client, error) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.DialContext = (&net.Dialer{Timeout: 10 * time.Second}).DialContext
	// Go would unzip a blob that is served as gzip, and its digest would then be wrong.
	transport.DisableCompression = true
	if caFile != "" {
		pem, err := textfile.Read(caFile, maxFileBytes)
		if err != nil {
			return nil, fmt.Errorf("reading the server's CA certificate: %w", err)
		}
		// The system's roots stay, because blobs may be kept on another host.
		roots, err := x509.SystemCertPool()
		if err != nil {
			roots = x509.NewCertPool()
		}
		if !roots.AppendCertsFromPEM([]byte(pem)) {
			return nil, fmt.Errorf("%s holds no PEM certificate", caFile)
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	return &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, nil
}
