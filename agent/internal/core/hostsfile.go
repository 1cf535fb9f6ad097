package core

import (
	"slices"
	"strings"
)

const (
	blockBegin = "# BEGIN muster"
	blockEnd   = "# END muster"
	// addedNewline follows blockBegin where the file's last line had no newline of its own.
	addedNewline = " (and the newline before this line)"
)

// hostEntry is one name of one address.
type hostEntry struct{ address, name string }

type entrySet map[hostEntry]bool

func lines(entries []hostEntry) string {
	var text strings.Builder
	for _, e := range entries {
		text.WriteString(e.address + " " + e.name + "\n")
	}
	return text.String()
}

// splitLine returns a line's address and names, if it has any.
func splitLine(line string) (address string, names []string, comment string) {
	line, comment, _ = strings.Cut(line, "#")
	if fields := strings.Fields(line); len(fields) > 1 {
		return fields[0], fields[1:], strings.TrimSpace(comment)
	}
	return "", nil, ""
}

func entriesIn(text string) entrySet {
	set := entrySet{}
	for line := range strings.Lines(text) {
		address, names, _ := splitLine(line)
		for _, name := range names {
			set[hostEntry{address, name}] = true
		}
	}
	return set
}

// hostsFile is the text around Muster's block. Without a block, begin is empty and all is before.
type hostsFile struct{ before, begin, after string }

// splitHosts finds the block. If the marks do not make exactly one, it drops them, and keeps every other line.
func splitHosts(text string) hostsFile {
	var file hostsFile
	var unmarked strings.Builder
	var marks []string
	offset := 0
	for line := range strings.Lines(text) {
		switch mark := strings.TrimSpace(line); mark {
		case blockBegin, blockBegin + addedNewline:
			file.before, file.begin, marks = text[:offset], mark, append(marks, blockBegin)
		case blockEnd:
			file.after, marks = text[offset+len(line):], append(marks, blockEnd)
		default:
			unmarked.WriteString(line)
		}
		offset += len(line)
	}
	if !slices.Equal(marks, []string{blockBegin, blockEnd}) {
		return hostsFile{before: unmarked.String()}
	}
	return file
}

func (f hostsFile) outside() entrySet { return entriesIn(f.before + f.after) }

// less takes entries out of the text around the block. A line that has none of them stays as it is.
func (f hostsFile) less(entries entrySet) hostsFile {
	for _, text := range []*string{&f.before, &f.after} {
		var kept strings.Builder
		for line := range strings.Lines(*text) {
			address, names, comment := splitLine(line)
			left := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return entries[hostEntry{address, name}] })
			switch {
			case len(left) == len(names):
				kept.WriteString(line)
			case len(left) > 0:
				kept.WriteString(strings.TrimSuffix(address+" "+strings.Join(left, " ")+" # "+comment, " # ") + "\n")
			}
		}
		*text = kept.String()
	}
	return f
}

func (f hostsFile) with(lines string) string {
	if f.begin == "" {
		f.begin = blockBegin
		if f.before != "" && !strings.HasSuffix(f.before, "\n") {
			f.before, f.begin = f.before+"\n", blockBegin+addedNewline
		}
	}
	return f.before + f.begin + "\n" + lines + blockEnd + "\n" + f.after
}

func (f hostsFile) without() string {
	if f.begin == blockBegin+addedNewline && f.after == "" {
		return strings.TrimSuffix(f.before, "\n")
	}
	return f.before + f.after
}
