# frozen_string_literal: true

module Muster
  # The nodes that a search finds, in order of name.
  module Peers
    class << self
      def nodes
        (Chef::Config[:solo] && Chef::Config[:node_path] ? exported : []) + instances.map { |hostname, fields| node_of(hostname, fields) }
      end

      private

      # What each peer saved, or nil where there is no server.
      def saved
        defined?(@saved) ? @saved : @saved = Host.restore(Host.call('peers'))
      end

      # Each instance in node[:opsworks][:layers], with its layers as its role.
      def instances
        hosts = {}
        (Chef.node.read('opsworks', 'layers') || {}).each do |layer, fields|
          (fields['instances'] || {}).each do |hostname, instance|
            host = hosts[hostname] ||= instance.to_hash.merge('hostname' => hostname, 'role' => [])
            host['role'] << layer
          end
        end
        hosts.sort_by(&:first)
      end

      # What a peer saved cannot replace what the server says of it.
      def node_of(hostname, fields)
        return Chef::Node.new(hostname).tap { |node| node.default.update(fields) } unless saved

        layers = fields['role']
        run_list = Chef::RunList.new(layers.flat_map { |layer| Repository.published.dig('layers', layer) || [] }.uniq)
        levels = (saved.dig(hostname, 'levels') || {}).merge('normal' => saved.dig(hostname, 'normal'))
        node = assemble(hostname, run_list, levels.dig('automatic', 'chef_environment') || NodeBuilder.environment, levels)
        # As under OpsWorks, a layer counts as a role, unless the chef-repo has a role of its name.
        stand_ins = layers - (Repository.published['role'] || {}).keys
        node.automatic.update(fields.merge('name' => hostname, 'ipaddress' => fields['private_ip'], 'layers' => layers,
                                           'role' => stand_ins | run_list.roles, 'roles' => stand_ins | node.automatic['roles']))
        node
      end

      # Nodes as knife exports them.
      def exported
        Repository.folders(:node).select { |folder| File.directory?(folder) }.flat_map do |folder|
          Dir.entries(folder).grep(/\A[^.].*\.json\z/).sort.map do |entry|
            fields = Source.read_json(File.join(folder, entry))
            name = fields['name'] || File.basename(entry, '.json')
            assemble(name, Chef::RunList.new(*fields['run_list']), fields['chef_environment'], fields)
          end
        end
      end

      def assemble(name, run_list, environment, levels)
        node = Chef::Node.new(name, run_list)
        %w[default normal override automatic].each { |level| node.attributes.level(level.to_sym).update(levels[level] || {}) }
        facts = run_list.expand(node.chef_environment(environment)).facts
        facts['recipes'] |= Array(levels.dig('automatic', 'recipes')) # which has those that it included
        node.automatic.update(facts.merge('chef_environment' => node.chef_environment))
        node
      end
    end
  end
end
