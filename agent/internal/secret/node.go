package secret

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"slices"

	"muster/shared/ordered"
)

// Keeper lets a host keep its saved node whole, though some values hold secrets. The node's `normal` then lacks
// those attributes, and so peers do, while `sealed` has all of them under a key that never leaves the host.
type Keeper struct {
	Secrets Set
	// HostKey is the host's private key, or anything else that only it has.
	HostKey []byte
}

type sealedNode struct {
	Normal json.RawMessage `json:"normal"`
	// Secrets are the values that Normal holds. They stay secret for as long as it does, though the stack drops them.
	Secrets []string `json:"secrets"`
}

func (k *Keeper) keys() (aead cipher.AEAD, nonceKey []byte) {
	// None of these can fail for keys of these lengths.
	keys, _ := hkdf.Key(sha256.New, k.HostKey, nil, "muster saved node", 64)
	block, _ := aes.NewCipher(keys[:32])
	aead, _ = cipher.NewGCM(block)
	return aead, keys[32:]
}

// Open puts the sealed attributes back in a node, and adds the secrets in them to k.Secrets. After an error the node is as its peers see it.
func (k *Keeper) Open(node *ordered.Object) error {
	member, isSealed := node.Get("sealed")
	if !isSealed {
		return nil
	}
	node.DeleteFunc(func(key string, _ any) bool { return key == "sealed" })
	text, _ := member.(string)
	box, err := base64.StdEncoding.DecodeString(text)
	aead, _ := k.keys()
	if err != nil || len(box) < aead.NonceSize() {
		return errors.New("they are damaged")
	}
	plain, err := aead.Open(nil, box[:aead.NonceSize()], box[aead.NonceSize():], nil)
	if err != nil {
		return errors.New("they were sealed with another key than this host's")
	}
	var sealed sealedNode
	if err := json.Unmarshal(plain, &sealed); err != nil {
		return err
	}
	normal, err := ordered.Parse(sealed.Normal)
	if err == nil {
		k.Secrets = k.Secrets.With(sealed.Secrets)
		node.Set("normal", normal)
	}
	return err
}

// Seal is the inverse of Open. It returns the paths of the attributes that peers will not see.
// The same node always gives the same bytes, so that saving it again is no change.
func (k *Keeper) Seal(node *ordered.Object) (withheld []string) {
	var sealed sealedNode
	sealed.Normal, _ = json.Marshal(node.At("normal")) // it came from JSON
	holds := func(text string) bool {
		found := k.Secrets.valuesIn(text)
		sealed.Secrets = append(sealed.Secrets, found...)
		return len(found) > 0
	}
	if withheld = withhold(node.At("normal"), "", holds); len(withheld) == 0 {
		return nil
	}
	slices.Sort(sealed.Secrets)
	sealed.Secrets = slices.Compact(sealed.Secrets)
	plain, _ := json.Marshal(sealed)
	aead, nonceKey := k.keys()
	mac := hmac.New(sha256.New, nonceKey)
	mac.Write(plain)
	nonce := mac.Sum(nil)[:aead.NonceSize()]
	node.Set("sealed", base64.StdEncoding.EncodeToString(aead.Seal(nonce, nonce, plain, nil)))
	return withheld
}

// withhold removes the members that hold a secret. A list goes whole, as half of one would pass for all of it.
func withhold(object *ordered.Object, prefix string, holds func(string) bool) (paths []string) {
	object.DeleteFunc(func(key string, value any) bool {
		if inner, ok := value.(*ordered.Object); ok && !holds(key) {
			paths = append(paths, withhold(inner, prefix+key+".", holds)...)
			return false
		}
		found := holds(key)
		ordered.Map(value, func(value any) (any, bool) {
			switch value := value.(type) {
			case string:
				found = holds(value) || found
			case json.Number:
				found = holds(value.String()) || found
			case *ordered.Object:
				for key := range value.All() {
					found = holds(key) || found
				}
			}
			return nil, false
		})
		if found {
			paths = append(paths, prefix+key)
		}
		return found
	})
	return paths
}
