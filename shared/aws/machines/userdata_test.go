package machines

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"io"
	"math/rand/v2"
	"mime"
	"mime/multipart"
	"net/mail"
	"net/textproto"
	"slices"
	"strings"
	"testing"

	"muster/shared/installer"
	"muster/shared/machine"
	"muster/shared/ports"
	"muster/shared/ports/contract"
	"muster/shared/protocol"
)

const endpoint = "https://0123456789.execute-api.ap-southeast-2.amazonaws.invalid"

// leaves reads an archive with the standard library's parser.
func leaves(header textproto.MIMEHeader, body io.Reader) (found []string) {
	kind, params, _ := mime.ParseMediaType(header.Get("Content-Type"))
	if !strings.HasPrefix(kind, "multipart/") {
		if header.Get("Content-Transfer-Encoding") == "base64" {
			body = base64.NewDecoder(base64.StdEncoding, body)
		}
		return []string{string(made(io.ReadAll(body)))}
	}
	parts := multipart.NewReader(body, params["boundary"])
	for part, err := parts.NextPart(); err == nil; part, err = parts.NextPart() {
		found = append(found, leaves(part.Header, part)...)
	}
	return found
}

func gzipped(text string) string {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	made(packer.Write([]byte(text)))
	_ = packer.Close()
	return packed.String()
}

func noise(size int) []byte {
	data := make([]byte, size)
	made(rand.NewChaCha8([32]byte{}).Read(data))
	return data
}

func TestTheUsersOwnUserDataSurvives(t *testing.T) {
	const script, config = "#!/bin/sh\necho MIME-Version: 1.0\n", "#cloud-config\npackages: [git]"
	const archive = "Content-Type: multipart/mixed; boundary=b\nMIME-Version: 1.0\n\n--b\nContent-Type: text/cloud-config\n\n" + config + "\n--b\n\n" + script + "\n--b--\n"
	long, full := strings.Repeat(script, 2000), base64.StdEncoding.EncodeToString(noise(machine.MaxUserData/4*3))
	join := contract.Join()
	install := "#!/bin/sh\n" + installer.Line(endpoint, join.AgentSHA256, made(protocol.ParseJoinToken(join.Token)), "web1") + "\n"
	for name, c := range map[string]struct {
		own   string
		parts []string
	}{
		"none": {"", nil}, "script": {script, []string{script}}, "cloud-config": {config, []string{config}},
		"not ASCII": {"#!/bin/sh\r\necho 世界\r", []string{"#!/bin/sh\r\necho 世界\r"}},
		"multipart": {archive, []string{config, script}}, "gzip": {gzipped(script), []string{script}},
		"multipart in gzip": {gzipped(archive), []string{config, script}}, "long in gzip": {gzipped(long), []string{long}},
		"as long as may be": {full, []string{full}},
	} {
		t.Run(name, func(t *testing.T) {
			own := machine.Spec{UserDataBase64: base64.StdEncoding.EncodeToString([]byte(c.own))}.Data()
			data := made(userData(endpoint, "web1", join, own))
			if len(data) > ec2UserDataLimit || !bytes.Equal(ownPart(data), own) {
				t.Errorf("%d bytes gave back %.80q", len(data), ownPart(data))
			}
			message := made(mail.ReadMessage(bytes.NewReader(made(machine.Unpack(data)))))
			if got := leaves(textproto.MIMEHeader(message.Header), message.Body); !slices.Equal(got, append(c.parts, install)) {
				t.Errorf("parts = %.80q", got)
			}
			if bare := made(userData(endpoint, "", ports.Join{}, own)); !bytes.Equal(ownPart(bare), own) {
				t.Errorf("without the installer: %.80q", ownPart(bare))
			}
		})
	}
}

func TestUserDataPastTheLimitIsRefused(t *testing.T) {
	if _, err := userData(endpoint, "web1", contract.Join(), noise(ec2UserDataLimit)); !ports.IsRefusal(err) || !strings.Contains(err.Error(), "past EC2's 16384") {
		t.Error(err)
	}
}
