# Writes what the engine declares to the file that the attribute `to` names.
words = Muster::Host.call('features').grep(%r{\Achef/resource/[^/]+\z}).map { |feature| ::File.basename(feature).to_sym }
types = (words | Muster::ResourceType.map.map.keys).sort.map { |word| [word, Muster::ResourceType.find(word)] }.select(&:last)
names = ->(methods) { methods.map(&:to_s).grep(/\A[a-z_]\w*[?!]?\z/).sort.uniq }

resources = types.to_h.transform_values do |type|
  declared = type.properties.reject { |name, _| name == :name || Chef::Resource.properties.key?(name) }
  {
    actions: names.call(type.allowed_actions),
    default: type.default_action,
    # Aliases and properties that take a block are plain methods.
    properties: names.call(type.instance_methods - Chef::Resource.instance_methods),
    docs: declared.transform_values { |property| property.options[:doc].to_s },
    parent: types.rassoc(type.superclass)&.first
  }
end

# Ruby's own methods vary with its version, so those that recipes call without a receiver are named here.
ruby = %w[Array Float Hash Integer String Pathname URI JSON abort at_exit autoload binding block_given? catch define_singleton_method eval exec
          exit exit! extend fail fork format gem include instance_eval instance_exec instance_variable_get instance_variable_set lambda load
          loop method open p pp print printf private proc protected public_send puts raise rand require require_relative respond_to? send
          sleep spawn sprintf system tap test throw timeout trap warn attr_reader attr_accessor attr_writer alias_method define_method]
ours = [Chef::Recipe, Chef::Resource, Chef::Provider::LWRPBase, Chef::Provider::LWRPBase.singleton_class].flat_map do |type|
  type.ancestors.select { |part| part.to_s.match?(/Chef|Muster/) }.flat_map { |part| part.instance_methods(false) }
end

classes = ->(outer) { outer.constants(false).map { |name| outer.const_get(name) }.grep(Class).select { |inner| inner.name.to_s.start_with?("#{outer}::") } }
providers = classes.call(Chef::Provider).flat_map { |provider| [provider] + classes.call(provider) }
native = providers.select { |provider| provider < Chef::Provider::Native }.map(&:name).sort.uniq

unsupported = Muster::Unsupported
elsewhere = unsupported.resources.values_at(unsupported::WINDOWS, unsupported::MACOS, unsupported::OTHER_SYSTEM).flat_map(&:keys)
# The two properties are how Windows says who may use a file.
foreign = names.call(elsewhere + %w[inherits rights])

answers = ->(word) { (node.public_send(word) || true) rescue false }
own = Chef::Node.ancestors.select { |part| part.to_s.match?(/Chef|Muster/) }.flat_map { |part| part.instance_methods(false) }
of_node = names.call(own + Chef::Node::FROM_ATTRIBUTES) - %w[set set_unless].reject(&answers) unless answers.call(:to)

vocabulary = { resources: resources, methods: (ruby | names.call(ours)).sort, node: of_node, native: native, foreign: foreign }
::File.write(node['to'], JSON.generate(vocabulary))
