package engine

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

var layerNames = []string{"web", "db", "cache"}

func instancesOf(layer string) any {
	return map[string]any{layer + "1": map[string]any{"ip": "10.0.0.1", "zones": []string{"a"}}, "shared": map[string]any{"ip": layer}}
}

// withLayers gives the run three layers, whose instances are either in the JSON or made later. It returns those that were made.
func (f *fixture) withLayers(later bool) *[]string {
	layers, made := map[string]any{}, new([]string)
	f.Later = nil
	for _, name := range layerNames {
		instances := instancesOf(name)
		if later {
			instances = map[string]any{}
			f.Later = append(f.Later, Later{[]string{"opsworks", "layers", name, "instances"}, func() any {
				*made = append(*made, name)
				return instancesOf(name)
			}})
		}
		layers[name] = map[string]any{"id": name, "instances": instances, "name": name}
	}
	text, err := json.Marshal(map[string]any{"opsworks": map[string]any{"instance": map[string]any{"hostname": "a"}, "layers": layers}})
	if err != nil {
		f.Fatal(err)
	}
	f.JSON = text
	return made
}

func inEachDialect(t *testing.T, recipe string, test func(*fixture)) {
	for _, dialect := range []int{11, 12, 18} {
		t.Run(fmt.Sprint(dialect), func(t *testing.T) {
			f := newFixture(t, recipe)
			if dialect == 18 {
				f = newFixture18(t, recipe)
			}
			f.Dialect = dialect
			test(f)
		})
	}
}

func TestOnlyTheAttributesThatAreReadAreMade(t *testing.T) {
	inEachDialect(t, `
node.default[:opsworks][:layers][:web][:instances][:extra][:ip] = 'x'
node.normal[:opsworks][:layers][:web][:port] = 80
puts "> #{node[:opsworks][:instance][:hostname]} #{node[:opsworks][:layers].map { |_, layer| layer[:name] }.join(',')}"
node.override[:opsworks][:layers][:cache][:id] = 1
puts "> #{node[:opsworks][:layers][:db][:instances].keys.join(',')}"
template('OUT/a') { variables(all: node[:opsworks]) }
node.save`, func(f *fixture) {
		f.write("cookbooks/t/templates/default/a.erb", "<%= @all[:layers][:db][:instances].size %>")
		f.SaveLevels = true
		made := f.withLayers(true)
		f.succeed()
		f.wantSaid("a web,cache,db; db1,shared")
		f.wantFile("out/a", "2")
		if !slices.Equal(*made, []string{"db"}) {
			f.Errorf("made %v, want only db", *made)
		}
	})
}

// lookAtLayers is a recipe that writes and looks at the layers at random.
const lookAtLayers = `
require 'yaml'
random = Random.new(SEED)
pick = ->(list) { list[random.rand(list.size)] }
looks = [:inspect, :to_s, :to_json, :to_yaml, :to_hash, :to_a, :keys, :values, :size, :empty?, :dup, :clone, :first, :class, :invert].map(&:to_proc) + [
  ->(v) { v.map { |key, item| [key, item.class, Hash === item] } }, ->(v) { JSON.pretty_generate(v) }, ->(v) { {}.merge(v).to_json },
  ->(v) { Hash[v].to_yaml }, ->(v) { v.merge('z' => 1) }, ->(v) { Mash.new(v) }, ->(v) { v.select { true } }, ->(v) { v.fetch(:instances, 0) },
  ->(v) { v.dig(:instances, :shared) }, ->(v) { v.values_at(:instances).map(&:class) }, ->(v) { v.instances.shared.ip },
  ->(v) { { 'ip' => 'web' } == {}.merge(v)['instances']['shared'] }, ->(v) { v == JSON.parse(v.to_json) },
  ->(v) { v.is_a?(Chef::Node::VividMash) || Marshal.load(Marshal.dump(v)) },
  ->(v) { Chef::Mixin::DeepMerge.merge({ 'instances' => { 'q' => 1 }, 'web' => { 'instances' => { 'q' => 1 } } }, v) }
]
held = []
pick.([4, 12, 40]).times do
  path = ['opsworks', 'layers', pick.(%w[web db cache]), 'instances', pick.(%w[shared new]), pick.(%w[ip zones])]
  level = pick.(%i[default role_default normal override])
  begin
    case random.rand(8)
    when 0, 1 then node.write(level, *path.first(4 + random.rand(3)), pick.([{ 'k' => { 'ip' => 1 } }, { 'shared' => { 'k' => [2] } }, nil, 3]))
    when 2 then node.rm(*path.first(4 + random.rand(3))) if random.rand(3) == 0
    when 3 then node.default['copy'] = node.read(*path.first(1 + random.rand(4)))
    when 4 then held << node.read(*path.first(1 + random.rand(3)))
    else puts "> #{pick.(looks).(pick.([node, node, node.normal]).read(*path.first(1 + random.rand(4)))).inspect.inspect}"
    end
  rescue NoMethodError, TypeError => e
    puts "> #{e.class}"
  end
end
puts "> #{held.to_json} #{node['copy'].to_json}" if random.rand(2) == 0
`

