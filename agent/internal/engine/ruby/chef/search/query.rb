# frozen_string_literal: true

class Chef
  module Search
    # Searches what the run was given, without a server. Results come in a stable order, since recipes
    # pick a leader with `first`.
    class Query
      # In the order in which Chef 11 took them, without names.
      OPTIONS = %i[sort start rows filter_result].freeze
      DEFAULT = '_default'

      # Those of some objects whose hashes match. No bag has an empty name.
      def self.among(rows, query)
        Muster::Host.call('search', index: '', query: query, documents: rows.map(&:to_hash)).map { |place| rows[place] }
      end

      # Returns a page of rows, its offset and the number of matches, as Chef's server did. A block gets every row from
      # the start on, because Chef fetched page after page for it.
      def search(index, query = nil, *arguments, &block)
        options = options_of(arguments)
        found = sorted(matches(index.to_s, query), options[:sort])
        start = options[:start].to_i
        rows = found.drop(start).map { |row| options[:filter_result] ? filtered(row, options[:filter_result]) : row }
        rows.each(&block) if block
        [rows.first((options[:rows] || rows.size).to_i), start, found.size]
      end

      private

      def options_of(arguments)
        options = arguments.last.is_a?(Hash) ? arguments.pop.map { |name, value| [name.to_sym, value] }.to_h : {}
        unknown = options.keys - OPTIONS
        raise ArgumentError, "search has no option #{unknown.first}; it has #{OPTIONS.join(', ')}" unless unknown.empty?

        OPTIONS.zip(arguments).to_h.update(options)
      end

      def matches(index, query)
        query = query.to_s.b.strip.empty? ? '*:*' : query.to_s
        case index
        when 'node' then Muster::Peers.search(query)
        when 'role' then Query.among(Chef::Role.list.values, query)
        when 'environment' then Query.among((Chef::Environment.list.keys | [DEFAULT]).sort.map { |n| Chef::Environment.load(n) }, query)
        else Chef::DataBag.search(index, query)
        end
      end

      # The order is a top-level field, and then ASC or DESC. Numbers come before text.
      def sorted(rows, order)
        field, direction = order.to_s.split
        return rows unless field

        rows = rows.sort_by.with_index do |row, place|
          value = row.is_a?(Chef::Node) && row.key?(field) ? row[field] : row.to_hash[field]
          value.is_a?(Numeric) ? [0, value, place] : [1, value.to_s, place]
        end
        direction.to_s.casecmp?('desc') ? rows.reverse : rows
      end

      # The filter gives each name in the result its path of keys in the row.
      def filtered(row, filter)
        filter.map do |name, keys|
          fields = row.is_a?(Chef::Node) && row.key?(Array(keys).first) ? row : Chef::Node::Immutable.copy(row.to_hash)
          [name.to_s, Chef::Node::Immutable.thaw(fields.read(*keys))]
        end.to_h
      end
    end
  end
end
