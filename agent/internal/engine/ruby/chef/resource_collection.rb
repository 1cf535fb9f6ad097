# frozen_string_literal: true

class Chef
  # The declared resources, in order.
  class ResourceCollection
    include Enumerable

    REFERENCE = /\A([\w-]+)\[(.*)\]\z/m.freeze

    attr_reader :all_resources

    def initialize(outer = nil)
      @outer = outer
      @all_resources = []
      @by_name = {}
      @insert_at = nil
    end

    # A resource that is declared while another converges goes straight after that one.
    def insert(resource, _options = nil)
      @all_resources.insert(@insert_at || -1, resource)
      @insert_at &&= @insert_at + 1
      @by_name[resource.to_s] = @by_name[resource.declared_key] = resource
      self
    end
    alias << insert

    def each(&block)
      @all_resources.each(&block)
    end

    def [](index)
      @all_resources[index]
    end

    def keys
      @by_name.keys
    end

    def empty?
      @all_resources.empty?
    end

    # Also yields the resources that the block inserts.
    def execute_each_resource
      position = 0
      while (resource = @all_resources[position])
        @insert_at = position += 1
        yield resource
      end
    ensure
      @insert_at = nil
    end

    # The last resource that was declared under a name such as file[/etc/motd], or nil.
    def latest(name)
      @by_name[name]
    end

    def lookup(name)
      latest(name.to_s) || @outer&.lookup(name) ||
        raise(Chef::Exceptions::ResourceNotFound, "#{name} has not been declared")
    end

    # Takes 'type[name]', 'type[a,b]' or type => names. Returns one resource, or a list of several.
    def find(*references, &block)
      return super(&block) if block

      found = references.flatten.flat_map { |reference| names_in(reference) }.map { |name| lookup(name) }
      found.size == 1 ? found.first : found
    end
    alias resources find

    def names_in(reference)
      return reference.flat_map { |type, names| Array(names).map { |name| "#{type}[#{name}]" } } if reference.is_a?(Hash)
      return [reference.to_s] if reference.is_a?(Chef::Resource) || latest(reference)

      parts = REFERENCE.match(reference.to_s)
      raise Chef::Exceptions::InvalidResourceSpecification, "#{reference.inspect} names no resource: write type[name]" unless parts

      several = parts[2].split(',').map { |name| "#{parts[1]}[#{name}]" }
      several.size > 1 && several.all? { |name| latest(name) } ? several : [reference]
    end
  end
end
