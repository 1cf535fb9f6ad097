// Package keys is the ports.Secrets on KMS.
package keys

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/kms/types"

	"muster/shared/sealed"
)

// Secrets seals each value under a data key of its own, since KMS itself encrypts only 4 KB.
type Secrets struct {
	client *kms.Client
	key    *string
}

// New returns the secrets under a KMS key.
func New(config aws.Config, keyARN string) Secrets {
	return Secrets{kms.NewFromConfig(config), &keyARN}
}

func encryptionContext(owner string) map[string]string {
	return map[string]string{"muster:owner": owner}
}

// Seal implements ports.Secrets.
func (s Secrets) Seal(ctx context.Context, owner string, plain []byte) ([]byte, error) {
	out, err := s.client.GenerateDataKey(ctx, &kms.GenerateDataKeyInput{KeyId: s.key, KeySpec: types.DataKeySpecAes256, EncryptionContext: encryptionContext(owner)})
	if err != nil {
		return nil, fmt.Errorf("making a key for a secret: %w", err)
	}
	return sealed.Seal(out.Plaintext, out.CiphertextBlob, owner, plain)
}

// Open implements ports.Secrets.
func (s Secrets) Open(ctx context.Context, owner string, data []byte) ([]byte, error) {
	return sealed.Open(data, owner, func(wrapped []byte) ([]byte, error) {
		out, err := s.client.Decrypt(ctx, &kms.DecryptInput{KeyId: s.key, CiphertextBlob: wrapped, EncryptionContext: encryptionContext(owner)})
		if err != nil {
			return nil, err
		}
		return out.Plaintext, nil
	})
}
