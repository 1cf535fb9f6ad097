# frozen_string_literal: true

class Chef
  class Provider
    # AWS's cookbooks subclass this as they load, whichever source control an app uses.
    class Subversion < Provider
      def run_action(_action)
        raise Chef::Exceptions::UnsupportedAction, 'Muster does not support Subversion: use git, or run svn with execute'
      end
    end
  end
end
