# frozen_string_literal: true

module Muster
  module Dialect
    # How the dialects differ in their built-in resources.
    module Resources
      ROWS = {
        # name                            11.10  12     18
        chef_gem_compile_time:           [false, true,  true], # the property; in 11.10 a chef_gem always acts when declared
        cron_quotes_variables:           [false, true,  true], # MAILTO="a"
        resources_named_for_platform:    [false, true,  true], # package[a] prints as apt_package[a]
        directory_skips_unknown_owner:   [true,  false, false], # or group; Muster warns
        http_message_in_query:           [true,  false, false], # for a GET, with the name as the default
        useradd_told_no_home:            [false, true,  true], # -M, without manage_home
        removes_virtual_packages:        [false, true,  true], # by removing the one package that provides the name
        file_verify:                     [false, true,  true],
        skipped_script_is_updated:       [true,  false, false] # when its creates exists
      }.freeze
    end
  end
end
