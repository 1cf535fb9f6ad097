# frozen_string_literal: true

class Chef
  # A run list with attributes, from a JSON or Ruby file in the role path.
  class Role
    include Chef::Mixin::FromFile

    FIELDS = { name: nil, description: nil, default_attributes: {}, override_attributes: {} }.freeze

    def self.from_disk(name)
      paths = Array(Chef::Config[:role_path]).product(%w[json rb]).map { |folder, type| File.join(folder, "#{name}.#{type}") }
      path = paths.find { |candidate| File.file?(candidate) }
      raise Chef::Exceptions::RoleNotFound, "the run list has role[#{name}], and there is no #{paths.join(' or ')}" unless path

      new.tap { |role| path.end_with?('.rb') ? role.from_file(path) : role.from_hash(Muster::Source.read_json(path)) }
    end

    def initialize
      @fields = FIELDS.dup
      @run_list = Chef::RunList.new
    end

    def from_hash(fields)
      FIELDS.each_key { |field| public_send(field, fields[field.to_s]) }
      run_list(*fields['run_list'])
    end

    FIELDS.each_key { |field| define_method(field) { |value = nil| value ? @fields[field] = value : @fields[field] } }

    def run_list(*items)
      items.empty? ? @run_list : @run_list = Chef::RunList.new(*items)
    end
    alias recipes run_list
  end
end
