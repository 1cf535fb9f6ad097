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
	"fmt"
	"slices"

	"muster/shared/ordered"
)

// Keeper lets a host keep its saved node whole, though some values hold secrets. The node's `normal` then has
// Mask in their place, and so peers do, while `sealed` has the attributes whole under a key that never leaves the host.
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

// Seal is the inverse of Open. It returns the paths of the values that peers will not see.
// The same node always gives the same bytes, so that saving it again is no change.
func (k *Keeper) Seal(node *ordered.Object) (withheld []string) {
	// Only peers read the levels. The automatic one has facts, the environment and the recipes, which no secret went
	// into. A secret such as "production" or a domain may match them, and searches would then miss the host.
	for _, level := range []string{"default", "override"} {
		withhold(node.At("levels", level), "", k.Secrets.In, new([]string))
	}
	var sealed sealedNode
	sealed.Normal, _ = json.Marshal(node.At("normal")) // it came from JSON
	holds := func(text string) bool {
		found := k.Secrets.valuesIn(text)
		sealed.Secrets = append(sealed.Secrets, found...)
		return len(found) > 0
	}
	if withhold(node.At("normal"), "", holds, &withheld); len(withheld) == 0 {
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

// withhold puts Mask for each value that holds a secret, so that lists keep their other items in their places.
// It removes a member whose name holds one. It adds the paths of both.
func withhold(value any, path string, holds func(string) bool, paths *[]string) any {
	switch value := value.(type) {
	case *ordered.Object:
		if path != "" {
			path += "."
		}
		value.DeleteFunc(func(key string, member any) bool {
			if !holds(key) {
				return false
			}
			*paths = append(*paths, path+key)
			withhold(member, "", holds, new([]string)) // it may hold other secrets
			return true
		})
		for key, member := range value.All() {
			value.Set(key, withhold(member, path+key, holds, paths))
		}
	case []any:
		for n, item := range value {
			value[n] = withhold(item, fmt.Sprintf("%s[%d]", path, n), holds, paths)
		}
	case string, json.Number:
		if holds(fmt.Sprint(value)) {
			*paths = append(*paths, path)
			return Mask
		}
	}
	return value
}
