package spelling

import "testing"

func TestNearest(t *testing.T) {
	choices := []string{"web", "db", "setup", "configure", "shutdown", "shutdown-timeout"}
	for word, want := range map[string]string{
		"wbe": "web", "WEB": "web", "stup": "setup", "config": "configure", "shutdown_timeout": "shutdown-timeout",
		"shutdwon": "shutdown", "banana": "", "": "", "api": "",
	} {
		if got := Nearest(word, choices); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", word, got, want)
		}
	}
}
