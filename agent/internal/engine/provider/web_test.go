package provider

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestARecipesCookieFollowsARedirectOnlyWithinItsSite(t *testing.T) {
	w := web{Headers: map[string]string{"cookie": "licence=yes"}}
	first := httptest.NewRequest(http.MethodGet, "https://download.example.co.uk/a", nil)
	for target, want := range map[string]string{"https://cdn.example.co.uk/b": "licence=yes", "https://other.co.uk/b": "", "https://192.0.2.1/b": ""} {
		next := httptest.NewRequest(http.MethodGet, target, nil)
		if err := w.redirect(next, []*http.Request{first}); err != nil || next.Header.Get("Cookie") != want {
			t.Errorf("%s gets %q, %v; want %q", target, next.Header.Get("Cookie"), err, want)
		}
	}
}
