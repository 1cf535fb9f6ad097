package lifecycle

import (
	"slices"
)

// App is an app's entry in its stack.
type App struct {
	ID        string `json:"id"`
	Shortname string `json:"shortname"`
	// SHA256 names the blob that has its definition.
	SHA256 string `json:"sha256"`
}

// App finds an app by its ID.
func (s Stack) App(id string) (App, bool) {
	n := slices.IndexFunc(s.Apps, func(a App) bool { return a.ID == id })
	if n < 0 {
		return App{}, false
	}
	return s.Apps[n], true
}
