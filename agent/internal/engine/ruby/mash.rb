# frozen_string_literal: true

# A hash in which a symbol and its string are the same key.
class Mash < Hash
  def self.from_hash(hash)
    new(hash)
  end

  def initialize(source = nil, &block)
    source.is_a?(Hash) ? super(&block) : super(*[source].compact, &block)
    Muster::Deferred.held(source).each { |key, value| hold(key, value) } if source.is_a?(Hash)
  end

  alias put store
  alias held_value fetch
  private :put, :held_value

  def [](key)
    super(key.is_a?(Symbol) ? key.to_s : key)
  end

  def []=(key, value)
    hold(key, value)
  end
  alias store []=

  %i[key? has_key? include? member? fetch delete assoc].each do |name|
    define_method(name) { |key, *rest, &block| super(convert_key(key), *rest, &block) }
  end

  %i[values_at fetch_values slice except].select { |name| Hash.method_defined?(name) }.each do |name|
    define_method(name) { |*keys, &block| super(*keys.map { |key| convert_key(key) }, &block) }
  end

  def dig(key, *rest)
    super(convert_key(key), *rest)
  end

  def update(other)
    other.each do |key, value|
      store(key, block_given? && key?(key) ? yield(convert_key(key), fetch(key), value) : value)
    end
    self
  end
  alias merge! update

  def merge(other, &block)
    Mash.new(self).update(other, &block)
  end

  def to_hash
    each_with_object({}) { |(key, value), plain| plain[key] = value }
  end

  def symbolize_keys
    each_with_object({}) { |(key, value), plain| plain[key.is_a?(String) ? key.to_sym : key] = value }
  end

  def stringify_keys!
    self
  end

  private

  def hold(key, value)
    return put(convert_key(key), convert_value(value, key)) unless Muster::Deferred === value

    extend Muster::Deferred::Holder
    put(convert_key(key), convert_deferred(value, key))
  end

  def convert_deferred(value, _key)
    value
  end

  def convert_key(key)
    key.is_a?(Symbol) ? key.to_s : key
  end

  def convert_value(value, key)
    return Mash.new(value) if value.instance_of?(Hash)

    value.instance_of?(Array) ? value.map { |item| convert_value(item, key) } : value
  end
end
