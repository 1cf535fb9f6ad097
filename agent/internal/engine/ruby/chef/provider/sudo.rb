# frozen_string_literal: true

class Chef
  class Provider
    # Writes the rules, once visudo has accepted them: a broken file would turn every user of sudo away.
    class Sudo < Muster::Composite
      def action_create
        checked = { owner: 'root', group: 'root', mode: '0440', verify: method(:acceptable?).to_proc }
        text = rules unless new_resource.template
        make_folder(::File.dirname(path))
        changed = text ? put_file(path, text, checked) : render(checked)
        check_inclusion if changed
      end
      alias action_install action_create

      def action_delete
        delete_file(path)
      end
      alias action_remove action_delete

      private

      # sudo ignores a file whose name has a dot or ends in a tilde.
      def path
        "#{new_resource.config_prefix}/sudoers.d/#{new_resource.filename.gsub(/[.~]/, '__')}"
      end

      def sudoers
        (new_resource.groups + new_resource.users).join(',')
      end

      def render(properties)
        refuse('users and groups have no effect beside a template: pass them in variables') unless sudoers.empty?
        source = { source: new_resource.template, variables: new_resource.variables || {} }
        converge_part(Chef::Resource::Template, path, :create, properties.merge(source))
      end

      def rules
        refuse('a name in users or groups holds a =, and so would be a rule') if sudoers.include?('=')
        lines = command_aliases + environment_defaults + grants
        refuse('give users, groups, env_keep_add, env_keep_subtract or a template') if lines.empty?
        text_of(heading, '', lines)
      end

      def command_aliases
        new_resource.command_aliases.map do |given|
          name, list = Mash.new(given).values_at(:name, :command_list)
          refuse('each of command_aliases needs a name and a command_list') unless name && list
          "Cmnd_Alias #{name.upcase} = #{Array(list).join(', ')}"
        end
      end

      def environment_defaults
        { '+' => new_resource.env_keep_add, '-' => new_resource.env_keep_subtract }.flat_map do |sign, names|
          names.map { |name| %(Defaults    env_keep #{sign}= "#{name}") }
        end
      end

      def grants
        defaults = new_resource.defaults
        refuse('defaults need users or groups') if sudoers.empty? && !defaults.empty?
        return [] if sudoers.empty?

        tags = %i[noexec nopasswd setenv].select { |tag| new_resource.public_send(tag) }.map { |tag| "#{tag.upcase}:" }.join
        lines = new_resource.commands.map { |command| "#{sudoers} #{new_resource.host}=(#{new_resource.runas}) #{tags}#{command}" }
        defaults.empty? ? lines : lines << "Defaults:#{sudoers} #{defaults.join(',')}"
      end

      def acceptable?(copy)
        visudo = ::File.executable?(new_resource.visudo_binary) ? new_resource.visudo_binary : which('visudo')
        caution('the rules were not checked, since there is no visudo: install the package sudo first') unless visudo
        check = visudo && shell_out(visudo, '-cf', copy)
        refuse("visudo refused the rules, so the file was left as it is:\n#{check.stderr}#{check.stdout}") if check && check.exitstatus != 0
        check_aliases(copy)
        true
      end

      # visudo sees only the one file, and an alias that two files define is a syntax error to sudo.
      def check_aliases(copy)
        return if (own = aliases_in(copy)).empty?

        folder = ::File.dirname(path)
        others = Dir.glob('*', base: folder).grep_v(/\.|~\z/).map { |name| "#{folder}/#{name}" } - [path]
        [main_file, *others].each do |file|
          twice = (aliases_in(file) & own).first
          refuse("#{file} has the #{twice.join('_Alias ')} already, so the file was left as it is: choose another name") if twice
        end
      end

      def aliases_in(file)
        lines_in(file).map { |line| line.scrub.match(/\A\s*(Cmnd|User|Runas|Host)_Alias\s+(\w+)/)&.captures }.compact
      end

      def main_file
        "#{new_resource.config_prefix}/sudoers"
      end

      def check_inclusion
        return if !::File.exist?(main_file) || ::File.binread(main_file).match?(/^\s*[#@]includedir\s/)

        caution("sudo will not read the rules until #{main_file} has the line `#includedir #{::File.dirname(path)}`")
      end
    end
  end
end
