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
        nil_counts_as_unset:             [false, true,  true], # for default_unless and its kin
        platform_version_constraints:    [false, true,  true], # '>= 14.0' in value_for_platform
        sources_outside_default_folder:  [false, true,  true], # templates/a.erb, beside templates/default/a.erb
        inline_resources_see_outer_ones: [false, true,  true], # as targets of notifications
        least_ruby:                      %w[2.4 2.4 3.0],
        chefs_ruby:                      %w[2.0 2.4 3.1], # whose syntax cookbooks may use
        hashes_pass_as_keywords:         [true,  true,  false], # as in Ruby 2
        metadata_gems:                   [false, true,  true],
        metadata_limits_chef:            [false, true,  true], # chef_version and ohai_version
        metadata_json_wins:              [false, false, true], # over metadata.rb
        root_aliases:                    [false, false, true], # recipe.rb and attributes.rb
        recipe_extensions:               [%w[rb], %w[rb], %w[rb yml yaml json]],
        cookbooks_have_ohai_plugins:     [false, false, true], # in ohai/
        partials:                        [false, false, true], # resources/_a.rb is no resource, and resources/a/b.rb is one
        chef_utils:                      [false, false, true], # debian?, which, Chef::VersionString and their kin
        shell_out_flattens:              [false, false, true], # its words, without nil
        resource_cloning:                [true,  true,  false],
        unknown_words_are_name_errors:   [false, false, true], # Ruby's own, in place of NoSuchResourceType
        provides_names_the_resource:     [false, false, true], # and resource_name alone gives recipes no word
        found_by_resource_name:          [true,  true,  false], # as well as by the word that declared it
        resources_declare_others:        [false, false, true], # find_resource and its kin, in a resource's block
        newer_common_properties:         [false, false, true], # compile_time, umask, ignore_failure :quiet
        ignore_failure_takes_all:        [true,  true,  false], # even fatal! and LoadError
        unified_mode:                    [false, false, true], # and every `action` block has its resources inline
        lwrps_support_why_run:           [false, false, true], # unless they say otherwise
        bare_properties_in_actions:      [true,  true,  false], # path, for new_resource.path
        name_property_refuses_default:   [false, false, true],
        nil_resets_property:             [false, false, true], # before, `mode nil` read it
        lazy_runs_in_resource:           [false, false, true], # and lazy defaults are validated
        required_checked_first:          [false, false, true], # before the action, even if that never reads the property
        defaults_are_desired_state:      [false, false, true], # for converge_if_changed
        state_loaded_after_action:       [false, false, true], # after_resource
        handlers_see_actions:            [false, false, true], # all_resources has an entry for each action taken
        node_set:                        [true,  true,  false],
        attributes_as_methods:           [true,  true,  false], # node.a.b
        nil_hides_lower_levels:          [false, false, true],
        lazy_attributes:                 [false, false, true], # default['a'] = lazy { }
        own_platform_families:           [[], [], %w[amazon]], # platforms that have left the rhel family
        fact_sources:                    [{}, {}, { 'filesystem' => 'filesystem2', 'cloud' => 'cloud_v2' }],
        # Attributes may have these names.
        facts_not_yet_known:             [%w[cloud_v2 filesystem2 fips machine_id os_release packages shard_seed shells time],
                                          %w[os_release shard_seed], []]
      }.freeze
    end
  end
end
