# frozen_string_literal: true

class Chef
  # One item of a data bag. Its keys may be strings or symbols.
  class DataBagItem < Mash
    def self.load(bag, id)
      Chef::DataBag.item(bag, id.to_s) || raise(Chef::Exceptions::InvalidDataBagPath, "the data bag #{bag} has no item #{id}")
    end

    def data_bag(name = nil)
      name ? @data_bag = name.to_s : @data_bag
    end

    def id
      self['id']
    end

    def to_s
      "data_bag_item[#{id}]"
    end

    def raw_data
      self
    end
  end
end
