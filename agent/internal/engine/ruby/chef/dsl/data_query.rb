# frozen_string_literal: true

class Chef
  module DSL
    # Reads data bags, and searches them and the stack's nodes.
    module DataQuery
      def data_bag(bag)
        Chef::DataBag.ids(bag)
      end

      def data_bag_item(bag, id, secret = nil)
        item = Chef::DataBagItem.load(bag, id)
        encrypted = item.each_value.any? { |value| value.is_a?(Hash) && value.key?('encrypted_data') }
        encrypted && Muster::Dialect[:data_bag_item_decrypts] ? Chef::EncryptedDataBagItem.load(bag, id, secret) : item
      end

      def search(index, *arguments, &block)
        rows = []
        Chef::Search::Query.new.search(index, *arguments, &block || ->(row) { rows << row })
        block ? true : rows
      end
    end
  end
end
