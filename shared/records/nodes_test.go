package records

import (
	"strings"
	"testing"
	"time"

	"muster/shared/local"
	"muster/shared/protocol"
	"muster/test/memory"
)

func TestPeersSeeNoSecretAndNoHostStopsTheRest(t *testing.T) {
	blobs, err := local.OpenBlobs(t.TempDir(), []byte("key"), time.Now)
	if err != nil {
		t.Fatal(err)
	}
	db, digests := DB{Store: memory.NewStore(nil), Blobs: blobs}, map[string]string{"missing": Digest(nil)}
	for id, node := range map[string]string{
		"good":    `{"normal":{"db":[{"port":12345678901234567890,"Root_Password":"a","ssl_key":"b","api-key":1,"encryptionkey":1,"rootpw":1,"masterPass":1,"key2":1,"db pwd":1,"keyboard":"us"}]}}`,
		"garbage": `[`,
		"big":     `{"normal":{"a":"` + strings.Repeat("a", 600<<10) + `"}}`,
		"deep":    `{"normal":{"a":` + strings.Repeat("[", 40) + strings.Repeat("]", 40) + `}}`,
	} {
		digests[id] = Digest([]byte(node))
		if err := blobs.Put(t.Context(), NodeKey(id, digests[id]), []byte(node)); err != nil {
			t.Fatal(err)
		}
	}
	sha, whole, err := db.ShareNodes(t.Context(), "s", "", digests)
	if again, _, againErr := db.ShareNodes(t.Context(), "s", sha, digests); err != nil || againErr != nil || again != sha || whole {
		t.Fatalf("shared as %s (%v), then as %s (%v)", sha, err, again, againErr)
	}
	var shared protocol.Nodes // as released agents read it
	if err := db.readGzipJSON(t.Context(), NodesKey("s", sha), sha, &shared, &shared.Format); err != nil {
		t.Fatal(err)
	}
	for id, want := range map[string]string{
		"good": `{"db":[{"port":12345678901234567890,"keyboard":"us"}]}`, "garbage": "they cannot be read", "missing": "they cannot be read",
		"big": "they are over the limit of 512 KiB", "deep": "they are nested over 32 deep",
	} {
		if got := string(shared.Nodes[id].Normal) + shared.Nodes[id].Withheld; got != want {
			t.Errorf("%s: got %.100q, want %q", id, got, want)
		}
	}
}

func TestSecretNamesGoByWords(t *testing.T) {
	for want, names := range map[bool]string{
		true: `db_pass_prod pwd_hash privkey_pem rootpw encryptionkey masterPass api-key private-key adminKey dbpass root_pw DBPassProd APIKeys key key2
			passWord api_tokens ssh_keys master_key_prod public_api_password pub_sub_key bypass_token proxy_password key_pem`,
		false: `public_key sshPublicKey pubkey ssh_key_pub public_ssh_key proxy_pass fastcgi_pass server_tokens bypass compass monkey keyboard
			key_name passenger passive authorized_keys port`,
	} {
		for name := range strings.FieldsSeq(names) {
			if isSecretName(name) != want {
				t.Errorf("%s: secret is %v", name, !want)
			}
		}
	}
}
