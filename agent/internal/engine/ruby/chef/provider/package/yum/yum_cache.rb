# frozen_string_literal: true

class Chef
  class Provider
    class Package
      class Yum
        # Cookbooks empty this after they add a repository. Muster asks yum each time, so there is nothing to empty.
        class YumCache
          def self.instance
            @instance ||= new
          end

          %i[reload reload_installed reload_provides reset].each { |name| define_method(name) { nil } }
        end
      end
    end
  end
end
