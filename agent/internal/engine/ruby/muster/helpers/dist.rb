# frozen_string_literal: true

module Muster
  module Helpers
    # The names of Chef's products, from which cookbooks build paths and messages.
    module Dist
      {
        Infra: { PRODUCT: 'Chef Infra Client', SHORT: 'chef', CLIENT: 'chef-client', EXEC: 'chef', SHELL: 'chef-shell',
                 DIR_SUFFIX: 'chef', USER_CONF_DIR: '.chef' },
        Org: { WEBSITE: 'https://chef.io', LEGACY_CONF_DIR: 'opscode' },
        Server: { PRODUCT: 'Chef Infra Server', SERVER: 'chef-server', SERVER_CTL: 'chef-server-ctl' },
        Solo: { PRODUCT: 'Chef Infra Solo', EXEC: 'chef-solo' },
        Zero: { PRODUCT: 'Chef Infra Zero', EXEC: 'chef-zero' },
        Apply: { PRODUCT: 'Chef Infra Apply', EXEC: 'chef-apply' },
        Automate: { PRODUCT: 'Chef Automate' },
        Inspec: { PRODUCT: 'Chef InSpec', EXEC: 'inspec' },
        Workstation: { PRODUCT: 'Chef Workstation', DIR_SUFFIX: 'chef-workstation' }
      }.each { |product, names| const_set(product, Module.new { names.each { |name, text| const_set(name, text) } }) }
    end
  end
end