func TestAttributesThatAreMadeLaterLookAsIfTheyWereInTheJSON(t *testing.T) {
	inEachDialect(t, "", func(f *fixture) {
		for n := range 12 {
			seed := 100*f.Dialect + n
			f.recipe(strings.Replace(lookAtLayers, "SEED", fmt.Sprint(seed), 1))
			var seen [2]string
			for n := range seen {
				f.withLayers(n == 1)
				seen[n] = string(f.succeed().Node)
				for line := range strings.Lines(f.log.String()) {
					if strings.HasPrefix(line, "> ") {
						seen[n] += "\n" + line
					}
				}
			}
			if seen[0] != seen[1] {
				f.Fatalf("with the seed %d, the JSON gave\n%s\nbut made later, they gave\n%s", seed, seen[0], seen[1])
			}
		}
	})
}

func TestAViewThatIsRenewedEqualsOneThatIsMadeAfresh(t *testing.T) {
	inEachDialect(t, `
random = Random.new(1)
pick = ->(list) { list[random.rand(list.size)] }
levels = %i[default role_default normal override]
80.times do |round|
  host = Chef::Node.new
  held = []
  40.times do |step|
    path = ['top'] + Array.new(1 + random.rand(2)) { pick.(%w[a b c d]) }
    level = host.attributes.level(pick.(levels))
    found = level.read(*path)
    case found.is_a?(Array) ? random.rand(10) : random.rand(5)
    when 0 then level.unlink(*path)
    when 1..3 then level.write(*path, pick.([step, nil, [step], [[step], { 'a' => 1 }], {}, { 'b' => step, 'a' => [1] }]))
    when 4 then found.is_a?(Hash) ? pick.([-> { found.shift }, -> { found.update('e' => step) }]).call : level['top'][path[1]]
    when 5, 6 then found << pick.([step, { 'n' => step }])
    when 7 then found.reverse!
    else found.last.is_a?(Hash) ? found.last['n'] = step : found.first.is_a?(Array) && found.first << step
    end
    next if random.rand(3) == 0

    fresh = Chef::Node.new
    levels.each { |name| fresh.attributes.level(name).update(host.attributes.level(name)) }
    held << [host['top'], fresh['top'].to_json]
  end
  held.each { |view, want| raise "round #{round}: #{view.to_json}, want #{want}" unless view.to_json == want }
end
item = {}
node.default['a']['list'] = []
node.default['a']['list'] << item
node['a']
item['late'] = node.default['a']['other'] = 1
puts "> #{node['a'].to_json}"`, func(f *fixture) {
		f.succeed()
		f.wantSaid(`{"list":[{"late":1}],"other":1}`)
	})
}

func TestItemsThatChangeWhileTheNodeIsReadAreAllSeen(t *testing.T) {
	f := newFixture(t, `node.default['a']['list'] = []
2.times { node.default['a']['list'] << {} }
node.default['a']['list'].each { |item| item['size'] = node['a']['list'].size }
puts "> #{node['a']['list'].to_json}"`)
	f.succeed()
	f.wantSaid(`[{"size":2},{"size":2}]`)
}
