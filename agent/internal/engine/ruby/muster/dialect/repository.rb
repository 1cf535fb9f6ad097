# frozen_string_literal: true

module Muster
  module Dialect
    # How the dialects differ in run lists, roles, environments and data bags.
    module Repository
      ROWS = {
        # name                           11.10  12     18
        roles_in_subfolders:            [false, true,  true],
        json_names_environment:         [false, true,  true], # with the key chef_environment
        data_bag_item_decrypts:         [false, true,  true],
        recipes_lists_default_in_place: [false, true,  true] # node['recipes'] has 'a::default' straight after 'a'
      }.freeze
    end
  end
end
