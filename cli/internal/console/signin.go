package console

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync/atomic"
	"time"
)

const (
	keyHeader      = "Muster-Key"
	ticketLifetime = 2 * time.Minute
)

// SignIn holds the secrets of one run of the console.
//
// A browser sends a cookie to every port of an address, so the cookie only lets it read. A change
// also needs the key, which the page's script keeps where no other port can see it.
type SignIn struct {
	base, key, session string
	// ticket stands for the key in a browser's arguments, which other users can see. It works once.
	ticket   string
	issuedAt time.Time
	spent    atomic.Bool
}

// NewSignIn makes new secrets for the console at a URL.
func NewSignIn(base string) *SignIn {
	return &SignIn{base: base, key: rand.Text(), session: rand.Text(), ticket: rand.Text(), issuedAt: time.Now()}
}

// URL signs in any browser that opens it.
func (s *SignIn) URL() string { return s.base + "/?key=" + s.key }

// OpenBrowser shows the console in the user's browser, and does not wait for that.
func (s *SignIn) OpenBrowser() error {
	opener := "open"
	if runtime.GOOS != "darwin" {
		if opener = "xdg-open"; os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY")+os.Getenv("BROWSER") == "" {
			return errors.New("there is no display")
		}
	}
	cmd := exec.Command(opener, s.base+"/?key="+s.ticket)
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // the URL has been printed too
	return nil
}

func same(given, secret string) bool {
	return subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1
}

func (s *SignIn) admits(key string) bool {
	return same(key, s.key) || same(key, s.ticket) && time.Since(s.issuedAt) < ticketLifetime && !s.spent.Swap(true)
}

func (s *SignIn) guard(pages http.Handler) http.Handler {
	// Consoles on different ports must not overwrite each other's cookie.
	name := "muster-" + s.base[strings.LastIndexByte(s.base, ':')+1:]
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		cookie, err := r.Cookie(name)
		switch reads := r.Method == http.MethodGet || r.Method == http.MethodHead; {
		case reads && r.URL.Path == "/" && s.admits(r.URL.Query().Get("key")):
			// With Strict, a sign-in URL that was clicked in another site's page, such as a web terminal, would fail.
			http.SetCookie(w, &http.Cookie{Name: name, Value: s.session, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode})
			http.Redirect(w, r, "/#key="+s.key, http.StatusSeeOther)
		case same(r.Header.Get(keyHeader), s.key), reads && err == nil && same(cookie.Value, s.session):
			pages.ServeHTTP(w, r)
		default:
			http.Error(w, "You are not signed in. Open the URL that `muster console` printed; each run of it has a new one.", http.StatusUnauthorized)
		}
	})
}
