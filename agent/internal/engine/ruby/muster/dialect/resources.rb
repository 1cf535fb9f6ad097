# frozen_string_literal: true

module Muster
  module Dialect
    # How the dialects differ in their built-in resources.
    module Resources
      ROWS = {
        # name                         11.10  12     18
        chef_gem_compile_time:         [false, true,  true], # the property; in 11.10 a chef_gem always acts when declared
        cron_quotes_variables:         [false, true,  true], # MAILTO="a"
        resources_named_for_platform:  [false, true,  true], # package[a] prints as apt_package[a]
        directory_skips_unknown_owner: [true,  false, false], # or group; Muster warns
        http_message_in_query:         [true,  false, false], # for a GET, with the name as the default
        useradd_told_no_home:          [false, true,  true], # -M, without manage_home
        removes_virtual_packages:      [false, true,  true], # by removing the one package that provides the name
        file_verify:                   [false, true,  true],
        skipped_script_is_updated:     [true,  false, false], # when its creates exists
        later_resources:               [false, false, true], # those that Catalogue and Unsupported list as LATER
        earlier_resources:             [true,  true,  false], # those that Catalogue lists as EARLIER, such as deploy
        nameless_resources:            [false, false, true], # apt_update and ohai need no name
        apt_repository_signed_by:      [false, false, true], # and options; a key vouches for its own repository alone
        chef_gem_acts_when_declared:   [true,  true,  false], # unless compile_time is false
        cron_checks_schedule:          [false, false, true], # every number of a field; it also has time_out
        execute_path:                  [true,  true,  false],
        execute_input:                 [false, false, true], # and login and default_env
        file_verify_formats:           [false, false, true], # verify :json
        git_checkout_branch:           ['deploy', 'deploy', nil], # without one, a branch is checked out under its own name
        group_comment:                 [false, false, true],
        log_is_updated:                [true,  true,  false],
        package_allows_downgrade:      [nil,   nil,   true], # the default of allow_downgrade
        package_environment:           [false, false, true], # and apt's overwrite_config_files and anchor_package_regex
        remote_file_http_options:      [false, false, true], # and ssl_verify_mode
        systemd_unit_presets:          [false, false, true], # the actions preset and revert
        user_supports:                 [true,  true,  false],
        user_expiry:                   [false, false, true], # expire_date and inactive
        yum_repository_reposdir:       [false, false, true] # and makecache_fast
      }.freeze
    end
  end
end
