package provider

import (
	"bufio"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"fmt"
	"io"
	"strings"
)

// decoded undoes a Content-Encoding. None is asked for, but stores such as S3 send the one that a file was saved with.
func decoded(body io.Reader, encoding string) (io.Reader, error) {
	buffered := bufio.NewReader(body)
	start, err := buffered.Peek(2)
	if err == io.EOF { // too short to be encoded
		return buffered, nil
	} else if err != nil {
		return nil, err
	}
	switch strings.ToLower(encoding) {
	case "gzip", "x-gzip":
		return gzip.NewReader(buffered)
	case "deflate": // some servers leave out zlib's header
		if start[0]&0x0f == 8 && (int(start[0])<<8|int(start[1]))%31 == 0 {
			return zlib.NewReader(buffered)
		}
		return flate.NewReader(buffered), nil
	}
	return buffered, nil
}

// progress logs each tenth of a download whose size is known.
type progress struct {
	log        io.Writer
	size, seen int64
}

func (p *progress) Write(data []byte) (int, error) {
	before := p.seen
	if p.seen += int64(len(data)); p.size > 0 && p.seen*10/p.size > before*10/p.size {
		_, _ = fmt.Fprintf(p.log, "Downloaded %d%% of %d bytes\n", p.seen*100/p.size, p.size)
	}
	return len(data), nil
}
