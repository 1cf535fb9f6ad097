package records

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"

	"muster/shared/ports"
	"muster/shared/protocol"
)

// Digest is the SHA-256 of data, in hex.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// CookbooksKey is the key of a cookbook archive.
func CookbooksKey(sha string) string { return "cookbooks/" + sha + ".tar.gz" }

// RosterKey is the key of a gzipped protocol.Roster.
func RosterKey(stackID, sha string) string { return "rosters/" + stackID + "/" + sha + ".json.gz" }

// NodeKey is the key of a node that an instance saved.
func NodeKey(instanceID, sha string) string { return "nodes/" + instanceID + "/" + sha + ".json" }

// ReportKey is the key of a command's protocol.Report.
func ReportKey(commandID, sha string) string { return "runs/" + commandID + "/report-" + sha + ".json" }

// IsRunKey reports whether a key is that of a command's log or report.
func IsRunKey(key string) bool { return strings.HasPrefix(key, "runs/") }

func (db DB) readBlob(ctx context.Context, key string) ([]byte, error) {
	r, err := db.Blobs.Open(ctx, key)
	if err != nil {
		return nil, fmt.Errorf("opening the blob %s: %w", key, err)
	}
	defer r.Close()
	return io.ReadAll(r)
}

func (db DB) readChecked(ctx context.Context, key, sha string) ([]byte, error) {
	data, err := db.readBlob(ctx, key)
	if err == nil && Digest(data) != sha {
		return nil, fmt.Errorf("the blob %s %w: it does not match its SHA-256", key, ports.ErrDamaged)
	}
	return data, err
}

// Intact reads a blob through, and reports whether it is there and matches the digest in its key.
func (db DB) Intact(ctx context.Context, key string) (bool, error) {
	r, err := db.Blobs.Open(ctx, key)
	if err != nil {
		return false, ports.UnlessMissing(err)
	}
	defer r.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, r)
	return hex.EncodeToString(sum.Sum(nil)) == anyDigest.FindString(key), err
}

// HasBlob reports whether a blob is stored.
func (db DB) HasBlob(ctx context.Context, key string) (bool, error) {
	keys, err := db.Blobs.List(ctx, key)
	return len(keys) > 0 && keys[0] == key, err
}

// EncodeRoster makes the blob that agents download.
func EncodeRoster(peers []protocol.Peer) []byte {
	return gzipLines("peers", "[]", len(peers), func(n int) []byte {
		line, _ := json.Marshal(peers[n]) // it cannot fail on this type
		return line
	})
}

// gzipLines makes a blob whose one list or object has an entry on each line, so that protocol.Changes can be small.
func gzipLines(member, brackets string, count int, entry func(n int) []byte) []byte {
	return gzipped(func(w io.Writer) {
		text := bufio.NewWriterSize(w, 32<<10) // none of its writes can fail
		fmt.Fprintf(text, `{"format":%d,%q:%c`, protocol.Format, member, brackets[0])
		for n := range count {
			_, _ = text.WriteString("\n,"[:1+min(n, 1)])
			_, _ = text.Write(entry(n))
		}
		fmt.Fprintf(text, "\n%c}\n", brackets[1])
		_ = text.Flush()
	})
}

// gzipWriters spares each look at a stack the 800 KB that a new one takes.
var gzipWriters = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

func gzipped(write func(io.Writer)) []byte {
	var blob bytes.Buffer
	zw := gzipWriters.Get().(*gzip.Writer)
	defer gzipWriters.Put(zw)
	zw.Reset(&blob)
	write(zw)
	_ = zw.Close() // a buffer cannot fail
	return blob.Bytes()
}

func gzipJSON(value any) []byte {
	return gzipped(func(w io.Writer) { _ = json.NewEncoder(w).Encode(value) }) // it cannot fail on the types that it is given
}

// Text reads a gzipped blob.
func (db DB) Text(ctx context.Context, key, sha string) ([]byte, error) {
	data, err := db.readChecked(ctx, key, sha)
	if err != nil {
		return nil, err
	}
	return protocol.Unzip(data)
}

// Roster reads a roster. The digest "" names the empty one.
func (db DB) Roster(ctx context.Context, stackID, sha string) ([]protocol.Peer, error) {
	if sha == "" {
		return nil, nil
	}
	var roster protocol.Roster
	err := db.readGzipJSON(ctx, RosterKey(stackID, sha), sha, &roster, &roster.Format)
	return roster.Peers, err
}

// readGzipJSON reads a blob that is meant for agents into a value, of which found is the format.
func (db DB) readGzipJSON(ctx context.Context, key, sha string, value any, found *int) error {
	text, err := db.Text(ctx, key, sha)
	if err == nil {
		err = json.Unmarshal(text, value)
	}
	if *found > protocol.Format {
		return ports.NewerFormat("the blob "+key, *found, protocol.Format)
	}
	return err
}

// CustomJSON holds custom JSON as operators wrote it, by the ID of the stack, layer
// or deployment that it belongs to.
type CustomJSON map[string]string

func customJSONKey(sha string) string { return "json/" + sha + ".json" }

// CustomJSON reads custom JSON. The digest "" names none. The map is never nil.
func (db DB) CustomJSON(ctx context.Context, sha string) (CustomJSON, error) {
	if sha == "" {
		return CustomJSON{}, nil
	}
	data, err := db.readChecked(ctx, customJSONKey(sha), sha)
	if err != nil {
		return nil, err
	}
	return decode[CustomJSON]("the blob "+customJSONKey(sha), data)
}

// PutCustomJSON stores custom JSON, leaving out empty texts, and returns its digest.
func (db DB) PutCustomJSON(ctx context.Context, texts CustomJSON) (string, error) {
	kept := CustomJSON{}
	for id, text := range texts {
		if text != "" {
			kept[id] = text
		}
	}
	if len(kept) == 0 {
		return "", nil
	}
	data := encode(kept)
	return Digest(data), db.PutBlob(ctx, customJSONKey(Digest(data)), data)
}

// LogChunk is a piece of a command's log. Its key says all that there is to know of it.
type LogChunk struct {
	CommandID    string
	Offset, Size int64
	SHA256       string
}

func logPrefix(commandID string) string { return "runs/" + commandID + "/log/" }

// Key is the chunk's place among the blobs.
func (c LogChunk) Key() string {
	return fmt.Sprintf("%s%012d-%d-%s", logPrefix(c.CommandID), c.Offset, c.Size, c.SHA256)
}

// Log lists a command's log in order of offset.
func (db DB) Log(ctx context.Context, commandID string) ([]LogChunk, error) {
	keys, err := db.Blobs.List(ctx, logPrefix(commandID))
	if err != nil {
		return nil, err
	}
	chunks := make([]LogChunk, len(keys))
	for n, key := range keys {
		c := &chunks[n]
		c.CommandID = commandID
		if _, err := fmt.Sscanf(strings.TrimPrefix(key, logPrefix(commandID)), "%d-%d-%s", &c.Offset, &c.Size, &c.SHA256); err != nil {
			return nil, fmt.Errorf("the blob %s is not named as a log chunk: %w", key, err)
		}
	}
	return chunks, nil
}
