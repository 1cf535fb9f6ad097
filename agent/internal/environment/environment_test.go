package environment

import (
	"maps"
	"os"
	"strings"
	"testing"

	"muster/agent/internal/state"
)

func TestPathGetsTheSystemsFoldersInTheirUsualOrder(t *testing.T) {
	system := strings.Join(systemPath, ":")
	for path, want := range map[string]string{
		"": system, "/usr/bin:/bin": system, "/bin:/sbin:.::bin": system,
		"/opt/shims:/usr/bin:/snap/bin:/bin": "/opt/shims:" + system + ":/snap/bin",
		"/opt/only":                          "/opt/only:" + system,
	} {
		if got := completed(path); got != want {
			t.Errorf("%q gives %q, want %q", path, got, want)
		}
	}
}

func TestLoginVariablesComeFromTheAccount(t *testing.T) {
	got := login("daemon:x:1:1::/usr/sbin:/usr/sbin/nologin\nroot:x:0:0:root:/root:/bin/bash\n", 0)
	if want := map[string]string{"USER": "root", "LOGNAME": "root", "HOME": "/root", "SHELL": "/bin/bash"}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestProxiesOutliveTheInstallingShell(t *testing.T) {
	start := func(with variables) {
		for _, name := range networkNames {
			for _, name := range []string{name, strings.ToUpper(name)} {
				t.Setenv(name, "")
				must(t, os.Unsetenv(name))
			}
		}
		fill(with)
	}
	root := state.Root(t.TempDir())
	must(t, root.Prepare())
	must(t, os.Mkdir(root.Path("etc"), 0o755))
	system := func(text string) { must(t, os.WriteFile(root.Path("etc/environment"), []byte(text), 0o644)) }

	system("ftp_proxy=http://gone\n")
	start(variables{"HTTPS_PROXY": "http://shell", "no_proxy": "shell", "http_proxy": "http://shell", "ftp_proxy": "http://gone"})
	must(t, RememberNetwork(root))

	system("# all_proxy=no\nPATH=/x\nexport HTTP_PROXY=\"http://system\"\r\nno_proxy='system'\n")
	start(variables{"NO_PROXY": "unit"})
	LoadSystemNetwork(root)
	must(t, LoadRememberedNetwork(root))
	if got, want := network(os.Environ()), (variables{"HTTPS_PROXY": "http://shell", "HTTP_PROXY": "http://system", "NO_PROXY": "unit"}); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
