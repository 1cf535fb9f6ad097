package stackfile

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"muster/shared/textfile"
)

// maxValueBytes is twice what a whole app may come to, so that a value in UTF-16 is judged by the app's limit too.
const maxValueBytes = 128 << 10

// The kinds of value.
const secret, public = true, false

// outsideValue reads text that need not stand in the file: {env: NAME} or {file: PATH}. No fault shows the value.
func (d *decoder) outsideValue(e entry, isSecret bool) (value string) {
	if e.value.kind == list || e.value.kind == mapping && len(e.value.entries) != 1 {
		d.add(e.line, "%s must be text, {env: NAME} or {file: PATH}", e.key)
	}
	if e.value.kind == null && isSecret {
		d.add(e.line, `%s has no value; give one, or write "" for none`, e.key)
	}
	if e.value.kind != mapping {
		return e.value.text
	}
	d.fields(e, []field{
		{"env", func(from entry) { value = d.fromVariable(e.key, from) }},
		{"file", func(from entry) { value = d.fromFile(e.key, from, isSecret) }},
	})
	return value
}

func (d *decoder) fromVariable(key string, from entry) string {
	name := d.text(from)
	value := os.Getenv(name)
	switch {
	case value == "" && name != "":
		d.add(from.line, "%s comes from the environment variable %.80s, which is not set or is empty; export it", key, name)
	case !utf8.ValidString(value):
		d.add(from.line, "%s comes from the environment variable %.80s, which is not UTF-8 text; give binary data in base64", key, name)
	}
	return value
}

func (d *decoder) fromFile(key string, from entry, isSecret bool) string {
	path := d.text(from)
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(d.file), path)
	}
	if isSecret {
		d.secretFiles = append(d.secretFiles, path)
	}
	text, err := textfile.Read(path, maxValueBytes)
	switch {
	case err != nil:
		d.add(from.line, "%s comes from a file that cannot be read: %v", key, err)
	case strings.TrimSpace(text) == "":
		d.add(from.line, `%s comes from the file %s, which is empty; fill it, or write "" here for no value`, key, path)
	}
	// The line break and blank lines around a password are no part of it. A key needs its own.
	lines := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	if len(lines) == 1 {
		return lines[0]
	}
	return text
}
