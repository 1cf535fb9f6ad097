# frozen_string_literal: true

class Chef
  class Provider
    # Names the host now and for later boots, and gathers the facts about its name again.
    class Hostname < Muster::Composite
      HOSTS = '/etc/hosts'
      # The agent's core setup rewrites what lies between these lines.
      BLOCK = ['# BEGIN muster', '# END muster'].freeze
      # In a container these files are mount points, which cannot be replaced.
      IN_PLACE = { atomic_update: false, manage_symlink_source: true }.freeze

      def action_set
        name = new_resource.hostname
        run('hostname', name) unless ask!('hostname').strip == name
        put_file('/etc/hostname', "#{name}\n", IN_PLACE)
        list_in_hosts if new_resource.ipaddress
        converge_part(Chef::Resource::Ohai, 'hostname', :reload, plugin: 'hostname') if new_resource.updated_by_last_action?
      end

      private

      def list_in_hosts
        name = new_resource.hostname
        wanted = [new_resource.ipaddress, *new_resource.fqdn, name, *new_resource.aliases, name[/[^.]*/]].join(' ')
        lines = lines_in(HOSTS)
        return if lines.include?(wanted)

        put_file(HOSTS, "#{with_line(lines, wanted).join("\n")}\n", IN_PLACE)
      end

      # The line goes before the block, since the first line with a name or an address decides the host's full name.
      def with_line(lines, wanted)
        first, last = BLOCK.map { |mark| lines.index { |line| line.start_with?(mark) } }
        kept = lines.reject.with_index { |line, place| outdated?(line) && !(first && last && place.between?(first, last)) }
        kept.insert(kept.index { |line| line.start_with?(BLOCK[0]) } || kept.size, wanted)
      end

      def outdated?(line)
        address, *names = line.scrub[/[^#]*/].split
        !names.include?('localhost') && (address == new_resource.ipaddress || names.include?(new_resource.hostname))
      end
    end
  end
end
