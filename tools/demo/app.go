package main

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// deploy puts an app's first release on the web hosts, and leaves a second for the console to deploy.
func (d *demo) deploy() error {
	const first = "The spring catalogue"
	if err := d.release("spring", first); err != nil {
		return err
	}
	if err := d.muster("deploy", "home", "--wait"); err != nil {
		return err
	}
	address := fmt.Sprintf("http://127.0.0.1:%d/", d.ports["web1"])
	page, err := fetch(address)
	if err != nil {
		return err
	}
	fmt.Printf("GET %s\n%s", address, page)
	if !strings.Contains(page, first) {
		return fmt.Errorf("the page at %s is not the release's", address)
	}
	return d.release("summer", "The summer catalogue")
}

// release writes a page, and makes it the source of the app home.
func (d *demo) release(name, heading string) error {
	path, err := filepath.Abs(filepath.Join(folder, name+".html"))
	if err != nil {
		return err
	}
	if err := os.WriteFile(path, []byte("<h1>"+heading+"</h1>\n"), 0o644); err != nil {
		return err
	}
	d.stack["layers"].(map[string]any)["web"].(map[string]any)["deploy"] = []string{"shop::deploy"}
	d.stack["apps"] = map[string]any{"home": map[string]any{
		"source": map[string]any{"type": "other", "url": (&url.URL{Scheme: "file", Path: path}).String()},
		"deploy": map[string]any{"batch": 1},
	}}
	return d.apply()
}
