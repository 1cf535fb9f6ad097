# frozen_string_literal: true

module Muster
  # Stands for a hash of attributes that has not been made yet. The Mash that holds one replaces it before handing it out.
  # Ruby's own code reads a hash without asking it, as in `{}.merge(layer)`, so a stand-in also answers as its hash would.
  # It is no Hash itself, since that code would take it for an empty one.
  class Deferred < BasicObject
    # For a Mash that holds a Deferred.
    module Holder
      KEYED = %i[[] fetch dig assoc delete].freeze
      BLIND = %i[[]= store key? has_key? include? member? keys each_key size length empty? update merge! default].freeze
      WHOLE = (::Hash.instance_methods - ::Object.instance_methods - KEYED - BLIND + %i[== eql? hash inspect to_s dup freeze]).freeze

      (KEYED + WHOLE).each do |name|
        keyed = KEYED.include?(name)
        define_method(name) do |*arguments, &block|
          (keyed ? arguments.first(1) : keys).each { |key| make_deferred(convert_key(key)) }
          super(*arguments, &block)
        end
        ruby2_keywords name if respond_to?(:ruby2_keywords, true)
      end

      private

      def make_deferred(key)
        value = held_value(key, nil)
        put(key, value.__value) if Deferred === value
      end
    end

    class << self
      # The pairs of a hash, with its stand-ins left as they are.
      def held(hash)
        Holder === hash ? {}.update(hash) : hash
      end

      def unwrap(value)
        Deferred === value ? value.__value : value
      end

      def unmade?(value)
        Deferred === value && !value.__made?
      end

      def _load(text)
        ::Marshal.load(text) # rubocop:disable Security/MarshalLoad -- a part of what the caller is loading
      end
    end

    # Which part of the JSON this is an unchanged copy of, or nil.
    attr_reader :__origin

    # The block may be called for each copy, and must give the same value each time.
    def initialize(origin = nil, &make)
      @__origin = origin
      @make = make
      @value = nil
    end

    def __value
      @value = @make.call if @value.nil?
      @value
    end

    def __made?
      !@value.nil?
    end

    # Converts the value as it is now, but not before that is needed.
    def __convert
      __made? ? yield(@value) : Deferred.new(@__origin) { yield @make.call }
    end

    def nil?
      false
    end

    def is_a?(type)
      ::Mash <= type || (type <= ::Mash && __value.is_a?(type)) || false
    end

    def ==(other)
      __value == other
    end

    def _dump(_depth)
      ::Marshal.dump(__value)
    end

    def respond_to?(word, *rest)
      word == :_dump || __value.respond_to?(word, *rest)
    end

    def method_missing(word, *arguments, &block) # rubocop:disable Style/MissingRespondToMissing -- respond_to? is above
      __value.__send__(word, *arguments, &block)
    end
    ruby2_keywords :method_missing if respond_to?(:ruby2_keywords, true)
  end
end
