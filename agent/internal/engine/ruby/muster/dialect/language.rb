# frozen_string_literal: true

module Muster
  module Dialect
    # How the dialects differ in the language of recipes, attributes and custom resources.
    module Language
      ROWS = {
        # name                            11.10  12     18
        version:                         %w[11.10.4 12.22.6 18.11.21],
        execute_guards_inherit:          [false, true,  true], # a string guard gets its execute's cwd, environment and user
        before_notifications:            [false, true,  true],
        custom_resources:                [false, true,  true], # actions in a resource's own class
        file_edit_saves_unchanged:       [true,  false, false], # even if insert_line_if_no_match found its line
        nested_libraries:                [false, true,  true], # libraries/a/b.rb
        lwrp_without_default_action:     [[],    [:nothing], [:nothing]],
        shell_out_locale:                %w[C C.UTF-8 C.UTF-8],
        blocks_get_new_resource:         [false, true,  true], # template(path) { |new_resource| }, in an action
        node_lists_cookbooks:            [false, true,  true], # node['cookbooks']
        templates_know_their_origin:     [false, true,  true], # @cookbook_name, template_name and their kin
        full_assignment:                 [false, true,  true], # default! replaces a hash; in 11.10 it is another name for force_default
        ohai_version:                    %w[6.20.0 8.26.1 18.2.20],
        facts_not_yet_known:             [%w[fips machine_id packages shells time], [], []], # so attributes may have these names
        nil_counts_as_unset:             [false, true,  true], # for default_unless and its kin
        platform_version_constraints:    [false, true,  true], # '>= 14.0' in value_for_platform
        sources_outside_default_folder:  [false, true,  true], # templates/a.erb, beside templates/default/a.erb
        inline_resources_see_outer_ones: [false, true,  true] # as targets of notifications
      }.freeze
    end
  end
end
