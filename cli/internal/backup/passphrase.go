package backup

import (
	"fmt"
	"strings"

	"muster/shared/textfile"
)

// PassphraseVariable has the passphrase when no file does.
const PassphraseVariable = "MUSTER_PASSPHRASE"

const maxPassphraseFileBytes = 1 << 20

func lineOne(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return strings.TrimSuffix(line, "\r")
}

// ReadPassphrase returns the first line of a file, as text and as the bytes that the first release took for the passphrase.
func ReadPassphrase(path string) (passphrase, undecoded string, err error) {
	content, err := textfile.Bytes(path, maxPassphraseFileBytes)
	if err == nil {
		passphrase, err = textfile.Decode(path, content)
	}
	if undecoded = lineOne(string(content)); err != nil {
		return "", undecoded, fmt.Errorf("reading the passphrase: %w", err)
	}
	if passphrase = lineOne(passphrase); passphrase == "" {
		return "", undecoded, fmt.Errorf("the first line of %s is empty; put the passphrase there", path)
	}
	return passphrase, undecoded, nil
}
