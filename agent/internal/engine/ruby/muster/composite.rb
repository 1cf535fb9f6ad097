# frozen_string_literal: true

module Muster
  # The base of providers that only write files and run the host's programs. No shell reads their commands.
  class Composite < Chef::Provider
    include Composition
    include Chef::Mixin::Which

    # A property that takes the resource's name is checked only when it is set, and these names go into paths and commands.
    def define_resource_requirements
      named = new_resource.class.properties.values.select(&:name_property?).map(&:name)
      named.each { |name| new_resource.public_send(name, new_resource.public_send(name)) }
    end

    private

    def refuse(complaint)
      raise Chef::Exceptions::ValidationFailed, complaint
    end

    def caution(text)
      Chef::Log.warn("#{new_resource.display_name}: #{text}")
    end

    def need(*names)
      missing = names.find { |name| new_resource.public_send(name).nil? }
      refuse("the property #{missing} is required for the action #{action}") if missing
    end

    # The text of a file. A value with a line break would add a line that the recipe never asked for.
    def text_of(*lines)
      lines = lines.flatten.compact
      refuse('a property holds a line break, which the file cannot: give each line by itself') if lines.grep(/[\r\n\0]/).any?
      lines.map { |line| "#{line}\n" }.join
    end

    def comments(*texts)
      texts.flatten.compact.flat_map { |text| text.to_s.lines }.map { |line| "# #{line.strip}".strip }
    end

    def heading
      '# Written by Muster. Changes will be overwritten.'
    end

    def lines_in(path)
      ::File.file?(path) ? ::File.read(path, encoding: Encoding::UTF_8).each_line.map(&:chomp) : []
    end

    def put_file(path, content, properties = {})
      converge_part(Chef::Resource::File, path, :create, properties.merge(content: content).compact)
    end

    def delete_file(path, properties = {})
      converge_part(Chef::Resource::File, path, :delete, properties)
    end

    def make_folder(path)
      converge_part(Chef::Resource::Directory, path, :create, recursive: true) unless ::File.directory?(path)
    end

    # Sets KEY=VALUE lines in a file that has others too.
    def put_settings(path, settings)
      lines = lines_in(path)
      settings.each do |key, value|
        places = lines.each_index.select { |place| lines[place].b.match?(/\A\s*#{key}=/) }
        (places.empty? ? [lines.size] : places).each do |place|
          lines[place] = "#{key}=#{value}" unless lines[place]&.b&.delete('"') == "#{key}=#{value}"
        end
      end
      put_file(path, "#{lines.join("\n")}\n", manage_symlink_source: true)
    end

    def run(program, *arguments, **properties)
      words = arguments.map(&:to_s)
      command = [which(program) || program, *words]
      converge_part(Chef::Resource::Execute, [program, *words].join(' '), :run, properties.merge(command: command))
    end

    # What a program that changes nothing prints, whatever its status.
    def ask(program, *arguments)
      shell_out(which(program) || program, *arguments).stdout
    end

    def ask!(program, *arguments)
      shell_out!(which(program) || program, *arguments).stdout
    end

    def debian?
      node['platform_family'] == 'debian'
    end
  end
end
