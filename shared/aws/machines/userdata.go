package machines

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"muster/shared/installer"
	"muster/shared/machine"
	"muster/shared/ports"
	"muster/shared/protocol"
)

const ec2UserDataLimit = 16 << 10

// The archive is written by hand, as mime/multipart can neither take a finished message
// for a part nor give one back byte for byte.
const (
	archiveHead = "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=\"muster-"
	// cloud-init tells the real type of a plain part by its first line.
	plainHead   = "Content-Type: text/plain; charset=\"utf-8\"\n\n"
	encodedHead = "Content-Type: text/plain; charset=\"utf-8\"\nContent-Transfer-Encoding: base64\n\n"
	// Scripts run in order of name, so the user's may prepare the machine for this one.
	installerHead = "Content-Type: text/x-shellscript\nContent-Disposition: attachment; filename=\"zz-muster\"\n\n#!/bin/sh\n"
)

// userData joins the user's own user data and Muster's installer in an archive for cloud-init.
func userData(endpoint, hostname string, join ports.Join, own []byte) ([]byte, error) {
	data := own
	if join.Token != "" {
		token, err := protocol.ParseJoinToken(join.Token)
		if err != nil {
			return nil, &ports.Refusal{Code: "InvalidJoinToken", Message: err.Error()}
		}
		if len(join.AgentSHA256) == 0 {
			return nil, &ports.Refusal{Code: "NoAgent", Message: "no agent is published yet; wait a minute for the first sweep"}
		}
		data = archive(own, installer.Line(endpoint, join.AgentSHA256, token, hostname))
	}
	if len(data) > ec2UserDataLimit {
		var packed bytes.Buffer
		packer, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression) // the level is valid, and a buffer takes everything
		_, _ = packer.Write(data)
		_ = packer.Close()
		data = packed.Bytes()
	}
	if len(data) > ec2UserDataLimit {
		return nil, &ports.Refusal{Code: "UserDataTooLarge", Message: fmt.Sprintf(
			"with Muster's installer, and compressed, the user data has %d bytes, past EC2's %d; move some of its work into a recipe", len(data), ec2UserDataLimit)}
	}
	return data, nil
}

func archive(own []byte, install string) []byte {
	sum := sha256.Sum256(own) // so that own cannot hold the boundary
	suffix := fmt.Sprintf("%x", sum[:12])
	boundary := "\n--muster-" + suffix
	text := archiveHead + suffix + "\"\n"
	if len(own) > 0 {
		text += boundary + "\n" + part(own)
	}
	return []byte(text + boundary + "\n" + installerHead + install + "\n" + boundary + "--\n")
}

func part(own []byte) string {
	switch {
	case own[0] != '#' && bytes.Contains(bytes.ToLower(own[:min(len(own), 4096)]), []byte("mime-version:")) &&
		!bytes.HasPrefix(own, []byte(plainHead)) && !bytes.HasPrefix(own, []byte(encodedHead)):
		return string(own) // a message has its own headers, and cloud-init walks into nested ones
	case slices.ContainsFunc(own, func(b byte) bool { return b > '~' || b == '\r' || b == 0 }):
		// Python's mail parser would not hand these on as they are.
		var lines []string
		for line := range slices.Chunk(own, 57) {
			lines = append(lines, base64.StdEncoding.EncodeToString(line))
		}
		return encodedHead + strings.Join(lines, "\n")
	}
	return plainHead + string(own)
}

// ownPart undoes userData. What Muster did not write is the user's altogether.
func ownPart(data []byte) []byte {
	data, _ = machine.Unpack(data)
	rest, ours := strings.CutPrefix(string(data), archiveHead)
	if !ours {
		return data
	}
	suffix, _, _ := strings.Cut(rest, "\"")
	parts := strings.Split(rest, "\n--muster-"+suffix+"\n")
	switch {
	case len(parts) < 2 || len(parts) > 3 || !strings.HasPrefix(parts[len(parts)-1], installerHead):
		return data
	case len(parts) == 2:
		return nil
	}
	if encoded, is := strings.CutPrefix(parts[1], encodedHead); is {
		if own, err := base64.StdEncoding.DecodeString(encoded); err == nil {
			return own
		}
	}
	return []byte(strings.TrimPrefix(parts[1], plainHead))
}
