# frozen_string_literal: true

module Muster
  # Every difference between Chef 11.10 and Chef 12. No other file asks which of them is in force.
  module Dialect
    DIFFERENCES = {
      # name                            11.10      12
      version:                         %w[11.10.4 12.22.6],
      chef_gem_compile_time:           [false,     true],  # the property; in 11.10 a chef_gem always acts when declared
      cron_quotes_variables:           [false,     true],  # MAILTO="a"
      resources_named_for_platform:    [false,     true],  # package[a] prints as apt_package[a]
      execute_guards_inherit:          [false,     true],  # a string guard gets its execute's cwd, environment and user
      before_notifications:            [false,     true],
      custom_resources:                [false,     true],  # actions in a resource's own class
      directory_skips_unknown_owner:   [true,      false], # or group; Muster warns
      file_edit_saves_unchanged:       [true,      false], # even if insert_line_if_no_match found its line
      nested_libraries:                [false,     true],  # libraries/a/b.rb
      lwrp_without_default_action:     [[],        [:nothing]],
      shell_out_locale:                %w[C C.UTF-8],
      http_message_in_query:           [true,      false], # for a GET, with the name as the default
      useradd_told_no_home:            [false,     true],  # -M, without manage_home
      removes_virtual_packages:        [false,     true],  # by removing the one package that provides the name
      blocks_get_new_resource:         [false,     true],  # template(path) { |new_resource| }, in an action
      node_lists_cookbooks:            [false,     true],  # node['cookbooks']
      templates_know_their_origin:     [false,     true],  # @cookbook_name, template_name and their kin
      full_assignment:                 [false,     true],  # default! replaces a hash; in 11.10 it is another name for force_default
      ohai_version:                    %w[6.20.0 8.26.1],
      facts_not_yet_known:             [%w[fips machine_id packages shells time], []], # so attributes may have these names
      data_bag_item_decrypts:          [false,     true],
      file_verify:                     [false,     true],
      nil_counts_as_unset:             [false,     true],  # for default_unless and its kin
      platform_version_constraints:    [false,     true],  # '>= 14.0' in value_for_platform
      recipes_lists_default_in_place:  [false,     true],  # node['recipes'] has 'a::default' straight after 'a'
      skipped_script_is_updated:       [true,      false], # when its creates exists
      sources_outside_default_folder:  [false,     true],  # templates/a.erb, beside templates/default/a.erb
      inline_resources_see_outer_ones: [false,     true]   # as targets of notifications
    }.freeze

    def self.choose(number)
      @column = [11, 12].index(number)
    end

    def self.[](difference)
      DIFFERENCES.fetch(difference).fetch(@column)
    end
  end
end
