# frozen_string_literal: true

class Chef
  module Util
    # Paths, as Linux has them.
    class PathHelper
      class << self
        def join(*parts)
          File.join(*parts)
        end

        def cleanpath(path)
          Pathname.new(path).cleanpath.to_s
        end

        def escape_glob(*parts)
          cleanpath(join(*parts)).gsub(/[\\{}\[\]*?]/) { |special| "\\#{special}" }
        end
        alias escape_glob_dir escape_glob
      end
    end
  end
end
