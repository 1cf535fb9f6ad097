# frozen_string_literal: true

module Muster
  # Lets a resource or its action class read a part of itself from another file.
  module Partials
    # The name is relative to the calling file, and may leave out the underscore and .rb.
    def use(partial)
      file = "#{File.dirname(partial)}/_#{File.basename(partial, '.rb').sub(/\A_/, '')}.rb"
      path = File.expand_path(file, File.dirname(caller_locations(1, 1).first.path))
      raise Chef::Exceptions::FileNotFound, "there is no partial #{Source.relative(path)}" unless File.file?(path)

      extend Chef::Mixin::FromFile
      class_from_file(path)
    end
  end
end
