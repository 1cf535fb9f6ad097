// Package backup copies an installation into one file, and out of it, through the operator API.
//
// The file is a line that names its format, and then a gzipped tar encrypted with age. The tar has
// pages of records, the blobs, and last the manifest.
package backup

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"time"

	"filippo.io/age"

	"muster/shared/operator"
	"muster/shared/ports"
)

const (
	format    = 1
	firstLine = "muster-backup %d\n"
)

// The names in the tar. A blob's key follows its prefix.
const (
	recordsPrefix = "records/"
	blobPrefix    = "blobs/"
	// openedPrefix is for the blobs that hold secrets, which the server must seal anew.
	openedPrefix = "opened/"
	manifestName = "manifest.json"
)

// digestField is the PAX record that has an entry's SHA-256. Other tars pass over it in silence.
const digestField = "comment"

// maxJSONBytes is far above any page that the API gives.
const maxJSONBytes = 32 << 20

// Manifest sums a backup up.
type Manifest struct {
	// TakenAt is a moment at which the records were as the backup has them.
	TakenAt        time.Time
	Records, Blobs int
	// LeftOut has the keys of the logs and reports that were damaged.
	LeftOut []string `json:",omitempty"`
	operator.BackupSource
}

// workFactor is the base-2 logarithm of scrypt's cost: about a second, and 256 MiB. Tests lower it.
var workFactor = 18

// forgetHash frees scrypt's memory at once. The collector would otherwise let the heap grow to twice that.
func forgetHash() { debug.FreeOSMemory() }

type writer struct {
	tar    *tar.Writer
	layers []io.Closer
	key    *keyKeeper
}

// keyKeeper remembers the file's key, so that the file can be read back without hashing the passphrase again.
type keyKeeper struct {
	*age.ScryptRecipient
	fileKey []byte
}

func (k *keyKeeper) WrapWithLabels(fileKey []byte) ([]*age.Stanza, []string, error) {
	k.fileKey = slices.Clone(fileKey)
	return k.ScryptRecipient.WrapWithLabels(fileKey)
}

// readBack checks what has been written to file, as a restore would.
func (w *writer) readBack(ctx context.Context, file *os.File) error {
	start := int64(len(fmt.Sprintf(firstLine, format)))
	return (&File{reader: &reader{file: file, start: start, key: age.NewInjectedFileKeyIdentity(w.key.fileKey)}}).check(ctx)
}

func newWriter(to io.Writer, passphrase string) (*writer, error) {
	recipient, err := age.NewScryptRecipient(passphrase)
	if err != nil {
		return nil, err
	}
	recipient.SetWorkFactor(workFactor)
	if _, err := fmt.Fprintf(to, firstLine, format); err != nil {
		return nil, err
	}
	key := &keyKeeper{ScryptRecipient: recipient}
	encrypted, err := age.Encrypt(to, key)
	forgetHash()
	if err != nil {
		return nil, err
	}
	zipped, _ := gzip.NewWriterLevel(encrypted, gzip.BestSpeed) // the level exists
	w := &writer{tar: tar.NewWriter(zipped), key: key}
	w.layers = []io.Closer{w.tar, zipped, encrypted}
	return w, nil
}

func (w *writer) add(name, sha string, size int64, content io.Reader) error {
	if err := w.tar.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600, PAXRecords: map[string]string{digestField: sha}}); err != nil {
		return err
	}
	_, err := io.Copy(w.tar, content)
	return err
}

func (w *writer) close() error {
	for _, layer := range w.layers {
		if err := layer.Close(); err != nil {
			return err
		}
	}
	return nil
}

// reader can go through a backup several times, and pays for the passphrase's slow hash once.
type reader struct {
	file *os.File
	// start is where the encrypted part begins.
	start int64
	key   age.Identity
}

func newReader(file *os.File, passphrase string) (*reader, error) {
	buffered := bufio.NewReader(file)
	line, _ := buffered.ReadSlice('\n') // without a whole line, the next step fails
	var found int
	if _, err := fmt.Sscanf(string(line), firstLine, &found); err != nil || found < 1 {
		return nil, fmt.Errorf("%s is not a backup; name a file that `muster backup` wrote", file.Name())
	}
	if found > format {
		return nil, ports.NewerFormat(file.Name(), found, format)
	}
	r := &reader{file: file, start: int64(len(line))}
	identity, err := age.NewScryptIdentity(passphrase)
	if err != nil {
		return nil, err
	}
	identity.SetMaxWorkFactor(20) // a gibibyte; a backup asks for a quarter of that
	header, err := age.ExtractHeader(buffered)
	if err != nil {
		return nil, r.damaged(err)
	}
	key, err := age.DecryptHeader(header, identity)
	forgetHash()
	if _, wrong := errors.AsType[*age.NoIdentityMatchError](err); wrong {
		return nil, fmt.Errorf("the passphrase does not open %s; give the one that the backup was made with", file.Name())
	} else if err != nil {
		return nil, r.damaged(err)
	}
	r.key = age.NewInjectedFileKeyIdentity(key)
	return r, nil
}

func (r *reader) damaged(cause error) error {
	return fmt.Errorf("%s is damaged or cut short (%.200s); use another copy", r.file.Name(), cause.Error())
}

// walk shows visit each entry, and then reads to the very end, which is where a cut shows.
func (r *reader) walk(visit func(entry *tar.Header, content io.Reader) error) error {
	if _, err := r.file.Seek(r.start, io.SeekStart); err != nil {
		return err
	}
	plain, err := age.Decrypt(r.file, r.key)
	if err == nil {
		plain, err = gzip.NewReader(plain)
	}
	if err != nil {
		return r.damaged(err)
	}
	for entries := tar.NewReader(plain); ; {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			if _, err = io.Copy(io.Discard, plain); err == nil {
				return nil
			}
		}
		if err != nil {
			return r.damaged(err)
		}
		if err := visit(entry, entries); err != nil {
			return err
		}
	}
}

func decodeJSON(content io.Reader, value any) error {
	return json.NewDecoder(io.LimitReader(content, maxJSONBytes)).Decode(value)
}

// transfersAtOnce hides the round trips of many small blobs.
const transfersAtOnce = 8

// newSpool makes a file without a name, which holds a page of blobs on their way, so that memory need not.
func newSpool() (*os.File, error) {
	spool, err := os.CreateTemp("", "muster-spool-")
	if err == nil {
		err = os.Remove(spool.Name())
	}
	return spool, err
}
