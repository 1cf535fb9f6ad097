# frozen_string_literal: true

class Chef
  # Files that cookbooks keep under file_cache_path.
  class FileCache
    class << self
      def store(name, content, mode = 0o640)
        FileUtils.mkdir_p(File.dirname(path(name)))
        File.open(path(name), 'wb', mode) { |file| file.write(content) }
        true
      end

      def load(name, read = true) # rubocop:disable Style/OptionalBooleanParameter
        raise Chef::Exceptions::FileNotFound, "#{name} is not in the file cache" unless key?(name)

        read ? File.read(path(name)) : path(name)
      end

      def key?(name)
        File.exist?(path(name))
      end
      alias has_key? key?

      def delete(name)
        File.unlink(path(name)) if key?(name)
        true
      end

      private

      def path(name)
        File.join(Chef::Config[:file_cache_path], name)
      end
    end
  end
end
