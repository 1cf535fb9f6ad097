package client

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"muster/shared/protocol"
)

// ErrUntrusted says that the server did not prove itself with the pinned CA.
var ErrUntrusted = errors.New("the server is not the one that issued the join token")

// Address says where a control plane is, and how to know it.
type Address struct {
	Endpoint string `json:"endpoint"`
	// CAFingerprint pins the server's CA. When it is empty, the system's roots apply.
	CAFingerprint string `json:"ca_fingerprint,omitempty"`
	// CA is that certificate in DER form, once it has been seen.
	CA []byte `json:"ca,omitempty"`
}

// Link carries requests to a control plane and its blob store, never in the clear off loopback.
type Link struct {
	endpoint *url.URL
	// own reaches the endpoint. A blob store elsewhere answers to the system's roots.
	own, other  *http.Transport
	fingerprint string
	ca          atomic.Pointer[x509.Certificate]
}

// NewLink checks an address. It makes no connection.
func NewLink(a Address) (*Link, error) {
	endpoint, err := protocol.ParseEndpoint(a.Endpoint)
	if err != nil {
		return nil, err
	}
	l := &Link{endpoint: endpoint, own: newTransport(), other: newTransport(), fingerprint: a.CAFingerprint}
	// With HTTP/2 the long poll and the calls share a connection, which halves what a server holds for each
	// host. A call that times out leaves that connection open, so pings find a dead one.
	l.own.ForceAttemptHTTP2, l.own.HTTP2 = true, &http.HTTP2Config{SendPingTimeout: 20 * time.Second, PingTimeout: 15 * time.Second}
	// A table of headers would fill with signatures, which never repeat, and the server would keep a copy for each host.
	l.own.HTTP2.MaxEncoderHeaderTableSize = 1
	if len(a.CA) > 0 {
		ca, err := x509.ParseCertificate(a.CA)
		if err != nil {
			return nil, fmt.Errorf("reading the stored certificate of the server's CA: %w", err)
		}
		l.ca.Store(ca)
	}
	if l.fingerprint != "" {
		// verifyPinned takes the place of the standard check, which needs the CA before the handshake.
		l.own.TLSClientConfig = &tls.Config{InsecureSkipVerify: true, VerifyConnection: l.verifyPinned}
	}
	return l, nil
}

func newTransport() *http.Transport {
	return &http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		DialContext:           (&net.Dialer{Timeout: 10 * time.Second, KeepAlive: 15 * time.Second}).DialContext,
		TLSHandshakeTimeout:   10 * time.Second,
		ResponseHeaderTimeout: protocol.MaxWait + 10*time.Second,
		IdleConnTimeout:       90 * time.Second,
		// Blobs are checked against the digest of their stored bytes.
		DisableCompression: true,
	}
}

// Address is the link's address, with the CA if a handshake has shown it.
func (l *Link) Address() Address {
	a := Address{Endpoint: l.endpoint.String(), CAFingerprint: l.fingerprint}
	if ca := l.ca.Load(); ca != nil {
		a.CA = ca.Raw
	}
	return a
}

// Close ends the connections that are not in use.
func (l *Link) Close() {
	l.own.CloseIdleConnections()
	l.other.CloseIdleConnections()
}

// RoundTrip sends one request. Every request passes here, a redirected one too.
func (l *Link) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := protocol.CheckTransport(request.URL); err != nil {
		return nil, refuse(err.Error())
	}
	if strings.EqualFold(request.URL.Host, l.endpoint.Host) {
		return l.own.RoundTrip(request)
	}
	return l.other.RoundTrip(request)
}

func (l *Link) verifyPinned(connection tls.ConnectionState) error {
	ca, intermediates := l.ca.Load(), x509.NewCertPool()
	for _, certificate := range connection.PeerCertificates {
		if fmt.Sprintf("%x", sha256.Sum256(certificate.Raw)) == l.fingerprint {
			ca = certificate
		}
		intermediates.AddCert(certificate)
	}
	if ca == nil {
		return fmt.Errorf("%w: no certificate of its chain has the token's fingerprint; check the endpoint, or make a token on this server", ErrUntrusted)
	}
	roots := x509.NewCertPool()
	roots.AddCert(ca)
	options := x509.VerifyOptions{DNSName: l.endpoint.Hostname(), Roots: roots, Intermediates: intermediates}
	if _, err := connection.PeerCertificates[0].Verify(options); err != nil {
		return fmt.Errorf("%w: %w", ErrUntrusted, err)
	}
	l.ca.Store(ca)
	return nil
}

// refuse makes an error that is not worth another try.
func refuse(message string) error {
	return &protocol.Error{Code: protocol.CodeInvalid, Message: message}
}
