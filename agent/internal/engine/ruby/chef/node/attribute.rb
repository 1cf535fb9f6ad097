# frozen_string_literal: true

class Chef
  class Node
    # The attributes of every precedence level, and their merged view. That view is built for one
    # top-level key at a time, and after a write only the part that was written is built again.
    class Attribute
      include Muster::AttributePaths
      include Muster::AttributeEditing

      # Lowest first. Arrays are united within a group, and replaced from one group to the next.
      PRECEDENCE = [
        %i[fallback], # Muster's own level, for values that any cookbook's default must beat
        %i[default env_default role_default force_default],
        %i[normal],
        %i[override role_override env_override force_override],
        %i[automatic]
      ].freeze

      # How many of the plain hashes and arrays that were last put in lists are compared for changes.
      WATCHED = 8

      # A number that grows with every write to a level.
      attr_reader :writes

      def initialize
        @writes = 0
        @merged = {}
        @changes = Changes.new
        @watched = []
        @lazy_facts = []
        @levels = PRECEDENCE.flatten.map { |name| [name, VividMash.new(nil, self)] }.to_h
      end

      def level(name)
        @lazy_facts.dup.each { |key| gather(key) } if name == :automatic
        @levels.fetch(name)
      end

      PRECEDENCE.flatten.each do |name|
        define_method(name) { level(name) }
        define_method("#{name}=") { |values| level(name).update(Immutable.thaw(values).tap { level(name).clear }) }
      end

      def attributes
        self
      end

      def merged_attributes
        Immutable.copy(to_hash)
      end

      %i[default override].each do |group|
        define_method("combined_#{group}") { |*keys| combined(Muster::AttributeEditing::GROUPS[group], keys) }
      end

      # The value that some of the levels give on their own.
      def combined(names, keys)
        values = names.map { |name| keys.empty? ? @levels[name] : @levels[name].read(*keys) }
        Immutable.copy(values.reduce { |merged, value| Chef::Mixin::DeepMerge.merge(merged, value) })
      end

      # The facts in lazy_names are fetched when they are first read.
      def take_facts(facts, lazy_names)
        @levels[:automatic].update(Muster::Facts.adapt(facts))
        @lazy_facts = lazy_names
      end

      def replace_facts(facts)
        @lazy_facts -= facts.keys
        @levels[:automatic].update(facts)
      end

      def add_recipe(name)
        @levels[:automatic]['recipes'].add_missing([name])
      end

      def [](key)
        key = key.to_s if key.is_a?(Symbol)
        renew(key) if @changes.below.key?(key)
        value = @merged.fetch(key) do
          gather(key)
          @merged[key] = Merger.view(sources(key))
        end
        value = Muster::Deferred.unwrap(value)
        Immutable.lazy?(value) ? Immutable.copy(value.call) : value
      end

      def key?(key)
        @lazy_facts.include?(key.to_s) || @levels.each_value.any? { |values| values.key?(key) }
      end
      alias attribute? key?
      alias has_key? key?

      def method_missing(word, *arguments)
        arguments.empty? && respond_to_missing?(word, false) ? self[word] : super
      end

      def respond_to_missing?(word, _include_private)
        Muster::Dialect[:attributes_as_methods] && key?(word)
      end

      def keys
        @levels.values.flat_map(&:keys) | @lazy_facts
      end

      def to_hash
        keys.map { |key| [key, Immutable.thaw(self[key])] }.to_h
      end

      # The levels note their writes in these. It is nil if there is no view that a write at the path could outdate.
      def changes_at(path)
        @writes += 1
        @changes.at(path) if @merged.key?(path.first)
      end

      # Anything at or below the path may have changed.
      def changed(path)
        return changes_at(path)&.whole = true unless path.empty?

        @writes += 1
        @merged.clear
        @changes = Changes.new
      end

      # A list keeps the very hash or array that it is given, which the recipe may go on to fill.
      def watch(path, item)
        @watched.shift if @watched.size == WATCHED
        @watched << [path, item, item.hash]
      end

      def inspect
        'the attributes'
      end

      private

      def gather(key)
        @levels[:automatic][key] = Muster::Facts.gather(key) if @lazy_facts.delete(key)
      end

      def sources(key)
        Merger.below(PRECEDENCE.map { |group| @levels.values_at(*group) }, key)
      end

      def renew(key)
        @watched.each do |entry|
          path, item, before = entry
          changed(path) if path.first == key && (entry[2] = item.hash) != before
        end
        @merged[key] = Merger.renew(@merged[key], sources(key), @changes.below.delete(key))
      end
    end
  end
end
