# frozen_string_literal: true

class Chef
  class Resource
    # One package or several, from the host's own package manager.
    class Package < Resource
      include Muster::CookbookSource

      NAMES_BY_FAMILY = { 'debian' => :apt_package, 'rhel' => :yum_package, 'amazon' => :yum_package, 'fedora' => :dnf_package }.freeze

      provided_by :host_package
      actions :install, :upgrade, :remove, :purge, :reconfig, :lock, :unlock
      default_action :install

      property :package_name, [String, Array], name_property: true
      property :version, [String, Array]
      property :options, [String, Array], doc: "more arguments for the package manager's command"
      property :source, [String, Array], doc: 'the file to install, for each package'
      property :timeout, [Numeric, String], doc: 'seconds; an hour unless set'
      property :response_file, String, ruby_only: true, doc: 'a template or cookbook file of debconf answers; apt and dpkg'
      property :response_file_variables, Hash, default: {}, ruby_only: true
      property :cookbook, [String, Symbol], ruby_only: true, doc: 'where response_file is'
      property :default_release, String, doc: 'apt'
      property :arch, [String, Array], doc: 'yum and dnf'
      property :flush_cache, [Array, Hash, Symbol], doc: ':before, :after or both; yum and dnf'
      property :allow_downgrade, BOOLEAN, default: Muster::Dialect[:package_allows_downgrade],
                                          doc: 'yum, dnf and rpm, and true in 18; apt and dpkg always allow it'

      if Muster::Dialect[:package_environment]
        property :environment, Hash, default: {}, coerce: proc { |given| Muster::Commands.environment(given) }
        property :overwrite_config_files, BOOLEAN, default: false, doc: "replace edited files with the package's; apt and dpkg"
        property :anchor_package_regex, BOOLEAN, default: false, ruby_only: true, doc: 'a name is never a pattern, whatever this says'
      end

      def initialize(name, run_context = nil)
        super
        @package_name = name.is_a?(Array) ? name.map(&:to_s) : @name
        return unless instance_of?(Package) && Muster::Dialect[:resources_named_for_platform]

        @resource_name = NAMES_BY_FAMILY.fetch(node['platform_family'], :package)
      end

      def provider_properties(action)
        values = super.update(package_name: unquoted(package_name), version: unquoted(version), arch: Array(arch), flush_cache: flush_times,
                              options: option_words, source: Array(source),
                              timeout: Float(timeout || 0), removes_virtual: Muster::Dialect[:removes_virtual_packages])
        if response_file && %i[install upgrade reconfig].include?(action)
          values.update(answers: answers, answers_record: ::File.join(Chef::Config[:file_cache_path], 'preseed', name.tr('/', '_')))
        end
        values.update(family: node['platform_family'],
                      manager: provider.respond_to?(:manager) ? provider.manager : manager)
      end

      private

      # Unless a subclass says, Go chooses by the platform.
      def manager; end

      def unquoted(texts)
        Array(texts).map { |text| Muster::ShellText.word(text) }
      end

      def option_words
        options.is_a?(String) ? Muster::ShellText.words(options, :options) : Array(options)
      end

      def flush_times
        flush_cache.is_a?(Hash) ? flush_cache.select { |_, wanted| wanted }.keys : Array(flush_cache)
      end

      def answers
        template = locate('templates', response_file)
      rescue Chef::Exceptions::FileNotFound
        ::File.binread(locate('files', response_file))
      else
        Chef::Resource::Template.new(response_file, run_context).instance_exec(self) do |package|
          self.cookbook_name = package.cookbook || package.cookbook_name
          Muster::TemplateContext.new(self, {}.merge(package.response_file_variables).update(node: node)).render_file(template)
        end
      end
    end
  end
end
