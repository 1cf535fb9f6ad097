// Package bucket is the ports.Blobs on S3.
package bucket

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"muster/shared/ports"
	"muster/shared/protocol"
)

// Blobs keeps each blob in one object.
type Blobs struct {
	client  *s3.Client
	presign *s3.PresignClient
	name    *string
}

// New returns the blobs in a bucket.
func New(config aws.Config, name string) Blobs {
	client := s3.NewFromConfig(config, func(o *s3.Options) {
		// Readers check a blob against the digest in its key, and a signed URL must need no header but those that UploadURL names.
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	})
	return Blobs{client, s3.NewPresignClient(client, s3.WithPresignExpires(ports.URLLifetime)), &name}
}

// Put implements ports.Blobs.
func (b Blobs) Put(ctx context.Context, key string, data []byte) error {
	if _, err := b.client.PutObject(ctx, &s3.PutObjectInput{Bucket: b.name, Key: &key, Body: bytes.NewReader(data)}); err != nil {
		return fmt.Errorf("storing the blob %s: %w", key, err)
	}
	return nil
}

// Open implements ports.Blobs. S3 admits that an object is missing only to a caller who may list the bucket.
func (b Blobs) Open(ctx context.Context, key string) (io.ReadCloser, error) {
	out, err := b.client.GetObject(ctx, &s3.GetObjectInput{Bucket: b.name, Key: &key})
	if _, missing := errors.AsType[*types.NoSuchKey](err); missing {
		return nil, ports.ErrNotFound
	} else if err != nil {
		return nil, err
	}
	return out.Body, nil
}

// List implements ports.Blobs.
func (b Blobs) List(ctx context.Context, prefix string) ([]string, error) {
	var keys []string
	for pages := s3.NewListObjectsV2Paginator(b.client, &s3.ListObjectsV2Input{Bucket: b.name, Prefix: &prefix}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, fmt.Errorf("listing the blobs under %s: %w", prefix, err)
		}
		for _, object := range page.Contents {
			keys = append(keys, aws.ToString(object.Key))
		}
	}
	return keys, nil
}

// Scan implements ports.Blobs.
func (b Blobs) Scan(ctx context.Context, prefix, after string, limit int) ([]ports.BlobInfo, error) {
	input := &s3.ListObjectsV2Input{Bucket: b.name, Prefix: &prefix, MaxKeys: new(int32(limit))}
	if after != "" {
		input.StartAfter = &after
	}
	var found []ports.BlobInfo
	// Among many deleted objects, S3 may return an empty page that is not the last.
	for pages := s3.NewListObjectsV2Paginator(b.client, input); len(found) == 0 && pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, fmt.Errorf("listing the blobs under %q: %w", prefix, err)
		}
		for _, o := range page.Contents {
			found = append(found, ports.BlobInfo{Key: aws.ToString(o.Key), Size: aws.ToInt64(o.Size), StoredAt: aws.ToTime(o.LastModified)})
		}
	}
	return found, nil
}

// Delete implements ports.Blobs.
func (b Blobs) Delete(ctx context.Context, keys []string) error {
	if len(keys) == 0 {
		return nil
	}
	objects := make([]types.ObjectIdentifier, len(keys))
	for n := range keys {
		objects[n].Key = &keys[n]
	}
	out, err := b.client.DeleteObjects(ctx, &s3.DeleteObjectsInput{Bucket: b.name, Delete: &types.Delete{Objects: objects, Quiet: new(true)}})
	if err != nil {
		return fmt.Errorf("deleting %d blobs: %w", len(keys), err)
	}
	if len(out.Errors) > 0 {
		return fmt.Errorf("deleting the blob %s: %s", aws.ToString(out.Errors[0].Key), aws.ToString(out.Errors[0].Message))
	}
	return nil
}

// DownloadURL implements ports.Blobs.
func (b Blobs) DownloadURL(ctx context.Context, key string) (string, error) {
	request, err := b.presign.PresignGetObject(ctx, &s3.GetObjectInput{Bucket: b.name, Key: &key})
	if err != nil {
		return "", fmt.Errorf("signing a URL for the blob %s: %w", key, err)
	}
	return request.URL, nil
}

// UploadURL implements ports.Blobs. The length and the checksum are signed, so S3 refuses other bytes.
func (b Blobs) UploadURL(ctx context.Context, key, sha256 string, size int64) (protocol.Upload, error) {
	sum, err := hex.DecodeString(sha256)
	if err != nil {
		return protocol.Upload{}, fmt.Errorf("the digest of the blob %s: %w", key, err)
	}
	request, err := b.presign.PresignPutObject(ctx, &s3.PutObjectInput{
		Bucket: b.name, Key: &key, ContentLength: &size, ChecksumSHA256: new(base64.StdEncoding.EncodeToString(sum)),
	}, checksumAsHeader)
	if err != nil {
		return protocol.Upload{}, fmt.Errorf("signing a URL for the blob %s: %w", key, err)
	}
	upload := protocol.Upload{URL: request.URL, Headers: map[string]string{}}
	for name := range request.SignedHeader {
		if name != "Host" && name != "Content-Length" { // every client sends those by itself
			upload.Headers[name] = request.SignedHeader.Get(name)
		}
	}
	return upload, nil
}

// checksumAsHeader keeps the checksum out of the query, since S3's documentation promises to verify it as a header.
func checksumAsHeader(o *s3.PresignOptions) {
	o.Presigner = v4.NewSigner(func(o *v4.SignerOptions) { o.DisableHeaderHoisting, o.DisableURIPathEscaping = true, true })
}
