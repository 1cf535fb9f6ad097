package engine

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"testing"
)

// buildGems makes what a gem server holds, for two versions of the gem shelf.
const buildGems = `
require 'rubygems/package'; require 'fileutils'; require 'zlib'
FileUtils.mkdir_p(%w[lib gems quick/Marshal.4.8])
list = %w[1.0 2.0].map do |version|
  File.write('lib/shelf.rb', "SHELF = '#{version}'")
  spec = Gem::Specification.new('shelf', version) { |s| s.summary = 's'; s.authors = ['a']; s.files = ['lib/shelf.rb'] }
  FileUtils.mv(Gem::Package.build(spec, true), 'gems')
  File.binwrite("quick/Marshal.4.8/shelf-#{version}.gemspec.rz", Zlib::Deflate.deflate(Marshal.dump(spec)))
  ['shelf', spec.version, 'ruby']
end
{ 'specs' => list, 'latest_specs' => list.last(1), 'prerelease_specs' => [] }.each do |name, entries|
  Zlib::GzipWriter.open("#{name}.4.8.gz") { |file| file.write(Marshal.dump(entries)) }
end`

func TestGemsInMetadataAreInstalledBeforeLibrariesLoad(t *testing.T) {
	f := newFixture(t, "")
	t.Setenv("GEM_HOME", f.path("gems"))
	t.Setenv("HOME", f.path("out"))
	t.Setenv("no_proxy", "127.0.0.1")
	build := exec.Command(f.Ruby, "-e", buildGems)
	build.Dir = t.TempDir()
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building the gems: %v\n%s", err, out)
	}
	server := httptest.NewServer(http.FileServer(http.Dir(build.Dir)))
	defer server.Close()
	f.write("cookbooks/t/libraries/a.rb", `require 'shelf'; puts "> #{SHELF}"`)

	f.write("cookbooks/t/metadata.rb", fmt.Sprintf("gem 'shelf', '> 2', source: %q", server.URL))
	f.wantRefusal("the gem shelf, which the metadata of t names, could not be installed")

	f.write("cookbooks/t/metadata.rb", fmt.Sprintf("gem 'shelf', '>= 1', '< 2', source: %q", server.URL))
	f.WhyRun = true
	f.wantRefusal("a why-run installs nothing")
	if _, err := os.Stat(f.path("gems/gems/shelf-1.0")); err == nil {
		t.Error("the why-run installed the gem")
	}

	f.WhyRun = false
	f.succeed()
	f.wantSaid("1.0")
	server.Close()
	if changed := f.succeed().Report.Changed; len(changed) > 0 {
		t.Errorf("the second run changed %v", changed)
	}
}
