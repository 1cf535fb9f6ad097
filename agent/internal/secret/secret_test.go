package secret

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"math/rand/v2"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"muster/shared/ordered"
)

var set = NewSet([]string{`hunter "2" <&>`, "abab", "babc", "on", "-----BEGIN KEY-----\nAAAAAAAAAAAAAAAA\nBBBBBBBBBBBBBBBB\n-----END KEY-----\n"})

func TestEveryFormIsHidden(t *testing.T) {
	for text, want := range map[string]string{
		`a hunter "2" <&> b`: "a * b", `"hunter \"2\" <&>"`: `"*"`, `hunter\ \"2\"\ \<\&\>`: "*", "hunter%20%222%22%20%3C%26%3E": "*",
		"aHVudGVyICIyIiA8Jj4=": "*=", "+BBBBBBBBBBBBBBBB\n+-----END KEY-----": "+*\n+-----END KEY-----", "on and on": "on and on",
	} {
		if got := strings.ReplaceAll(set.Hide(text), Mask, "*"); got != want {
			t.Errorf("%s became %s, want %s", text, got, want)
		}
	}
}

func TestAStreamIsMaskedAlikeHoweverItIsSplit(t *testing.T) {
	random, pieces := rand.New(rand.NewPCG(1, 2)), []string{"a", "b", "c", "ab", "\n", "hunter ", `"2" <&>`, "YW", "JhYg", " ", `\`, "6162", "%0", "A", "# ", ":"}
	for range 2000 {
		var text, got strings.Builder
		w := set.Writer(&got)
		for range 12 {
			piece := pieces[random.IntN(len(pieces))]
			text.WriteString(piece)
			_, _ = w.Write([]byte(piece))
		}
		if _ = w.Close(); got.String() != set.Hide(text.String()) {
			t.Fatalf("%q became %q", text.String(), got.String())
		}
	}
}

func TestEscapedAndEncodedSecretsAreHidden(t *testing.T) {
	const short, long = "Zq9^x&'T é/😀", "sk_live_0123456789abcdefghijklmnopqrstuvwxyz?>~ABCDEFGHIJKLMN"
	set := NewSet([]string{short, long})
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	wrapped := func(between string) string { return encode(long)[:60] + between + encode(long)[60:] }
	for _, text := range []string{
		"Zq9%5Ex&'T%20%C3%A9/%F0%9F%98%80", url.QueryEscape(short), url.PathEscape(short), url.QueryEscape(url.PathEscape(short)),
		`Zq9^x\u0026'T \u00e9\/\ud83d\ude00`, `Zq9^x&'T \xC3\xA9/\u{1F600}`, html.EscapeString(short), "Zq9^x&amp;&apos;T &#233;/&#x1F600;",
		`Zq9^x&'\''T é/😀`, "Zq9^x&''T\n    é/😀", regexp.QuoteMeta(short),
		hex.EncodeToString([]byte(short)), fmt.Sprintf("% X", short),
		wrapped("\n"), wrapped("\r\n"), wrapped(`\n`), wrapped("\n      +"), wrapped(" "), encode(long)[:60],
		base64.URLEncoding.EncodeToString([]byte(long)), url.QueryEscape(encode(long)),
		encode("a" + short + "\n"), encode("a:" + short + "z"), encode("me:" + short),
	} {
		// The characters at the ends of base64 are shared with the text around the secret.
		if got := set.Hide(text); len(strings.NewReplacer(Mask, "", "=", "", "%3D", "").Replace(got)) > 6 || !set.In(text) {
			t.Errorf("%q became %q", text, got)
		}
	}
	if got, want := string(set.HideJSON([]byte(`{"z":["x://`+long+`@h"],"a":1}`))), `{"z":["x://`+Mask+`@h"],"a":1}`; got != want {
		t.Errorf("got %s", got)
	}
}

func TestAHostKeepsItsNodeWholeWithoutWritingASecret(t *testing.T) {
	const whole = `{"normal":{"z":{"url":"x://abab@h","port":12345678901234567890},"abab":{"x":1},"list":["babc","b"],"pin":4711}}`
	encoded := func(node *ordered.Object) string { text, _ := json.Marshal(node); return string(text) }
	parsed := func(text string) *ordered.Object { node, _ := ordered.Parse([]byte(text)); return node }
	key := []byte("the host's key")

	node := parsed(whole)
	withheld := (&Keeper{Secrets: NewSet([]string{"abab", "babc", "4711"}), HostKey: key}).Seal(node)
	saved := encoded(node)
	if got := strings.ReplaceAll(encoded(node.At("normal")), Mask, "*"); got != `{"z":{"url":"*","port":12345678901234567890},"list":["*","b"],"pin":"*"}` ||
		fmt.Sprint(withheld) != "[abab z.url list[0] pin]" {
		t.Errorf("peers see %s, without %v", got, withheld)
	}

	// By the next run, the stack has other secrets.
	next := &Keeper{HostKey: key}
	if err := next.Open(node); err != nil || encoded(node) != whole {
		t.Errorf("the host gets %s, %v", encoded(node), err)
	}
	if next.Seal(node); encoded(node) != saved {
		t.Errorf("it is saved again as %s, and was %s", encoded(node), saved)
	}
	if err := (&Keeper{HostKey: []byte("another")}).Open(parsed(saved)); err == nil {
		t.Error("another key opens it")
	}
}

func TestASecretThatIsACommonWordLeavesAHostSearchable(t *testing.T) {
	const levels = `{"default":{"a":"%s"},"override":{"b":["%[1]s"]},"automatic":{"chef_environment":"production","fqdn":"a.example.com"}}`
	node, _ := ordered.Parse([]byte(`{"levels":` + fmt.Sprintf(levels, "production") + "}"))
	(&Keeper{Secrets: NewSet([]string{"production", "default", "example.com"})}).Seal(node)
	if got, _ := json.Marshal(node.At("levels")); string(got) != fmt.Sprintf(levels, Mask) {
		t.Errorf("peers see %s", got)
	}
}

func TestADroppedSecretStaysOneWhileTheNodeHoldsIt(t *testing.T) {
	key := []byte("the host's key")
	node, _ := ordered.Parse([]byte(`{"normal":{"url":"pg://u:old-secret@db"}}`))
	(&Keeper{Secrets: NewSet([]string{"old-secret", "never-saved"}), HostKey: key}).Seal(node)
	nextRun := func() *Keeper {
		k := &Keeper{Secrets: NewSet([]string{"new-secret"}), HostKey: key}
		if err := k.Open(node); err != nil {
			t.Fatal(err)
		}
		return k
	}

	k := nextRun()
	if got := k.Secrets.Hide("old-secret new-secret never-saved"); got != Mask+" "+Mask+" never-saved" {
		t.Errorf("the log has %s", got)
	}
	node.At("normal").Set("copy", "DB=pg://u:old-secret@db")
	if withheld := k.Seal(node); fmt.Sprint(withheld) != "[url copy]" {
		t.Errorf("only %v are sealed", withheld)
	}

	k = nextRun()
	node.At("normal").Set("url", "pg://u:new-secret@db")
	node.At("normal").Set("copy", "")
	if k.Seal(node); nextRun().Secrets.In("old-secret") {
		t.Error("the secret outlives the attributes that held it")
	}
}

func TestSecretsAreHiddenInLayersOfEncoding(t *testing.T) {
	const value = `Zq9"x&T é/sk_live 0123456789*abcdefghijklmnop`
	set := NewSet([]string{value})
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	wrap := func(between string) string {
		text := encode(strings.Repeat("-", 30) + value)
		return text[40:60] + between + text[60:]
	}
	for _, text := range []string{
		encode(`:"` + strings.ReplaceAll(value, `"`, `\"`) + `"`), encode("p=" + url.QueryEscape(value)), encode(url.PathEscape(value)),
		wrap("\n# "), wrap("\n[2026-01-02T03:04:05+00:00] INFO: "), wrap("\r\n+  // "), url.QueryEscape(wrap("\n")),
		strings.ReplaceAll(fmt.Sprintf("% x", value), " ", ":"),
	} {
		if got := set.Hide(text); len(strings.NewReplacer(Mask, "", "=", "", "%3D", "").Replace(got)) > 6 {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestThePartsOfASecretAreHidden(t *testing.T) {
	set := NewSet([]string{
		"postgres://shop:p%40ss-w0rd@db.internal:5432/shop",
		`{"type": "service_account", "password": "hunter22", "keys": [{"id": "0123456789abcdef"}], "url": "amqp://u:rabbit99@mq"}`,
	})
	const text = "shop db.internal service_account p@ss-w0rd p%40ss-w0rd hunter22 0123456789abcdef rabbit99"
	if got := strings.ReplaceAll(set.Hide(text), Mask, "*"); got != "shop db.internal service_account * * * * *" {
		t.Errorf("got %s", got)
	}
}

func BenchmarkHide(b *testing.B) {
	set := NewSet([]string{`Zq9"x&T é/sk_live`, "postgres://shop:p%40ss-w0rd@db.internal:5432/shop", "sk_live_0123456789abcdefghijklmnopqrstuvwxyz"})
	text := strings.Repeat("[2026-01-02T03:04:05+00:00] INFO: template[/etc/nginx/sites/shop] updated content 5a3c\n", 1000)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		set.Hide(text)
	}
}
