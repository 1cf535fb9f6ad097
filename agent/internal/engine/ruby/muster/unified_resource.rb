# frozen_string_literal: true

module Muster
  # The class methods that resources have gained since Chef 12.
  module UnifiedResource
    include Partials

    # Each resource that an action declares converges at once, unless this is false.
    def unified_mode(flag = nil)
      @unified_mode = flag unless flag.nil?
      @unified_mode.nil? ? Chef::Config[:resource_unified_mode_default] : @unified_mode
    end

    # These describe the resource. Only deprecated has an effect: a warning for each use.
    %i[description introduced examples deprecated skip_docs default_description preview_resource target_mode].each do |word|
      define_method(word) do |value = nil|
        value.nil? ? instance_variable_get("@#{word}") : instance_variable_set("@#{word}", value)
      end
    end

    # The versions of Chef in which the later calls of provides count, for a cookbook whose resource Chef has adopted.
    def chef_version_for_provides(constraint)
      @chef_version_for_provides = constraint
    end

    def provides(word, filters = {}, &test)
      @resource_name ||= word.to_sym
      super(word, { chef_version: @chef_version_for_provides }.merge(filters), &test)
    end

    def provides?(node, word)
      ResourceType.map.list(node, word).include?(self)
    end

    def action_description(action)
      @action_descriptions&.[](action.to_sym) || (superclass.action_description(action) if superclass.is_a?(UnifiedResource))
    end

    def action(name, options = {}, &body)
      (@action_descriptions ||= {})[name.to_sym] = options[:description]
      super(name, &body)
    end
  end
end
