package core

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"muster/shared/protocol"
)

const (
	blockBegin = "# BEGIN muster"
	blockEnd   = "# END muster"
	// addedNewline follows blockBegin where the file's last line had no newline of its own.
	addedNewline = " (and the newline before this line)"
)

// hosts keeps a marked block of the online peers in /etc/hosts.
type hosts struct{}

func (hosts) check(_ context.Context, h Host) ([]change, error) {
	var lines strings.Builder
	online := 0
	taken := map[string]bool{}
	for _, peer := range h.Run.Peers {
		taken[strings.ToLower(peer.Hostname)] = true
	}
	for _, peer := range h.Run.Peers {
		if peer.Status != "online" {
			continue
		}
		online++
		for _, entry := range [][2]string{{peer.PrivateIP, peer.Hostname}, {peer.PublicIP, peer.Hostname + "-ext"}} {
			if entry[0] == "" || entry[1] != peer.Hostname && taken[strings.ToLower(entry[1])] { // a real name outranks an alias
				continue
			}
			if ip, err := netip.ParseAddr(entry[0]); err != nil || ip.Zone() != "" || protocol.CheckHostname(peer.Hostname) != nil {
				return nil, fmt.Errorf("the roster lists %.80q at %.80q, which cannot stand in a hosts file", peer.Hostname, entry[0])
			}
			fmt.Fprintln(&lines, entry[0], entry[1])
		}
	}
	return editHosts(h, fmt.Sprintf("list the online instances (%d) in", online), func(f hostsFile) string { return f.with(lines.String()) })
}

func (hosts) checkUndo(_ context.Context, h Host) ([]change, error) {
	return editHosts(h, "remove Muster's block from", hostsFile.without)
}

func editHosts(h Host, what string, edit func(hostsFile) string) ([]change, error) {
	path, err := follow(h.Root, "etc/hosts")
	if err != nil {
		return nil, err
	}
	old, err := readText(path)
	if err != nil {
		return nil, err
	}
	file, err := splitHosts(old)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	text := edit(file)
	if text == old {
		return nil, nil
	}
	return []change{{what + " " + path, func() error { return writeText(path, text, 0o644) }}}, nil
}

// hostsFile is the text around Muster's block. Without a block, begin is empty and all is before.
type hostsFile struct{ before, begin, after string }

func splitHosts(text string) (hostsFile, error) {
	damaged := errors.New("the marked block must be one line `" + blockBegin + "` and, after it, one line `" + blockEnd + "`; mend or delete the block")
	file, offset, closed := hostsFile{before: text}, 0, false
	for line := range strings.Lines(text) {
		switch mark := strings.TrimSpace(line); mark {
		case blockBegin, blockBegin + addedNewline:
			if file.begin != "" {
				return hostsFile{}, damaged
			}
			file.before, file.begin = text[:offset], mark
		case blockEnd:
			if file.begin == "" || closed {
				return hostsFile{}, damaged
			}
			file.after, closed = text[offset+len(line):], true
		}
		offset += len(line)
	}
	if file.begin != "" && !closed {
		return hostsFile{}, damaged
	}
	return file, nil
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
