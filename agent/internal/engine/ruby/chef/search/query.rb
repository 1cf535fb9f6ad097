# frozen_string_literal: true

class Chef
  module Search
    # Searches what the run was given, without a server. Results come in a stable order, since recipes
    # pick a leader with `first`.
    class Query
      # The attributes that each peer saved, or nil where there is no server.
      def self.peers
        defined?(@peers) ? @peers : @peers = Muster::Host.call('peers')
      end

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
        hosts.sort_by(&:first).map { |hostname, fields| node_of(hostname, fields) }
      end

      # What a peer saved cannot replace what the server says of it.
      def node_of(hostname, fields)
        node = Chef::Node.new(hostname)
        if (saved = Query.peers)
          fields = fields.merge('name' => hostname, 'ipaddress' => fields['private_ip'], 'roles' => fields['role'],
                                'layers' => fields['role'],
                                'chef_environment' => '_default')
          node.normal.update((saved[hostname] || {}).reject { |key, _| fields.key?(key) })
        end
        node.default.update(fields)
        node
      end
    end
  end
end
