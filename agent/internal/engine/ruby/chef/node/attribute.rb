# frozen_string_literal: true

class Chef
  class Node
    # The attributes of every precedence level, and their merged view. That view is built for one
    # top-level key at a time, and kept until something under that key is written.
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

      def initialize
        @merged = {}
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
        recipes = @levels[:automatic]['recipes']
        recipes << name unless recipes.include?(name)
      end

      def [](key)
        key = key.to_s if key.is_a?(Symbol)
        value = @merged.fetch(key) do
          gather(key)
          @merged[key] = Immutable.copy(merge(key))
        end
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

      # Called by the levels. Without a key, anything may have changed.
      def changed(key)
        key ? @merged.delete(key) : @merged.clear
      end

      def inspect
        'the attributes'
      end

      private

      def gather(key)
        @levels[:automatic][key] = Muster::Facts.gather(key) if @lazy_facts.delete(key)
      end

      def merge(key)
        groups = PRECEDENCE.map { |group| @levels.values_at(*group).select { |values| values.key?(key) } }.reject(&:empty?)
        values = groups.map { |levels| levels.map { |level| level.fetch(key) }.reduce { |low, high| overlay(low, high, true) } }
        values.reduce { |low, high| overlay(low, high, false) }
      end

      def overlay(low, high, unite)
        return low if high.nil? && !Muster::Dialect[:nil_hides_lower_levels]
        return low | high if unite && low.is_a?(Array) && high.is_a?(Array)
        return high unless low.is_a?(Hash) && high.is_a?(Hash)

        high.each_with_object(Mash.new(low)) { |(key, value), merged| merged[key] = overlay(merged[key], value, unite) }
      end
    end
  end
end
