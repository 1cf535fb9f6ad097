# frozen_string_literal: true

class Chef
  class Provider
    # Compiles a module from its source, and has semodule load it.
    class SelinuxModule < Muster::SelinuxProvider
      MAKEFILE = '/usr/share/selinux/devel/Makefile'

      def action_create
        refuse('give either source or content') if new_resource.source.nil? == new_resource.content.nil?
        make_folder(new_resource.base_dir)
        stale = write_source || !::File.exist?(path('pp')) || ::File.mtime(path('pp')) < ::File.mtime(path('te'))
        run('make', '-C', new_resource.base_dir, '-f', MAKEFILE, ::File.basename(path('pp'))) if stale
        stale ? install : action_install
      end

      def action_delete
        %w[fc if pp te].each { |suffix| delete_file(path(suffix)) }
      end

      def action_install
        install unless installed?
      end

      def action_remove
        run('semodule', '--remove', new_resource.module_name) if installed?
      end

      private

      def path(suffix)
        "#{new_resource.base_dir}/#{new_resource.module_name}.#{suffix}"
      end

      def write_source
        return put_file(path('te'), new_resource.content, mode: '0600') if new_resource.content

        properties = { source: new_resource.source, cookbook: new_resource.cookbook, mode: '0600' }.compact
        converge_part(Chef::Resource::CookbookFile, path('te'), :create, properties)
      end

      def install
        run('semodule', '--install', path('pp'))
      end

      def installed?
        ask!('semodule', '--list-modules').lines.any? { |line| line.split.first == new_resource.module_name }
      end
    end
  end
end
