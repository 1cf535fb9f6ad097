package engine

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// shell runs a script in out/, where `commit REPO TEXT` commits TEXT as the file version.
func (f *fixture) shell(script string) string {
	f.Helper()
	cmd := exec.Command("sh", "-ec", `commit() { git init -qb main $1; echo $2 >$1/version; git -C $1 add -A; git -C $1 commit -qm $2; }; `+script)
	cmd.Dir = f.path("out")
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_AUTHOR_NAME=t", "GIT_AUTHOR_EMAIL=t@example.test",
		"GIT_COMMITTER_NAME=t", "GIT_COMMITTER_EMAIL=t@example.test")
	output, err := cmd.CombinedOutput()
	if err != nil {
		f.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

func TestGitTakesTagsDepthSubmodulesAndAnSSHWrapper(t *testing.T) {
	f := newFixture(t, `git 'OUT/clone' do
		repository 'ssh://git.invalidOUT/repo'; revision node[:revision]; depth 1; enable_submodules true; ssh_wrapper 'OUT/ssh'
		environment 'GIT_ALLOW_PROTOCOL' => 'file:ssh'; additional_remotes 'other' => 'OUT/lib'
	end`)
	f.write("out/ssh", "#!/bin/sh\nfor last; do :; done\nexec sh -c \"$last\"\n")
	f.shell(`chmod +x ssh; commit lib library; commit repo one; git -C repo -c protocol.file.allow=always submodule -q add "$PWD/lib"
		commit repo two; git -C repo tag -am v v2; commit repo three`)
	for _, c := range [][2]string{{"v2", "two"}, {"main", "three"}} {
		f.JSON = []byte(`{"revision": "` + c[0] + `"}`)
		f.succeed()
		f.wantFile("out/clone/version", c[1]+"\n")
		f.wantFile("out/clone/lib/version", "library\n")
		if changed := f.succeed().Report.Changed; len(changed) != 0 {
			t.Errorf("the second run changed %v", changed)
		}
	}
	if got := f.shell("git -C clone rev-parse --is-shallow-repository; git -C clone remote"); got != "true\norigin\nother" {
		t.Errorf("got %q", got)
	}
}

func TestPatchesOfTheDeployProviderTakeEffect(t *testing.T) {
	f := newFixture(t, `deploy 'OUT/app' do
		provider Chef::Provider::Deploy.const_get('Timestamped')
		repository 'OUT/repo'; keep_releases 2; environment 'staging'; migrate true; migration_command 'echo $RAILS_ENV >migrated'
		before_migrate { link_tempfiles_to_current_release; file("#{release_path}/hook") { content release_path[/releases/] } }
	end`)
	f.write("cookbooks/t/libraries/patch.rb", `class Chef::Provider::Deploy
		def migrate
			run_command(run_options(command: "#{@new_resource.migration_command}-by-patch", cwd: release_path, log_level: :info))
		end
	end`)
	f.shell("commit repo one")
	for range 3 {
		f.succeed()
	}
	f.wantFile("out/app/current/migrated-by-patch", "staging\n")
	f.wantFile("out/app/current/hook", "releases")
	if got := f.shell("ls app/releases | wc -l"); got != "2" {
		t.Errorf("%s releases were kept", got)
	}
}

func TestUnfinishedRevisionIsDeployedAgain(t *testing.T) {
	f := newFixture(t, "deploy_revision('OUT/app') { repository 'OUT/repo'; restart_command 'cp OUT/ready OUT/restarted' }")
	f.shell("commit repo one")
	f.WhyRun = true
	if f.succeed(); f.shell("ls") != "repo" {
		t.Error("the why-run made something")
	}
	f.WhyRun = false
	if _, err := f.run(); err == nil {
		t.Fatal("the restart did not fail")
	}
	f.write("out/ready", "yes")
	f.succeed()
	f.wantFile("out/restarted", "yes")
}

func TestAFailedDeployCostsNoGoodRelease(t *testing.T) {
	f := newFixture(t, "")
	deploy := func(more string) error {
		f.recipe("deploy_revision('OUT/app') { repository 'OUT/repo'; " + more + " }")
		_, err := f.run()
		return err
	}
	for _, step := range [][2]string{{"one", ""}, {"two", ""}, {"three", "restart_command 'false'"}} {
		if f.shell("commit repo " + step[0]); (deploy(step[1]) == nil) != (step[1] == "") {
			t.Fatalf("deploying %s:\n%s", step[0], &f.log)
		}
	}
	if err := deploy("action :rollback"); err != nil {
		t.Fatal(err)
	}
	f.wantFile("out/app/current/version", "two\n")

	f.shell("git -C repo reset -q --hard HEAD~; echo built > app/current/built")
	if deploy("action :force_deploy; before_migrate { raise 'no' }") == nil {
		t.Fatal("the forced deploy did not fail")
	}
	f.wantFile("out/app/current/built", "built\n")
}

func TestExportLeavesAnExistingCloneAlone(t *testing.T) {
	f := newFixture(t, "git('OUT/clone') { repository 'OUT/repo'; action :export }")
	f.shell("commit repo one; commit clone mine")
	if _, err := f.run(); err == nil || f.shell("git -C clone log --format=%s") != "mine" {
		t.Errorf("got %v", err)
	}
}

func TestFailedReleasesAreNeitherKeptNorRolledBackTo(t *testing.T) {
	for _, resource := range []string{"deploy", "deploy_revision"} {
		f := newFixture(t, "")
		deploy := func(more string) error {
			f.recipe(resource + "('OUT/app') { repository 'OUT/repo'; keep_releases 2; " + more + " }")
			_, err := f.run()
			return err
		}
		for _, step := range [][3]string{
			{"one", "", "one"}, {"two", "before_symlink { raise 'no' }", "one two"}, {"three", "restart_command 'false'", "one three"},
			{"four", "rollback_on_error true; after_restart { raise 'no' }", "one three"}, {"five", "", "five one"},
		} {
			if f.shell("commit repo " + step[0]); (deploy(step[1]) == nil) != (step[1] == "") {
				t.Fatalf("deploying %s:\n%s", step[0], &f.log)
			}
			if got := f.shell("test -e app/current; sort app/releases/*/version | xargs"); got != step[2] {
				t.Errorf("%s kept %s after %s, want %s", resource, got, step[0], step[2])
			}
		}
		if err := deploy("action :rollback"); err != nil {
			t.Fatal(err)
		}
		f.wantFile("out/app/current/version", "one\n")
		if got := f.shell("ls -A app/releases | wc -l"); got != "1" {
			t.Errorf("%s left %s entries", resource, got)
		}
	}
}

func TestRunAndSudoDeclareResourcesInACallback(t *testing.T) {
	f := newFixture(t, `deploy 'OUT/app' do
		repository 'OUT/repo'; environment 'WORD' => 'second', 'RAILS_ENV' => 'first'; role 'app'
		before_migrate do
			execute "echo #{@configuration[:environment]} >>OUT/order"
			run 'echo $WORD $(cat version) >>OUT/order'
			run('echo guarded >>OUT/order') { only_if { false } }
			sudo 'echo third$WORD >>OUT/order'
			ruby_block('late') { block { run 'echo fourth >>OUT/order' } }
		end
	end`)
	f.shell("commit repo one")
	f.succeed()
	f.wantFile("out/order", "first\nsecond one\nthird\nfourth\n")
}

func TestGitTakesPropertiesThatWereQuotedForAShell(t *testing.T) {
	f := newFixture(t, `git('OUT/clone') { repository "'ssh://git.invalidOUT/repo'"; revision '"v(1)"'; remote "'up'"; ssh_wrapper 'sh "OUT/my ssh"' }`)
	f.write("out/my ssh", "for last; do :; done\nexec sh -c \"$last\"\n")
	f.shell("commit repo one; git -C repo tag 'v(1)'; commit repo two")
	f.succeed()
	if got := f.shell("cat clone/version; git -C clone remote"); got != "one\nup" {
		t.Errorf("got %q", got)
	}
}
