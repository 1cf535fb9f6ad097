# frozen_string_literal: true

module Muster
  # The nodes that a search finds, in order of name.
  module Peers
    @nodes = {}
    @as_made = {}

    class << self
      # Under the agent, a node is made when a search first returns it, and again if a recipe has changed it since.
      def search(query)
        return Chef::Search::Query.among(exported + listed, query) unless Repository.published['nodes']

        places = Host.call('search', index: 'node', query: query)
        missing = places.reject { |place| @nodes.key?(place) && state_of(@nodes[place]) == @as_made[place] }
        missing.each_slice(100) { |some| some.zip(Host.call('nodes', some)) { |place, parts| @nodes[place] = peer(*parts) } }
        missing.each { |place| @as_made[place] = state_of(@nodes[place]) }
        places.map { |place| @nodes[place] }
      end

      private

      def state_of(node)
        [node.attributes.writes, node.name, node.chef_environment, node.run_list.map(&:to_s), node.run_state.size]
      end

      def peer(head, saved, has_bytes)
        saved = has_bytes ? Host.restore(saved) : saved || {}
        levels = (saved['levels'] || {}).merge('normal' => saved['normal'], 'automatic' => head)
        assemble(head['name'], head.delete('run_list'), head['chef_environment'], levels)
      end

      # Without a server, each instance in node[:opsworks][:layers], with its layers as its role.
      def listed
        hosts = {}
        (Chef.node.read('opsworks', 'layers') || {}).each do |layer, fields|
          (fields['instances'] || {}).each do |hostname, instance|
            host = hosts[hostname] ||= instance.to_hash.merge('hostname' => hostname, 'role' => [])
            host['role'] << layer
          end
        end
        hosts.sort_by(&:first).map { |hostname, fields| assemble(hostname, [], nil, 'default' => fields) }
      end

      # Nodes as knife exports them.
      def exported
        return [] unless Chef::Config[:node_path]

        Repository.folders(:node).select { |folder| File.directory?(folder) }.flat_map do |folder|
          Dir.entries(folder).grep(/\A[^.].*\.json\z/).sort.map do |entry|
            fields = Source.read_json(File.join(folder, entry))
            expanded(assemble(fields['name'] || File.basename(entry, '.json'), fields['run_list'], fields['chef_environment'], fields))
          end
        end
      end

      def expanded(node)
        facts = node.run_list.expand(node.chef_environment).facts
        facts['recipes'] |= Array(node['recipes']) # which has those that it included
        node.automatic.update(facts.merge('chef_environment' => node.chef_environment))
        node
      end

      def assemble(name, run_list, environment, levels)
        node = Chef::Node.new(name, Chef::RunList.new(*run_list))
        node.chef_environment(environment)
        %w[default normal override automatic].each { |level| node.attributes.level(level.to_sym).update(levels[level]) if levels[level] }
        node
      end
    end
  end
end
