# frozen_string_literal: true

class Chef
  # A run list with attributes.
  class Role
    extend Muster::Repository
    include Muster::Described

    class << self
      private

      def kind
        'role'
      end

      def missing(name)
        raise Chef::Exceptions::RoleNotFound, "the run list has role[#{name}], and #{where(name)}"
      end
    end

    # Set if the role stands for a run list of a Policyfile.
    attr_reader :policy_name

    def initialize
      @env_run_lists = { '_default' => Chef::RunList.new }
    end

    def from_hash(fields)
      super
      @policy_name = fields['policy_name']
      run_list(*(fields['run_list'] || fields['recipes']))
      env_run_lists(fields['env_run_lists'])
    end

    def run_list(*items)
      items.empty? ? @env_run_lists['_default'] : @env_run_lists['_default'] = Chef::RunList.new(*items)
    end
    alias recipes run_list

    def env_run_lists(lists = nil)
      (lists || {}).each { |environment, items| @env_run_lists[environment.to_s] = Chef::RunList.new(*items) }
      @env_run_lists
    end
    alias env_run_list env_run_lists

    def run_list_for(environment)
      @env_run_lists[environment] || run_list
    end

    def to_hash
      lists = @env_run_lists.transform_values { |list| list.map(&:to_s) }
      super.merge('chef_type' => 'role', 'run_list' => lists.delete('_default'), 'env_run_lists' => lists)
    end

    def to_s
      "role[#{name}]"
    end
  end
end
