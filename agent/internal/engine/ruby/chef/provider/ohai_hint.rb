# frozen_string_literal: true

class Chef
  class Provider
    # Writes the hint, and runs the plugins again.
    class OhaiHint < Muster::Composite
      def action_create
        make_folder(::File.dirname(path))
        reload if put_file(path, new_resource.content.to_h.empty? ? '' : JSON.pretty_generate(new_resource.content))
      end

      def action_delete
        reload if delete_file(path)
      end

      private

      def path
        "#{Array(::Ohai::Config[:hints_path]).first}/#{new_resource.hint_name.chomp('.json')}.json"
      end

      def reload
        converge_part(Chef::Resource::Ohai, 'hints', :reload)
      end
    end
  end
end
