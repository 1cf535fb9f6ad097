package facts

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
)

const describeRuby = `c = RbConfig::CONFIG
ruby = %w[target target_cpu target_vendor target_os host host_cpu host_os host_vendor].map { |name| [name, c[name]] }.to_h
ruby.update(platform: RUBY_PLATFORM, version: RUBY_VERSION, release_date: RUBY_RELEASE_DATE, bin_dir: c['bindir'], ruby_bin: RbConfig.ruby,
  gems_dir: Gem.dir, gem_bin: File.join(c['bindir'], Gem.default_exec_format % 'gem'))
puts JSON.generate(ruby: ruby)`

// Languages gathers the fact languages, which describes the Ruby that runs the recipes.
func Languages(ctx context.Context, ruby string) (json.RawMessage, error) {
	fact, err := exec.CommandContext(ctx, ruby, "-rjson", "-e", describeRuby).Output()
	if err != nil {
		return nil, fmt.Errorf("asking %s for the fact languages: %w", ruby, err)
	}
	return fact, nil
}
