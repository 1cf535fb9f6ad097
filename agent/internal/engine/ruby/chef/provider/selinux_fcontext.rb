# frozen_string_literal: true

class Chef
  class Provider
    # Runs semanage fcontext, and labels the files that match.
    class SelinuxFcontext < Muster::SelinuxMapping
      FILE_TYPES = { 'a' => 'all files', 'f' => 'regular file', 'd' => 'directory', 'c' => 'character device', 'b' => 'block device',
                     's' => 'socket', 'l' => 'symbolic link', 'p' => 'named pipe' }.freeze

      private

      def kind
        'fcontext'
      end

      def operands
        ['-f', new_resource.file_type, new_resource.file_spec]
      end

      def type_in(listing)
        *, context = listing.map(&:split).find do |spec, *words, _|
          spec == new_resource.file_spec && words.join(' ') == FILE_TYPES[new_resource.file_type]
        end
        context && (context.split(':')[2] || context)
      end

      def semanage(*)
        super
        spec = new_resource.file_spec
        start = ::File.dirname("#{spec[%r{\A[\w/-]*}]}x")
        return unless ::File.directory?(start)

        run('find', start, '-ignore_readdir_race', *%w[-path /proc -prune -o -regextype posix-extended -regex], spec,
            '-prune', '-exec', which('restorecon') || 'restorecon', '-iR', '{}', '+')
      end
    end
  end
end
