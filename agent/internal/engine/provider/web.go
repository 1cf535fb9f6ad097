package provider

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"time"

	"golang.org/x/net/publicsuffix"
)

// webPatience is how long a server may stay silent, unless rest_timeout is set. A slow download may take any time.
const webPatience = 5 * time.Minute

const maxRedirects = 10

// web is what remote_file and http_request share.
type web struct {
	Headers    map[string]string `json:"headers"`
	HTTPProxy  proxy             `json:"http_proxy"`
	HTTPSProxy proxy             `json:"https_proxy"`
	NoProxy    string            `json:"no_proxy"`
	Trust      trust             `json:"trust"`
	Retries    int               `json:"http_retry_count"`
	// RetryDelay and Patience are in seconds.
	RetryDelay float64 `json:"http_retry_delay"`
	Patience   float64 `json:"rest_timeout"`
}

type proxy struct {
	URL      string `json:"url"`
	User     string `json:"user"`
	Password string `json:"password"`
}

// cookies last for the run, so that a download can follow a request that logs in.
var cookies, _ = cookiejar.New(nil) // it never fails

var urlSecrets = regexp.MustCompile(`(://)(?:[^/\s]*@)?([^\s?'"]*)(?:\?[^\s'"]*)?`)

// hideSecrets removes the user, the password and the query, which may be a signature, from every URL in a text.
func hideSecrets(text string) string { return urlSecrets.ReplaceAllString(text, "$1$2") }

// unescaped matches a whole escape, or else a character that a URL cannot hold as it is.
var unescaped = regexp.MustCompile(`%[[:xdigit:]]{2}|[^!-~]|[%"<>\\^{|}\x60]`)

// escapeLoosely makes a valid URL of one that was written with spaces and the like, and leaves a valid one alone.
func escapeLoosely(text string) string {
	return unescaped.ReplaceAllStringFunc(text, func(match string) string {
		if len(match) > 1 && match[0] == '%' {
			return match
		}
		return url.PathEscape(match)
	})
}

// parseURL never quotes the text: in a malformed URL there is no telling which part is the password.
func parseURL(text string) (*url.URL, error) {
	address, err := url.Parse(escapeLoosely(strings.TrimSpace(text)))
	if err != nil || address.Scheme == "" || address.Opaque != "" {
		return nil, errors.New("the URL is malformed: give a whole one, with special characters percent-encoded")
	}
	return address, nil
}

// send follows redirects. It fails for any status but success and 304, and its errors hold no URL.
func (w web) send(ctx context.Context, method string, address *url.URL, header http.Header, body string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, address.String(), strings.NewReader(body))
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	request.Header = header.Clone()
	if user := address.User; user != nil { // as a header, it follows a redirect within the server
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	for name, value := range w.Headers {
		request.Header.Set(name, value)
	}
	if host := request.Header.Get("Host"); host != "" {
		request.Host = host
	}
	response, err := (&http.Client{Transport: w, Jar: cookies, CheckRedirect: w.redirect}).Do(request)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	if response.StatusCode >= 300 && response.StatusCode != http.StatusNotModified {
		response.Body.Close()
		return nil, statusError(response.StatusCode)
	}
	return response, nil
}

func (w web) redirect(next *http.Request, earlier []*http.Request) error {
	if len(earlier) > maxRedirects {
		return fmt.Errorf("the server redirected more than %d times", maxRedirects)
	}
	next.URL.RawQuery = escapeLoosely(next.URL.RawQuery)
	next.Header.Del("Referer") // it would pass on the query, which may be a signature
	// Go drops a recipe's cookie on the way to another host. Download sites want it on their other hosts, as for a licence.
	for name, value := range w.Headers {
		if strings.EqualFold(name, "Cookie") && sameSite(earlier[0].URL, next.URL) && next.Header.Get("Cookie") == "" {
			next.Header.Set("Cookie", value)
		}
	}
	return nil
}

// sameSite reports whether two URLs lie under one registered domain.
func sameSite(a, b *url.URL) bool {
	first, err := publicsuffix.EffectiveTLDPlusOne(a.Hostname())
	second, _ := publicsuffix.EffectiveTLDPlusOne(b.Hostname())
	return err == nil && first == second
}

// RoundTrip makes one exchange, on a connection of its own.
func (w web) RoundTrip(request *http.Request) (*http.Response, error) {
	through, err := w.proxy(request)
	if err != nil {
		return nil, err
	}
	// Without compression, a file arrives as it is stored.
	transport := &http.Transport{Proxy: http.ProxyURL(through), DialContext: w.dial, DisableCompression: true, DisableKeepAlives: true}
	if request.URL.Scheme == "https" || through != nil && through.Scheme == "https" {
		if transport.TLSClientConfig, err = w.Trust.config(); err != nil {
			return nil, err
		}
	}
	response, err := transport.RoundTrip(request)
	if namesOnlyCommonName(err) { // the handshake failed, so the body is unread
		transport = transport.Clone()
		transport.TLSClientConfig = byCommonName(transport.TLSClientConfig, request.URL.Hostname())
		response, err = transport.RoundTrip(request)
	}
	if errors.As(err, new(x509.UnknownAuthorityError)) {
		err = fmt.Errorf("%w: to trust it, put its certificate in Chef::Config[:trusted_certs_dir]", err)
	}
	return response, err
}

func (w web) proxy(request *http.Request) (*url.URL, error) {
	setting, host := w.HTTPProxy, request.URL.Hostname()
	if request.URL.Scheme == "https" {
		setting = w.HTTPSProxy
	}
	proxy := setting.URL
	if address := net.ParseIP(host); proxy == "" || host == "localhost" || address.IsLoopback() || address.IsLinkLocalUnicast() {
		return nil, nil
	}
	for exempt := range strings.SplitSeq(w.NoProxy, ",") {
		exempt = strings.TrimSpace(exempt)
		if exempt == "*" || exempt == request.URL.Host || strings.HasSuffix("."+host, "."+strings.TrimLeft(exempt, "*.")) {
			return nil, nil
		}
	}
	if !strings.Contains(proxy, "://") {
		proxy = "http://" + proxy
	}
	address, err := parseURL(proxy)
	if err != nil {
		return nil, fmt.Errorf("reading the proxy setting: %w", err)
	}
	if address.User == nil && setting.User != "" {
		address.User = url.UserPassword(setting.User, setting.Password)
	}
	return address, nil
}

func (w web) dial(ctx context.Context, network, address string) (net.Conn, error) {
	patience := cmp.Or(time.Duration(w.Patience*float64(time.Second)), webPatience)
	conn, err := (&net.Dialer{Timeout: patience}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return impatientConn{conn, patience}, nil
}

type impatientConn struct {
	net.Conn
	patience time.Duration
}

func (c impatientConn) Read(data []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.patience)) // fails only once closed, which Read reports
	return c.Conn.Read(data)
}
