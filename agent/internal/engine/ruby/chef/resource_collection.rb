# frozen_string_literal: true

class Chef
  # The declared resources, in order.
  class ResourceCollection
    include Enumerable

    REFERENCE = /\A([\w-]+)\[(.*)\]\z/m.freeze

    # The place of the resource that is converging. A cookbook may move it.
    Cursor = Struct.new(:position) do
      def skip_forward(count = 1)
        self.position += count
      end

      def skip_back(count = 1)
        self.position -= count
      end
    end

    attr_reader :all_resources, :iterator

    def initialize(outer = nil)
      @outer = outer
      @all_resources = []
      @by_name = {}
      @names = {}.compare_by_identity
      @insert_at = @iterator = @on_insert = nil
    end

    def on_insert(&block)
      @on_insert = block
    end

    # A resource that is declared while another converges goes straight after that one.
    def insert(resource, _options = nil)
      @all_resources.insert(@insert_at || -1, resource)
      @insert_at &&= @insert_at + 1
      enter(resource.declared_key, resource)
      enter(resource.to_s, resource) if Muster::Dialect[:found_by_resource_name]
      @on_insert&.call(resource)
      self
    end
    alias << insert
    alias push insert

    # Takes out the last resource of a name, and returns it.
    def delete(name)
      resource = lookup(name)
      return @outer.delete(name) unless (index = place_of(resource))

      @names.delete(resource)&.each { |known| @by_name.delete(known) if @by_name[known].equal?(resource) }
      @insert_at -= 1 if @insert_at && index < @insert_at
      iterator.skip_back if iterator && index <= iterator.position
      @all_resources.delete_at(index)
    end

    def each(&block)
      @all_resources.each(&block)
    end

    def [](index)
      @all_resources[index]
    end

    def keys
      @by_name.keys
    end

    def size
      @all_resources.size
    end
    alias length size

    def empty?
      @all_resources.empty?
    end

    # Also yields the resources that the block inserts.
    def execute_each_resource
      @iterator = Cursor.new(0)
      while (resource = @all_resources[iterator.position])
        @insert_at = iterator.position + 1
        yield resource
        iterator.skip_forward
      end
    ensure
      @insert_at = @iterator = nil
    end

    # The last resource that was declared under a name such as file[/etc/motd], or nil.
    def latest(name)
      @by_name[name]
    end

    def lookup(name)
      latest(name.is_a?(Chef::Resource) ? name.declared_key : name.to_s) || @outer&.lookup(name) ||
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
      return [reference.declared_key] if reference.is_a?(Chef::Resource)
      return [reference] if latest(reference)

      parts = REFERENCE.match(reference.to_s.b)
      raise Chef::Exceptions::InvalidResourceSpecification, "#{reference.inspect} names no resource: write type[name]" unless parts

      several = parts[2].split(',').map { |name| "#{parts[1]}[#{name}]".dup.force_encoding(Encoding::UTF_8) }
      several.size > 1 && several.all? { |name| latest(name) } ? several : [reference]
    end

    private

    def enter(name, resource)
      return if @by_name[name].equal?(resource)

      @by_name[name] = resource
      (@names[resource] ||= []) << name
    end

    # What a recipe deletes is most often what it has just declared.
    def place_of(resource)
      @all_resources.last.equal?(resource) ? @all_resources.size - 1 : @all_resources.index(resource)
    end
  end
end
