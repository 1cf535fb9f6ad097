package chefrepo

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"muster/shared/protocol"
)

// sealed is one value of an encrypted item. The fields that are bytes are base64 in JSON.
type sealed struct {
	Version int `json:"version"`
	// Data stays text, since version 2 signs it as it is written.
	Data    string `json:"encrypted_data"`
	IV      []byte `json:"iv"`
	HMAC    []byte `json:"hmac"`
	AuthTag []byte `json:"auth_tag"`
}

func sealedValues(item json.RawMessage) map[string]sealed {
	var members map[string]json.RawMessage
	if !bytes.Contains(item, []byte("encrypted_data")) || json.Unmarshal(item, &members) != nil {
		return nil
	}
	values := map[string]sealed{}
	for name, member := range members {
		var value sealed
		if _ = json.Unmarshal(member, &value); value.Data != "" { // one that is damaged will not open
			values[name] = value
		}
	}
	return values
}

// IsEncrypted reports whether knife has encrypted an item.
func IsEncrypted(item json.RawMessage) bool { return len(sealedValues(item)) > 0 }

func (s sealed) open(secret string) (value any, ok bool) {
	key := sha256.Sum256([]byte(secret))
	block, _ := aes.NewCipher(key[:]) // the length is right
	data, err := base64.StdEncoding.DecodeString(s.Data)
	signature := hmac.New(sha256.New, []byte(secret))
	signature.Write([]byte(s.Data))
	switch {
	case err != nil || len(data) == 0:
		return nil, false
	case s.Version == 3:
		gcm, _ := cipher.NewGCM(block) // it takes any AES
		if len(s.IV) != gcm.NonceSize() {
			return nil, false
		}
		data, _ = gcm.Open(nil, s.IV, append(data, s.AuthTag...), nil) // what does not open is no JSON
	case (s.Version == 1 || s.Version == 2 && hmac.Equal(signature.Sum(nil), s.HMAC)) && len(s.IV) == aes.BlockSize && len(data)%aes.BlockSize == 0:
		cipher.NewCBCDecrypter(block, s.IV).CryptBlocks(data, data)
		data = data[:max(0, len(data)-int(data[len(data)-1]))]
	default:
		return nil, false
	}
	var wrapper map[string]any
	_ = json.Unmarshal(data, &wrapper) // a wrong key gives no JSON
	value, ok = wrapper["json_wrapper"]
	return value, ok
}

// Opening is what a key does with a repository's encrypted items, each of which is named bag/id.
type Opening struct {
	Opened, Closed []string
	// Secrets are the values to mask.
	Secrets []string
}

// TrimSecret removes the white space that Chef strips from a key's file.
func TrimSecret(secret string) string { return strings.Trim(secret, " \t\n\v\f\r\x00") }

// Open tries a key on every encrypted item.
func Open(repo protocol.ChefRepo, secret string) (o Opening) {
	for _, bag := range slices.Sorted(maps.Keys(repo.DataBags)) {
		for _, id := range slices.Sorted(maps.Keys(repo.DataBags[bag])) {
			values, item := sealedValues(repo.DataBags[bag][id]), map[string]any{}
			for name, value := range values {
				if plain, ok := value.open(TrimSecret(secret)); ok {
					item[name] = plain
				}
			}
			if o.Secrets = append(o.Secrets, protocol.SecretsOfItem(item)...); len(item) < len(values) {
				o.Closed = append(o.Closed, bag+"/"+id)
			} else if len(values) > 0 {
				o.Opened = append(o.Opened, bag+"/"+id)
			}
		}
	}
	o.Secrets = slices.Compact(slices.Sorted(slices.Values(o.Secrets)))
	return o
}

// Check refuses a key that opens nothing. One that opens only some items may be right, as environments often have a key each.
func (o Opening) Check() error {
	if len(o.Opened) > 0 || len(o.Closed) == 0 {
		return nil
	}
	return fmt.Errorf("chef-repo.data-bag-secret opens none of the encrypted items, such as %s; give the key that they were encrypted with", o.Closed[0])
}

// WithEncryptedItemsOf returns a repository whose encrypted items are those of another, and names those that it has lost.
func WithEncryptedItemsOf(repo, other protocol.ChefRepo) (_ protocol.ChefRepo, lost []string) {
	bags := map[string]map[string]json.RawMessage{}
	for bag, items := range repo.DataBags {
		bags[bag] = maps.Clone(items)
		for id, item := range items {
			if IsEncrypted(item) && !IsEncrypted(other.DataBags[bag][id]) {
				delete(bags[bag], id)
				lost = append(lost, bag+"/"+id)
			}
		}
	}
	for bag, items := range other.DataBags {
		for id, item := range items {
			if _, had := bags[bag][id]; had && IsEncrypted(item) {
				bags[bag][id] = item
			}
		}
	}
	repo.DataBags = bags
	slices.Sort(lost)
	return repo, lost
}
