# frozen_string_literal: true

module Muster
  # A cookbook's metadata. What has no method here only describes the cookbook.
  class Metadata
    include Chef::Mixin::FromFile

    attr_reader :dependencies, :gems

    def self.read(ruby_path, json_path)
      metadata = new
      if ruby_path && !(json_path && Dialect[:metadata_json_wins])
        metadata.from_file(ruby_path)
      elsif json_path
        metadata.from_hash(Source.read_json(json_path))
      end
      metadata
    end

    def initialize
      @name = nil
      @version = '0.0.0'
      @dependencies = {}
      @gems = []
      @limits = { chef_version: [], ohai_version: [] }
      @eager_load_libraries = true
    end

    def from_hash(fields)
      name fields['name']
      version fields['version']
      @dependencies.update(fields['dependencies'] || {})
      Array(fields['gems']).each { |words| gem(*words) }
      @limits.each_key { |program| Array(fields["#{program}s"]).each { |rules| send(program, *rules) } }
      eager_load_libraries fields['eager_load_libraries']
    end

    def name(value = nil)
      value ? @name = value.to_s : @name
    end

    def version(value = nil)
      value ? @version = value.to_s : @version
    end

    def depends(cookbook, constraint = '>= 0.0.0', *)
      @dependencies[cookbook.to_s] = constraint
    end

    def gem(name, *constraints_and_options)
      return @gems << [name, *constraints_and_options] if Dialect[:metadata_gems]

      Chef::Log.warn("The metadata of #{@name} asks for the gem #{name}, which Chef #{Chef::VERSION} does not install")
    end

    # A version must meet all the constraints of any one call.
    %i[chef_version ohai_version].each do |program|
      define_method(program) { |*rules| rules.empty? ? @limits[program] : @limits[program] << rules.flatten }
    end

    # True, false, or the patterns of the libraries that load without a require.
    def eager_load_libraries(value = nil)
      value.nil? ? @eager_load_libraries : @eager_load_libraries = value
    end

    def check_dialect(cookbook)
      check_limit(cookbook, :chef_version, Dialect[:version], :CookbookChefVersionMismatch)
      check_limit(cookbook, :ohai_version, Dialect[:ohai_version], :CookbookOhaiVersionMismatch)
    end

    def method_missing(*); end

    def respond_to_missing?(name, _include_private)
      !name.to_s.start_with?('to_')
    end

    private

    def check_limit(cookbook, program, have, error)
      choices = @limits[program]
      return if choices.empty? || choices.any? { |rules| VersionRule.satisfied?(have, rules) }

      raise Chef::Exceptions.const_get(error),
            "the cookbook #{cookbook} #{version} needs #{program} #{choices.map { |rules| rules.join(', ') }.join(' or ')}, and " \
            "this dialect has #{have}: change the stack's chef (CHEF_DIALECT in solo), or use another release of the cookbook"
    end
  end
end
