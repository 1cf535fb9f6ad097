# frozen_string_literal: true

class Chef
  class Node
    # The attributes of every precedence level, and their merged view. That view is built for one
    # top-level key at a time, and kept until something under that key is written.
    class Attribute
      # Lowest first. Arrays are united within a group, and replaced from one group to the next.
      GROUPS = [
        %i[fallback], # Muster's own level, for values that any cookbook's default must beat
        %i[default env_default role_default force_default],
        %i[normal],
        %i[override role_override env_override force_override],
        %i[automatic]
      ].freeze

      def initialize
        @merged = {}
        @lazy_facts = []
        @levels = GROUPS.flatten.map { |name| [name, VividMash.new(nil, self)] }.to_h
      end

      def level(name)
        @lazy_facts.dup.each { |key| gather(key) } if name == :automatic
        @levels.fetch(name)
      end

      # The facts in lazy_names are fetched when they are first read.
      def take_facts(facts, lazy_names)
        @levels[:automatic].update(facts)
        @lazy_facts = lazy_names
      end

      def add_recipe(name)
        recipes = @levels[:automatic]['recipes']
        recipes << name unless recipes.include?(name)
      end

      def [](key)
        key = key.to_s if key.is_a?(Symbol)
        @merged.fetch(key) do
          gather(key)
          @merged[key] = Immutable.copy(merge(key))
        end
      end

      def key?(key)
        @lazy_facts.include?(key.to_s) || @levels.each_value.any? { |values| values.key?(key) }
      end
      alias attribute? key?
      alias has_key? key?

      def method_missing(word, *arguments)
        arguments.empty? && key?(word) ? self[word] : super
      end

      def respond_to_missing?(word, _include_private)
        key?(word)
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
        @levels[:automatic][key] = Muster::Host.call('fact', key) if @lazy_facts.delete(key)
      end

      def merge(key)
        GROUPS.reduce(nil) do |lower, group|
          value = group.reduce(nil) { |merged, name| Chef::Mixin::DeepMerge.merge(merged, @levels[name].fetch(key, nil)) }
          Chef::Mixin::DeepMerge.hash_only_merge(lower, value)
        end
      end
    end
  end
end
