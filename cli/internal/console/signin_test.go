package console

import (
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"muster/cli/internal/stock"
)

const base = "http://127.0.0.1:7451"

func signedInConsole() (*SignIn, func(method, url string, headers ...string) *httptest.ResponseRecorder) {
	s := NewSignIn(base)
	page := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTeapot) })
	handler := guarded(&net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 7451}, stock.Door{}, s.guard(page))
	return s, func(method, url string, headers ...string) *httptest.ResponseRecorder {
		r, w := httptest.NewRequest(method, url, nil), httptest.NewRecorder()
		for n := 0; n < len(headers); n += 2 {
			r.Header.Set(headers[n], headers[n+1])
		}
		handler.ServeHTTP(w, r)
		return w
	}
}

func TestOnlyASignedInBrowserOfTheConsolesOwnOriginGetsAPage(t *testing.T) {
	s, send := signedInConsole()
	welcome := send("GET", s.URL())
	cookie, _, _ := strings.Cut(welcome.Header().Get("Set-Cookie"), ";")
	_, key, _ := strings.Cut(welcome.Header().Get("Location"), "#key=")
	const reached, unknown, foreign = http.StatusTeapot, http.StatusUnauthorized, http.StatusForbidden
	for name, c := range map[string]struct {
		method, url string
		headers     []string
		want        int
	}{
		"nothing":                 {"GET", base + "/", nil, unknown},
		"nothing, for a script":   {"GET", base + "/static/console.js", nil, unknown},
		"a wrong key":             {"GET", base + "/?key=wrong", nil, unknown},
		"another run's key":       {"GET", NewSignIn(base).URL(), nil, unknown},
		"the cookie reads":        {"GET", base + "/", []string{"Cookie", cookie}, reached},
		"the cookie cannot write": {"POST", base + "/", []string{"Cookie", cookie}, unknown},
		"the cookie is no key":    {"GET", base + "/?key=" + s.session, nil, unknown},
		"the key writes":          {"POST", base + "/", []string{keyHeader, key, "Origin", base}, reached},
		"another origin":          {"POST", base + "/", []string{keyHeader, key, "Origin", "http://127.0.0.1:8080"}, foreign},
		"another name":            {"GET", "http://example.com:7451/?key=" + key, nil, foreign},
		"another port's image":    {"GET", base + "/", []string{"Cookie", cookie, "Sec-Fetch-Site", "same-site", "Sec-Fetch-Dest", "image"}, foreign},
		"another site's link":     {"GET", base + "/", []string{"Cookie", cookie, "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document"}, reached},
	} {
		got := send(c.method, c.url, c.headers...)
		if got.Code != c.want || got.Header().Get("Content-Security-Policy") != policy {
			t.Errorf("%s: got %d %v, want %d and the policy", name, got.Code, got.Header(), c.want)
		}
	}
}

func TestTheBrowsersTicketWorksOnceAndNotForLong(t *testing.T) {
	s, send := signedInConsole()
	if first, second := send("GET", base+"/?key="+s.ticket), send("GET", base+"/?key="+s.ticket); first.Code != http.StatusSeeOther || second.Code != http.StatusUnauthorized {
		t.Errorf("got %d, and then %d", first.Code, second.Code)
	}
	s, send = signedInConsole()
	s.issuedAt = s.issuedAt.Add(-ticketLifetime)
	if got := send("GET", base+"/?key="+s.ticket); got.Code != http.StatusUnauthorized {
		t.Errorf("an old ticket got %d", got.Code)
	}
}
