# frozen_string_literal: true

module Muster
  # The class methods of roles and environments. Under the agent those were published with the stack's configuration,
  # and in solo they are files, in JSON or Ruby.
  module Repository
    # Has the members role, environment, bags, and nodes, which is true under the agent.
    def self.published
      @published ||= Host.call('published')
    end

    # The folders of a kind, such as :role. Unless solo.rb names them, they may also lie in chef_repo_path or beside the cookbooks.
    def self.folders(kind)
      named = Array(Chef::Config[:"#{kind}_path"])
      return named unless (named - [File.join(Chef::Config[:cache_path], "#{kind}s")]).empty?

      repos = Chef::Config[:chef_repo_path] || Array(Chef::Config[:cookbook_path]).map { |folder| File.dirname(folder) }
      named | Array(repos).map { |repo| File.join(repo, "#{kind}s") }
    end

    def load(name)
      (@loaded ||= {})[name.to_s] ||= read(name.to_s).tap { |found| found.name(name.to_s) }
    end
    alias from_disk load
    alias load_from_file load

    # By name, in order.
    def list(*)
      (Chef::Config[:solo] ? files : Repository.published[kind] || {}).keys.sort.map { |name| [name, load(name)] }.to_h
    end

    private

    def read(name)
      found = Repository.published.dig(kind, name) || files[name]
      return missing(name) unless found
      return new.tap { |it| it.from_file(found) } if found.is_a?(String) && found.end_with?('.rb')

      new.tap { |it| it.from_hash(found.is_a?(String) ? Source.read_json(found) : found) }
    end

    # JSON outranks Ruby, and an earlier folder a later one.
    def files
      inside = kind == 'role' && Dialect[:roles_in_subfolders] ? '**/' : ''
      Repository.folders(kind).product(%w[json rb]).reverse.each_with_object({}) do |(folder, type), paths|
        escaped = folder.to_s.gsub(/[\\*?\[\]{}]/) { |c| "\\#{c}" }
        Dir.glob(File.join(escaped, "#{inside}*.#{type}")) { |path| paths[File.basename(path, '.*')] = path }
      end
    end

    def where(name)
      return "the stack's chef-repo has no #{kind} #{name}" unless Chef::Config[:solo]

      "there is no #{name}.json or #{name}.rb in #{Repository.folders(kind).join(' or ')}; set #{kind}_path in solo.rb"
    end
  end
end
