# frozen_string_literal: true

class Chef
  class Node
    # Makes the merged view of an attribute from its sources: the levels' values for it, as a list for each group of
    # precedence, lowest first. A view never changes, since a recipe may hold it, but the next one shares all that it can with it.
    module Merger
      # Hash's own methods, which a view's class replaces.
      FETCH, STORE, DELETE, REPLACE = %i[fetch store delete replace].map { |name| Hash.instance_method(name) }

      class << self
        def view(sources)
          values = sources.map { |group| group.reduce { |low, high| overlay(low, high, true) } }
          Immutable.copy(values.reduce { |low, high| overlay(low, high, false) })
        end

        # The sources of a key of these hashes.
        def below(groups, key)
          groups.map { |hashes| hashes.select { |hash| hash.key?(key) }.map { |hash| FETCH.bind(hash).call(key) } }.reject(&:empty?)
        end

        # Equals view(sources), given an earlier view and the Changes since.
        def renew(old, sources, changes)
          renewed = case (old unless changes.whole)
                    when ImmutableMash then renew_hash(old, merging(sources), changes)
                    when ImmutableArray then renew_list(old, showing(sources).last)
                    end
          renewed || view(sources)
        end

        private

        def overlay(low, high, unite)
          return low if high.nil? && !Muster::Dialect[:nil_hides_lower_levels]
          return low | high if unite && low.is_a?(Array) && high.is_a?(Array)
          return high unless low.is_a?(Hash) && high.is_a?(Hash)
          return overlay_later(low, high, unite) if Muster::Deferred === low || Muster::Deferred === high

          Muster::Deferred.held(high).each_with_object(Mash.new(low)) do |(key, value), merged|
            merged[key] = overlay(FETCH.bind(merged).call(key, nil), value, unite)
          end
        end

        def overlay_later(low, high, unite)
          copies = [Immutable.copy(low), Immutable.copy(high)]
          Muster::Deferred.new { overlay(*copies.map { |copy| Muster::Deferred.unwrap(copy) }, unite) }
        end

        def showing(sources)
          Muster::Dialect[:nil_hides_lower_levels] ? sources : sources.map(&:compact).reject(&:empty?)
        end

        # The hashes that no other kind of value hides.
        def merging(sources)
          groups = showing(sources).map { |group| group.reverse.take_while { |value| value.is_a?(Hash) }.reverse }
          groups.reverse.take_while { |hashes| !hashes.empty? }.reverse.map { |hashes| hashes.map { |hash| Muster::Deferred.unwrap(hash) } }
        end

        # Items have only been appended, to this list or to one that it hides.
        def renew_list(old, lists)
          return unless lists.size == 1

          ImmutableArray.joined(old, Immutable.copy(lists.first.drop(old.size)))
        end

        def renew_hash(old, groups, changes)
          hashes = groups.flatten(1)
          renewed = old.clone(freeze: false)
          changes.below.each { |key, inner| renew_key(renewed, key, below(groups, key), inner) }
          moving = changes.keys_to_move(old, hashes)
          moving&.each { |key| STORE.bind(renewed).call(key, DELETE.bind(renewed).call(key)) }
          moving ? renewed : REPLACE.bind(renewed).call([*hashes, renewed].reduce({}, :update))
        end

        def renew_key(hash, key, sources, changes)
          return DELETE.bind(hash).call(key) if sources.empty?

          value = renew(FETCH.bind(hash).call(key, nil), sources, changes)
          hash.extend(Muster::Deferred::Holder) if Muster::Deferred === value
          hash.extend(LazyValues) if Immutable.lazy?(value)
          STORE.bind(hash).call(key, value)
        end
      end
    end
  end
end
