package stackfile

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"muster/shared/spelling"
)

// field is a key that a mapping may have, and what reads its value.
type field struct {
	key  string
	read func(entry)
}

func (d *decoder) entries(e entry) []entry {
	if e.value.kind != mapping && e.value.kind != null {
		d.add(e.line, "%s must be a mapping of keys to values, but it is %s", e.key, e.value.describe())
	}
	return e.value.entries
}

func (d *decoder) fields(parent entry, fields []field) {
	readers := map[string]func(entry){}
	var keys []string
	for _, f := range fields {
		readers[f.key], keys = f.read, append(keys, f.key)
	}
	for _, e := range d.entries(parent) {
		if read := readers[e.key]; read != nil {
			read(e)
		} else if hint := spelling.Hint(e.key, keys); hint != "" {
			d.add(e.line, "unknown key %.80q in %s%s", e.key, parent.key, hint)
		} else {
			d.add(e.line, "unknown key %.80q in %s; the keys are %s", e.key, parent.key, strings.Join(keys, ", "))
		}
	}
}

// text returns "" after it has reported that there is none.
func (d *decoder) text(e entry) string {
	text := strings.TrimSpace(e.value.text)
	if text == "" {
		d.add(e.line, "%s must be text, but it is %s", e.key, e.value.describe())
	}
	return text
}

// names reads a list, or one text with commas as OpsWorks' console took it.
func (d *decoder) names(e entry) []*node {
	var names []*node
	switch e.value.kind {
	case mapping:
		d.add(e.line, "%s must be a list such as [a, b], but it is a mapping", e.key)
	case scalar:
		for name := range strings.SplitSeq(e.value.text, ",") {
			if name = strings.TrimSpace(name); name != "" {
				names = append(names, &node{text: name, line: e.value.line})
			}
		}
	default:
		for _, item := range e.value.items {
			if name := d.text(entry{"an item of " + e.key, item.line, item}); name != "" {
				names = append(names, &node{text: name, line: item.line})
			}
		}
	}
	return names
}

func (d *decoder) flag(e entry) bool {
	switch strings.ToLower(e.value.text) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off":
	default:
		d.add(e.line, "%s must be true or false, but it is %s", e.key, e.value.describe())
	}
	return false
}

func (d *decoder) seconds(into *int) func(entry) {
	return func(e entry) {
		var err error
		if *into, err = ParseSeconds(e.value.text); err != nil {
			d.add(e.line, "%s %v, but it is %s", e.key, err, e.value.describe())
		}
	}
}

var secondsOrDays = regexp.MustCompile(`^([0-9]{1,10}(?:\.[0-9]+)?)(d?)$`)

// ParseSeconds reads a time such as 90, 90s, 5m, 1h30m or 7d. Its error follows the name of the setting.
func ParseSeconds(text string) (int, error) {
	text = strings.TrimSpace(text)
	duration, err := time.ParseDuration(text)
	seconds := duration.Seconds()
	if m := secondsOrDays.FindStringSubmatch(text); m != nil {
		if seconds, err = strconv.ParseFloat(m[1], 64); m[2] == "d" {
			seconds *= 24 * 60 * 60
		}
	}
	// Zero is no time, because the API takes it for "use the default".
	if err != nil || seconds < 1 || seconds > math.MaxInt32 || seconds != math.Trunc(seconds) {
		return 0, fmt.Errorf("must be a time in whole seconds from %s up, such as 90s, 5m, 2h or 7d", time.Second)
	}
	return int(seconds), nil
}
