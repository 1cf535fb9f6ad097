package shelf

import (
	"strings"
	"testing"
)

const sampleLock = `DEPENDENCIES
  apt (~> 7.0)
  base
    git: git://github.com/example/all.git
    revision: 22284b06e5543b7ea734c81d6f76b7e581afab06
    ref: 22284b0
    rel: base
  shop
    path: .
    metadata: true

GRAPH
  apt (7.1.1)
  base (0.0.7)
  shop (1.0.0)
    apt (>= 0.0.0)
    base (~> 0.0)
`

func TestALockIsWrittenAsItWasRead(t *testing.T) {
	for _, text := range []string{sampleLock, strings.ReplaceAll(sampleLock, "  ", "\t"), strings.ReplaceAll(sampleLock, "\n", " \n\n")} {
		l, err := parseLock("lock", text)
		if err != nil {
			t.Fatal(err)
		}
		b := &Berksfile{Path: "/repo/Berksfile", Entries: []Entry{l.entries["shop"], l.entries["apt"], l.entries["base"]}}
		if got := lockText(b, l.graph); got != sampleLock {
			t.Errorf("got\n%s", got)
		}
		given := Location{Git: "https://token@github.com/example/all", Ref: l.entries["base"].Revision, Rel: "base/"}
		if !b.same(given, l.entries["base"].Location) || !b.same(Location{Path: "/repo"}, l.entries["shop"].Location) {
			t.Error("another spelling is taken for another location")
		}
	}
}

func TestADamagedLockIsRefusedByLine(t *testing.T) {
	for _, c := range [][3]string{
		{"  apt (7.1.1)", "<<<<<<< HEAD", "lock:13: a merge has left a conflict"},
		{"apt (7.1.1)", "apt (seven)", "lock:13: \"seven\" is not a version"},
		{"apt (7.1.1)", "apt", "lock:13: apt needs a version"},
		{"apt (7.1.1)", "../apt (1.0)", "lock:13: \"../apt\" cannot be a cookbook's name"},
		{"base (0.0.7)", "apt (1.0.0)", "lock:14: apt is here twice"},
		{"afab06", "", "lock:3: base needs a revision that is a whole commit"},
		{"rel:", "hg:", `lock:7: the location "hg" is not supported`},
		{sampleLock, "", "lock has no GRAPH"},
		{sampleLock, "{\n,", "lock:2: invalid character"},
	} {
		if _, err := parseLock("lock", strings.Replace(sampleLock, c[0], c[1], 1)); err == nil || !strings.HasPrefix(err.Error(), c[2]) {
			t.Errorf("got %v, want %s", err, c[2])
		}
	}
}

func TestTheSupermarketsFormerNamesLeadToIt(t *testing.T) {
	for text, want := range map[string]string{
		"https://api.berkshelf.com": PublicSupermarket, "http://cookbooks.opscode.com/api/v1/cookbooks": PublicSupermarket,
		"https://api.berkshelf.com.example.test": "https://api.berkshelf.com.example.test",
	} {
		if got, err := parseSupermarket(text); err != nil || got.String() != want {
			t.Errorf("%s is %s, %v", text, got, err)
		}
	}
}
