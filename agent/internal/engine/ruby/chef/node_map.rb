# frozen_string_literal: true

class Chef
  # What serves a word on which hosts. Filters are tried at each look-up, since they may read attributes.
  class NodeMap
    FACTS = { platform_version: 'platform_version', platform: 'platform', on_platforms: 'platform', on_platform: 'platform',
              platform_family: 'platform_family', os: 'os' }.freeze
    # From the filter that counts for most.
    RANKED_FACTS = FACTS.values.uniq.freeze
    Entry = Struct.new(:value, :facts, :test, :rank)

    # Each word's entries: the most specific first, and among equals the newest.
    attr_reader :map

    def initialize
      @map = {}
    end

    def set(word, value, filters = {}, &test)
      facts = facts_of(filters)
      return self unless Muster::VersionRule.satisfied?(Chef::VERSION, Array(filters[:chef_version]))

      rank = [test, *facts.values_at(*RANKED_FACTS), filters[:override]].map { |given| given ? 1 : 0 }
      entries = map[word.to_sym] ||= []
      entries.insert(entries.index { |entry| (entry.rank <=> rank) <= 0 } || -1, Entry.new(value, facts, test, rank))
      self
    end

    def get(node, word)
      map[word.to_sym]&.find { |entry| suits?(entry, node) }&.value
    end

    def list(node, word)
      map.fetch(word.to_sym, []).select { |entry| suits?(entry, node) }.map(&:value)
    end

    def holds?(word, value)
      map.fetch(word.to_sym, []).any? { |entry| entry.value == value }
    end

    private

    def facts_of(filters)
      unknown = filters.keys - FACTS.keys - %i[override canonical chef_version target_mode allow_cookbook_override]
      raise ArgumentError, "provides has no filter #{unknown.first}; it has #{RANKED_FACTS.join(', ')}" unless unknown.empty?

      given = filters.select { |filter, wanted| FACTS.key?(filter) && wanted && wanted != :all }
      given.map { |filter, wanted| [FACTS[filter], wanted] }.to_h
    end

    def suits?(entry, node)
      entry.facts.all? { |fact, wanted| matches?(node[fact].to_s, wanted) } && (entry.test.nil? || entry.test.call(node))
    end

    def matches?(fact, wanted)
      banned, allowed = Array(wanted).map(&:to_s).partition { |name| name.start_with?('!') }
      return false if banned.include?("!#{fact}")

      allowed.empty? || allowed.include?('all') || Chef::DSL::PlatformIntrospection.pick_version(allowed.product([true]).to_h, fact)
    end
  end
end
