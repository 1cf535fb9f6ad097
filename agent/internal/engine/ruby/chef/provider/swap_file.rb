# frozen_string_literal: true

class Chef
  class Provider
    # Makes, switches on and removes a swap file. It leaves a file that holds anything else alone.
    class SwapFile < Muster::Composite
      SIGNATURE = 'SWAPSPACE2'

      def action_create
        check_kind
        active? ? check_size : switch_on
        list_in_fstab(:enable) if new_resource.persist
        converge_part(Chef::Resource::Sysctl, 'vm.swappiness', :apply, value: new_resource.swappiness) if new_resource.swappiness
      end

      def action_remove
        check_kind
        active? ? run('swapoff', path, timeout: new_resource.timeout) : check_disposable
        list_in_fstab(:disable)
        delete_file(path, backup: false)
      end

      private

      def path
        new_resource.path
      end

      # Making or removing the swap would delete the device's node, or the link.
      def check_kind
        return unless ::File.symlink?(path) || (::File.exist?(path) && !::File.file?(path))

        refuse("#{path} is a device, a folder or a link: give the path of a plain file")
      end

      def check_size
        size = ::File.size(path) >> 20
        caution("it is in use, so it keeps its #{size} MiB: remove it first") if new_resource.size && new_resource.size != size
      end

      def active?
        real = ::File.exist?(path) ? ::File.realpath(path) : path
        ask!('swapon', '--summary').lines.any? { |line| line.split.first == real }
      end

      def first_page
        (::File.binread(path, Etc.sysconf(Etc::SC_PAGESIZE)) if ::File.exist?(path)).to_s
      end

      # A file of zeros is what an interrupted run leaves.
      def check_disposable
        return if first_page.end_with?(SIGNATURE) || (first_page.delete("\0").empty? && zeros?)

        refuse("#{path} exists and is not a swap file: choose another path, or delete it first")
      end

      def zeros?
        !::File.exist?(path) || ::File.open(path, 'rb') do |file|
          piece = file.read(1 << 20)
          piece = file.read(1 << 20) while piece && piece.count("\0") == piece.size
          piece.nil?
        end
      end

      def switch_on
        need :size
        check_disposable
        ready = first_page.end_with?(SIGNATURE) && ::File.size(path) == new_resource.size << 20
        delete_file(path, backup: false) unless ready
        put_file(path, nil, mode: '0600', backup: false)
        make unless ready
        run('swapon', path)
      end

      # On other file systems, the kernel may take the space that fallocate gives for holes, and refuse it.
      def make
        if ask('stat', '-f', '-c', '%T', ::File.dirname(path)).start_with?('ext')
          run('fallocate', '-l', "#{new_resource.size}M", path, timeout: new_resource.timeout)
        else
          run('dd', 'if=/dev/zero', "of=#{path}", 'bs=1M', "count=#{new_resource.size}", timeout: new_resource.timeout)
        end
        run('mkswap', '-f', path)
      rescue StandardError
        FileUtils.rm_f(path) # it may have filled the disk
        raise
      end

      def list_in_fstab(verb)
        converge_part(Chef::Resource::Mount, 'swap', verb, device: path, fstype: 'swap', pass: 0)
      end
    end
  end
end
