# frozen_string_literal: true

# The names that cookbooks know. Everything under chef/ is loaded when a cookbook first uses it.
class Chef
  VERSION = Muster::Dialect[:version]
  # Chef's own files are not on disk.
  CHEF_ROOT = Muster::Loader::PREFIX

  # The value of `lazy { }`.
  class DelayedEvaluator < Proc; end

  class << self
    attr_accessor :run_context

    def node
      run_context.node
    end
  end
end
