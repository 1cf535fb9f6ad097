package engine

import (
	"strings"
	"testing"
)

func TestSecretsStayHiddenInsideOtherResources(t *testing.T) {
	f := newFixture(t, `t_key('a') { sensitive true }
mount('/mnt/muster-test') { device '//host/share'; fstype 'cifs'; options 'user=a,password=hunter2'; action :enable }
apt_repository('muster-test') { uri 'http://a:hunter2@example.test/'; distribution 'b'; components ['c']; cache_rebuild false }`)
	f.write("cookbooks/t/resources/key.rb", "action(:create) { file('"+f.path("out/key")+"') { content 'hunter2' }; execute 'echo hunter2' }")
	f.WhyRun = true
	if f.succeed(); strings.Contains(f.log.String(), "hunter2") {
		t.Errorf("the log shows the secret:\n%s", &f.log)
	}
	f.wantLog("password=(hidden)")
}

func TestAPropertyWithoutEffectSaysSo(t *testing.T) {
	f := newFixture(t, `link('OUT/l') { to 'a'; mode '0600' }
cookbook_file('OUT/f') { content 'a' }`)
	f.write("cookbooks/t/files/default/f", "")
	f.WhyRun = true
	f.succeed()
	f.wantLog("mode has no effect")
	f.wantLog("content has no effect")
}
