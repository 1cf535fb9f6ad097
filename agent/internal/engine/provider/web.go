package provider

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"
)

// webPatience is how long a server may stay silent. A slow download may take any time.
const webPatience = 5 * time.Minute

// web is what remote_file and http_request share.
type web struct {
	Headers    map[string]string `json:"headers"`
	HTTPProxy  string            `json:"http_proxy"`
	HTTPSProxy string            `json:"https_proxy"`
	NoProxy    string            `json:"no_proxy"`
}

var urlSecrets = regexp.MustCompile(`(://)(?:[^/\s]*@)?([^\s?'"]*)(?:\?[^\s'"]*)?`)

// hideSecrets removes the user, the password and the query, which may be a signature, from every URL in a text.
func hideSecrets(text string) string { return urlSecrets.ReplaceAllString(text, "$1$2") }

// parseURL never quotes the text: in a malformed URL there is no telling which part is the password.
func parseURL(text string) (*url.URL, error) {
	address, err := url.Parse(strings.TrimSpace(text))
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
	request.Header = header
	for name, value := range w.Headers {
		request.Header.Set(name, value)
	}
	if host := request.Header.Get("Host"); host != "" {
		request.Host = host
	}
	// Without compression, a file arrives as it is stored, even a .tar.gz that is served as gzip-encoded.
	transport := &http.Transport{Proxy: w.proxy, DialContext: dialImpatiently, DisableCompression: true, DisableKeepAlives: true}
	response, err := (&http.Client{Transport: transport}).Do(request)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	if response.StatusCode >= 300 && response.StatusCode != http.StatusNotModified {
		response.Body.Close()
		return nil, fmt.Errorf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return response, nil
}

func (w web) proxy(request *http.Request) (*url.URL, error) {
	proxy, host := w.HTTPProxy, request.URL.Hostname()
	if request.URL.Scheme == "https" {
		proxy = w.HTTPSProxy
	}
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
	return address, nil
}

func dialImpatiently(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: webPatience}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return impatientConn{conn}, nil
}

type impatientConn struct{ net.Conn }

func (c impatientConn) Read(data []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(webPatience)) // fails only once closed, which Read reports
	return c.Conn.Read(data)
}
