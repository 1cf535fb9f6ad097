# frozen_string_literal: true

class Chef
  module Search
    # Searches what the run was given, without a server. Results come in a stable order, since recipes
    # pick a leader with `first`.
    class Query
      # In the order in which Chef 11 took them, without names.
      OPTIONS = %i[sort start rows filter_result].freeze

      # Returns a page of rows, its offset and the number of matches, as Chef's server did. A block gets every row from
      # the start on, because Chef fetched page after page for it.
      def search(index, query = nil, *arguments, &block)
        options = options_of(arguments)
        found = sorted(matches(index, query), options[:sort])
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
        test = Muster::Query.new(query.to_s.b.strip.empty? ? '*:*' : query)
        rows_of(index.to_s).select { |row| test.match?(row.to_hash) }
      end

      # The order is a top-level field, and then ASC or DESC. Numbers come before text.
      def sorted(rows, order)
        field, direction = order.to_s.split
        return rows unless field

        rows = rows.sort_by.with_index do |row, place|
          value = row.to_hash[field]
          value.is_a?(Numeric) ? [0, value, place] : [1, value.to_s, place]
        end
        direction.to_s.casecmp?('desc') ? rows.reverse : rows
      end

      # The filter gives each name in the result its path of keys in the row.
      def filtered(row, filter)
        fields = Chef::Node::Immutable.copy(row.to_hash)
        filter.map { |name, keys| [name.to_s, Chef::Node::Immutable.thaw(fields.read(*keys))] }.to_h
      end

      # A stack without apps has no bag of apps, which is not an error.
      def rows_of(index)
        case index
        when 'node' then Muster::Peers.nodes
        when 'role' then Chef::Role.list.values
        when 'environment' then Chef::Environment.list.merge('_default' => Chef::Environment.load('_default')).sort.map(&:last)
        else Chef::DataBag.exist?(index) ? Chef::DataBag.load(index).values : []
        end
      end
    end
  end
end
