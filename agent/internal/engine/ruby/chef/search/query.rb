# frozen_string_literal: true

class Chef
  module Search
    # Searches what the run was given, without a server. Results come in a stable order, since recipes
    # pick a leader with `first`.
    class Query
      # Returns the rows, their offset and their number, as Chef's server did.
      def search(index, query = nil, options = {}, &block)
        raise ArgumentError, 'search takes an index and a query, and supports no options' unless options == {}

        test = Muster::Query.new(query.to_s.strip.empty? ? '*:*' : query)
        rows = index.to_s == 'node' ? nodes.select { |node| test.match?(node.to_hash) } : items(index).select { |item| test.match?(item) }
        rows.each(&block) if block
        [rows, 0, rows.size]
      end

      private

      # A stack without apps has no bag of apps, which is not an error.
      def items(bag)
        Chef::DataBag.folder_of(bag) ? Chef::DataBag.load(bag).values : []
      end

      # One node for each instance in node[:opsworks][:layers], whose roles are its layers.
      def nodes
        hosts = {}
        (Chef.node.read('opsworks', 'layers') || {}).each do |layer, fields|
          (fields['instances'] || {}).each do |hostname, instance|
            host = hosts[hostname] ||= instance.to_hash.merge('hostname' => hostname, 'role' => [])
            host['role'] << layer
          end
        end
        hosts.sort_by(&:first).map { |hostname, fields| Chef::Node.new(hostname).tap { |node| node.default.update(fields) } }
      end
    end
  end
end
