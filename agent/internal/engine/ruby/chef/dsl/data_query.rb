# frozen_string_literal: true

class Chef
  module DSL
    # Reads data bags, and searches them and the stack's nodes.
    module DataQuery
      def data_bag(bag)
        Chef::DataBag.load(bag).keys
      end

      def data_bag_item(bag, id)
        Chef::DataBagItem.load(bag, id)
      end

      def search(index, query = nil, options = {}, &block)
        found = Chef::Search::Query.new.search(index, query, options, &block)
        block ? true : found.first
      end
    end
  end
end
