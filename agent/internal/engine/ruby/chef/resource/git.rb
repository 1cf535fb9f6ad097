# frozen_string_literal: true

class Chef
  class Resource
    # A clone of a git repository.
    class Git < Resource
      provided_by :git
      actions :sync, :checkout, :export
      default_action :sync

      property :destination, String, name_property: true
      property :repository, String
      property :revision, String, default: 'HEAD', doc: 'a branch, a tag, a ref or a whole commit id'
      property :remote, String, default: 'origin'
      property :additional_remotes, Hash, default: {}
      property :checkout_branch, String, default: Muster::Dialect[:git_checkout_branch]
      property :enable_checkout, BOOLEAN, default: true
      property :enable_submodules, BOOLEAN, default: false
      property :depth, Integer
      property :ssh_wrapper, String, doc: 'a program, or a command line'
      property :user, [String, Integer]
      property :group, [String, Integer]
      property :environment, Hash
      property :timeout, Numeric, doc: 'seconds, for each git command'
      alias repo repository
      alias branch revision
      alias reference revision
      alias env environment

      def provider_properties(action)
        values = super.update(environment: Muster::Commands.environment(environment))
        (%i[repository revision remote checkout_branch] & values.keys).each { |name| values[name] = Muster::ShellText.word(values[name]) }
        values.update(additional_remotes: {}.update(additional_remotes).transform_values { |url| Muster::ShellText.word(url) })
      end
    end
  end
end
