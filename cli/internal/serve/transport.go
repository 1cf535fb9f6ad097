package serve

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"muster/shared/protocol"
	"muster/shared/textfile"
)

// transport is how clients reach the server.
type transport struct {
	endpoint      string
	config        *tls.Config // nil for plain HTTP
	caFingerprint string      // set when the server is its own CA
}

func chooseTransport(o options, addr *net.TCPAddr) (t transport, err error) {
	host := addr.IP.String()
	if addr.IP.IsUnspecified() {
		host = "127.0.0.1"
	}
	secure := o.tls || o.certFile != "" || !addr.IP.IsLoopback()
	t.endpoint = "http://" + net.JoinHostPort(host, strconv.Itoa(addr.Port))
	if secure {
		t.endpoint = "https" + t.endpoint[len("http"):]
	}
	names := append(ownNames(), host)
	if asked, _, err := net.SplitHostPort(o.listen); err == nil && asked != "" && net.ParseIP(asked) == nil {
		names = append(names, asked)
	}
	if o.url != "" {
		public, err := protocol.ParseEndpoint(o.url)
		if err != nil {
			return t, fmt.Errorf("--url: %w", err)
		}
		t.endpoint, names = public.String(), append(names, public.Hostname())
	}

	var certificate tls.Certificate
	if secure && o.certFile == "" {
		certificate, t.caFingerprint, err = ownCertificate(o.data, names)
	} else {
		// Clients take this file as the sign that the server is its own CA.
		if err := os.Remove(filepath.Join(o.data, caCertFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return t, err
		}
		if !secure {
			return t, nil
		}
		certificate, err = loadKeyPair(o.certFile, o.keyFile)
	}
	if err != nil {
		return t, fmt.Errorf("preparing the TLS certificate: %w", err)
	}
	if o.url == "" && certificate.Leaf.VerifyHostname(host) != nil {
		return t, fmt.Errorf("the certificate in %s is not for %s; pass --url with the name that it is for", o.certFile, host)
	}
	t.config = &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	return t, nil
}

// ownNames lists the names and addresses by which this machine may be reached.
func ownNames() []string {
	names := []string{"localhost", "127.0.0.1", "::1"}
	if name, err := os.Hostname(); err == nil && protocol.CheckHostname(firstLabel(name)) == nil {
		names = append(names, name)
	}
	addresses, _ := net.InterfaceAddrs() // without them, --url still names the server
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok && network.IP.IsGlobalUnicast() {
			names = append(names, network.IP.String())
		}
	}
	return names
}

func firstLabel(name string) string {
	label, _, _ := strings.Cut(name, ".")
	return label
}

func loadKeyPair(certFile, keyFile string) (tls.Certificate, error) {
	const most = 1 << 20
	chain, chainErr := textfile.Read(certFile, most)
	key, keyErr := textfile.Read(keyFile, most)
	if err := errors.Join(chainErr, keyErr); err != nil {
		return tls.Certificate{}, fmt.Errorf("%w; the certificate and its key must be PEM files", err)
	}
	return tls.X509KeyPair([]byte(chain), []byte(key))
}
