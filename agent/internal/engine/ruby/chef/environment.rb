# frozen_string_literal: true

class Chef
  # Attributes for a set of nodes. The versions of cookbooks that it allows are checked when they are published.
  class Environment
    extend Muster::Repository
    include Muster::Described

    DEFAULT = '_default'

    class << self
      private

      def kind
        'environment'
      end

      def missing(name)
        return new if name == DEFAULT

        raise Chef::Exceptions::ValidationFailed, "the environment #{name} is asked for, and #{where(name)}"
      end
    end

    def from_hash(fields)
      super
      cookbook_versions(fields['cookbook_versions'])
    end

    def cookbook_versions(versions = nil)
      (@cookbook_versions ||= Mash.new).update(versions || {})
    end

    def cookbook(name, constraint)
      cookbook_versions(name => constraint)
    end

    def to_hash
      super.merge('chef_type' => 'environment', 'cookbook_versions' => cookbook_versions)
    end

    def to_s
      name
    end
  end
end
