# frozen_string_literal: true

class Chef
  class Provider
    # Keeps modprobe's files, and makes the initramfs anew when they change, since that has copies of them.
    class KernelModule < Muster::Composite
      def action_install
        changes = [put_options]
        action_load # a module that cannot be loaded is not asked for at each boot
        refresh_initramfs(changes << put(boot_file, "#{modname}\n"))
      end

      def action_uninstall
        refresh_initramfs([boot_file, setting('blacklist'), setting('options')].map { |path| delete_file(path) })
        action_unload
      end

      def action_blacklist
        refresh_initramfs([put(setting('blacklist'), "blacklist #{modname}")])
        action_unload
      end

      def action_disable
        refresh_initramfs([put(setting('disable'), "install #{modname} /bin/false")])
        action_unload
      end

      def action_enable
        refresh_initramfs([delete_file(setting('disable'))])
      end

      def action_load
        run('modprobe', modname) unless loaded? || built_in?
      end

      def action_unload
        caution('it is built into the kernel, so it stays active') if built_in?
        run('modprobe', '-r', modname) if loaded?
      end

      private

      def modname
        new_resource.modname
      end

      def boot_file
        "#{new_resource.load_dir}/#{modname}.conf"
      end

      def setting(kind)
        "#{new_resource.unload_dir}/#{kind}_#{modname}.conf"
      end

      # modprobe complains of a line without options each time that it runs.
      def put_options
        return unless (options = new_resource.options)
        return delete_file(setting('options')) if options.empty?

        changed = put(setting('options'), text_of("options #{modname} #{options.join(' ')}"))
        caution('it is loaded already, so the options count from its next load') if changed && loaded?
        changed
      end

      def put(path, text)
        make_folder(::File.dirname(path))
        put_file(path, text)
      end

      def loaded?
        ::File.exist?("/sys/module/#{modname.tr('-', '_')}/initstate")
      end

      def built_in?
        lines_in("/lib/modules/#{Etc.uname[:release]}/modules.builtin").any? do |path|
          ::File.basename(path, '.ko').tr('-', '_') == modname.tr('-', '_')
        end
      end

      def refresh_initramfs(changes)
        command = [%w[update-initramfs -u], %w[dracut -f]].find { |program, _| which(program) }
        run(*command) if command && changes.any?
      end
    end
  end
end
